"""In CI every tool is installed, and no test is skipped."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ci import provision

ROOT = Path(__file__).parents[3]

SKIPS = """
import pytest

@pytest.mark.skipif(True, reason="needs an abacus")
def test_marked(): assert False

def test_called(): pytest.skip("needs a slide rule")

@pytest.fixture
def tool(): pytest.skip("needs a sextant")

def test_with_fixture(tool): assert False

@pytest.mark.xfail(strict=True)
def test_expected_failure(): assert False
"""
BEYOND_THE_DEVICE = """
from m2v_gates.runner.errors import DeviceLimitError

def test_beyond(): raise DeviceLimitError("it lacks a feature")

def test_other_error(): raise RuntimeError("it lacks a feature")
"""
NESTED = """
import subprocess, sys

def test_nested():
    done = subprocess.run([sys.executable, "-m", "pytest", "test_skips.py"], capture_output=True)
    assert done.returncode == 0 and b"3 skipped" in done.stdout
"""


@pytest.fixture
def run_pytest(tmp_path):
    """Runs pytest in a folder that has the project's conftest.py and some tests that skip."""
    shutil.copy(ROOT / "conftest.py", tmp_path)
    (tmp_path / "test_skips.py").write_text(SKIPS)
    (tmp_path / "test_nested.py").write_text(NESTED)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('astrolabe')\n")

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-q", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_plain_run_may_skip(run_pytest):
    done = run_pytest("test_skips.py", "test_module.py")
    assert done.returncode == 0, done.stdout
    assert "4 skipped, 1 xfailed" in done.stdout


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_forbidden_skip_fails_with_its_reason(run_pytest, workers):
    done = run_pytest("--forbid-skips", "test_skips.py", *workers)
    assert done.returncode == 1, done.stdout
    assert "1 failed, 1 xfailed, 2 errors" in done.stdout
    for tool in ("an abacus", "a slide rule", "a sextant"):
        assert f"skipped under --forbid-skips: needs {tool}" in done.stdout


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_skipped_module_fails_too(run_pytest, workers):
    done = run_pytest("--forbid-skips", "test_module.py", *workers)
    assert done.returncode in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert "skipped under --forbid-skips: could not import 'astrolabe'" in done.stdout


def test_only_ci_fails_a_test_that_is_beyond_the_device(run_pytest, tmp_path):
    (tmp_path / "test_device.py").write_text(BEYOND_THE_DEVICE)
    assert "1 failed, 1 skipped" in run_pytest("test_device.py").stdout
    done = run_pytest("--forbid-skips", "test_device.py")
    assert "2 failed" in done.stdout and "--forbid-skips: it lacks a feature" in done.stdout


def test_a_pytest_that_a_test_starts_may_still_skip(run_pytest):
    done = run_pytest("--forbid-skips", "test_nested.py")
    assert done.returncode == 0, done.stdout


def program(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_the_ci_script_requires_every_tool_and_forbids_skips(tmp_path):
    program(tmp_path / "ci/nox", 'echo "$M2V_PROVISION $*"')
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    environment = {"PATH": os.environ["PATH"]}
    calls = subprocess.check_output([tmp_path / ".ci/run"], env=environment, text=True)
    assert calls.splitlines() == [
        "complete -s lint types gates",
        "complete -s tests -- --forbid-skips",
    ]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """The only folder on PATH of a machine that has no program and no package manager."""
    for name in ("M2V_PROVISION", "MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(provision, "_CONDA", tmp_path / "conda")
    monkeypatch.setattr(provision, "_DEBIAN", tmp_path / "debian")
    monkeypatch.setattr(provision, "python_environment", lambda: tmp_path / "venv")
    return tmp_path / "bin"


@pytest.mark.parametrize("name", ["spirv-cross", "actionlint", "chromium"])
def test_a_tool_that_cannot_be_installed_stops_only_ci(machine, monkeypatch, capsys, name):
    tools = [tool for tool in provision.FOR_TESTS if tool.file == name]
    provision.tool_environment(tools)
    assert f"no {name}: the tests that need it will be skipped" in capsys.readouterr().err
    monkeypatch.setenv("M2V_PROVISION", "complete")
    with pytest.raises(provision.SetupError, match=f"cannot find or install {name};"):
        provision.tool_environment(tools)


def test_only_ci_prefers_conda_forges_validator_to_the_one_on_path(machine, monkeypatch):
    def validator():
        path = provision.tool_environment([provision.SPIRV_TOOLS])["PATH"]
        return Path(shutil.which("spirv-val", path=path))

    inherited, own = program(machine / "spirv-val"), provision._CONDA / "bin/spirv-val"
    program(machine / "micromamba")
    monkeypatch.setattr(provision, "_from_conda", lambda client, packages: program(own))
    assert validator() == inherited and not own.exists()
    monkeypatch.setenv("M2V_PROVISION", "complete")
    assert validator() == own


def test_swiftshader_joins_the_other_drivers(machine, monkeypatch):
    monkeypatch.delenv("VK_ICD_FILENAMES", raising=False)
    monkeypatch.delenv("VK_DRIVER_FILES", raising=False)
    swiftshader = program(provision._DEBIAN / "usr" / provision.SWIFTSHADER.file)

    def variables():
        return provision.tool_environment([provision.SWIFTSHADER])

    assert variables()["VK_ADD_DRIVER_FILES"] == str(swiftshader)
    lavapipe = program(provision._CONDA / "share/vulkan/icd.d/lvp_icd.json")
    assert variables()["VK_DRIVER_FILES"] == f"{lavapipe}:{swiftshader}"
    assert variables()["VK_LOADER_DEVICE_SELECT"] == "0x10005:0x0"
    monkeypatch.setenv("VK_DRIVER_FILES", f"{swiftshader}:mine.json")
    assert variables()["VK_DRIVER_FILES"] == f"{swiftshader}:mine.json"


def test_mesa_is_pinned_to_the_version_that_recorded_the_baselines():
    driver = json.loads((ROOT / "baselines/index.json").read_text())["tools"]["driver"]
    pin = "mesa-lavapipe=" + re.search(r"Mesa (\S+)", driver)[1]
    assert pin in provision.LAVAPIPE.conda.split()
    assert pin in (ROOT / "gates/m2v_gates/templates/gates.yml").read_text().split()


def test_a_mesa_of_another_version_is_replaced(machine, monkeypatch):
    installs, pin = [], provision.LAVAPIPE.conda.split()[0]
    program(machine / "micromamba")
    program(provision._CONDA / "share/vulkan/icd.d/lvp_icd.json")
    monkeypatch.setattr(provision, "_from_conda", lambda _, packages: installs.append(packages[0]))
    record = program(provision._CONDA / f"conda-meta/{pin.replace('=', '-')}-h0_0.json")
    provision.tool_environment([provision.LAVAPIPE])
    assert installs == []
    record.rename(record.with_name("mesa-lavapipe-25.0.1-h0_0.json"))
    provision.tool_environment([provision.LAVAPIPE])
    assert installs == [pin]
