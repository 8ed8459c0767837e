"""The project as a stranger gets it: from a wheel or a git URL, with no checkout in reach."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import metal2vulkan
from devtools.samples import ROOT, kernels

PACKAGES = ("translator/metal2vulkan", "gates/m2v_gates")
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_project():
    copy = Path("project").absolute()
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, copy / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in filter(Path.is_file, ROOT.iterdir()):
        if not file.name.startswith("."):
            shutil.copy(file, copy)
    return copy


def wheel(project):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", "dist", project)
    return next(Path("dist").glob("*-py3-none-any.whl"))


def git_url(project):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for command in ("init", "add --all", "commit --no-gpg-sign --message Copy"):
        run("git", *identity, *command.split(), cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_both_commands_work_on_a_users_shaders(package):
    project = copy_of_the_project()
    venv = Path("venv").absolute()
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # The dependencies are lent by path, which brings none of the lender's own .pth files along.
    (site,) = venv.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = venv / "bin/python"
    run(*PIP, "--python", python, "install", "--ignore-installed", *OFFLINE, package(project))
    for folder in (project / name for name in PACKAGES):
        shipped = [file.relative_to(folder.parent) for file in folder.rglob("*") if file.is_file()]
        assert Path(folder.name, "py.typed") in shipped
        assert [file for file in shipped if not (site / file).is_file()] == []
    shutil.rmtree(project)
    assert str(site) in run(python, "-c", "import metal2vulkan; print(metal2vulkan.__file__)")

    Path("my shaders").mkdir()
    Path("my shaders/scale.ll").write_text(kernels("scale"))
    for name in ("metal2vulkan", "m2v-gates"):
        assert metal2vulkan.__version__ in run(venv / "bin" / name, "--version")
    assert "PASS" in run(venv / "bin/metal2vulkan", "my shaders/scale.ll", "scale.spv")
    assert Path("scale.spv").read_bytes() == metal2vulkan.translate("my shaders/scale.ll")
    for verb in ("refresh", "check"):
        run(venv / "bin/m2v-gates", verb, "my shaders", "--baselines", "baselines", "-n", "1")

    Path("test_unrelated.py").write_text(
        "import sys\ndef test_alone(): assert not {'llvmlite', 'numpy'} & set(sys.modules)\n"
    )
    assert "1 passed in" in run(python, "-m", "pytest", "test_unrelated.py")
