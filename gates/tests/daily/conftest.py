"""A project that holds a copy of the translator under git, as the real repository does."""

import shutil
import subprocess
from pathlib import Path

import pytest

import metal2vulkan

HASHED = '\n[sources.real]\npath = "real"\n'


class Checkout:
    """Workers take their `sys.path` from this process, and so run the copy."""

    def __init__(self, project, monkeypatch):
        self.project = project
        self.package = project.root / "translator" / "metal2vulkan"
        shutil.copytree(Path(metal2vulkan.__file__).parent, self.package)
        monkeypatch.syspath_prepend(self.package.parent)
        project.write(".gitignore", "__pycache__\n")
        self.git("init", "--quiet")

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *words]
        return subprocess.run(command, cwd=self.project.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "a change")

    def add_hashed(self, files):
        """A source whose baselines hold only hashes."""
        self.project.write("corpus.toml", self.project.manifest.read_text() + HASHED)
        (self.project.root / "real").mkdir()
        for name, data in files.items():
            (self.project.root / "real" / name).write_bytes(data)

    def edit(self, file, old, new):
        text = (self.package / file).read_text()
        assert text.count(old) == 1, f"{file} has changed: plant this in another way"
        (self.package / file).write_text(text.replace(old, new))

    def wrap_integers(self, *lines):
        """Change how integer arithmetic is lowered. The lines see `b`, `op` and `x`, `y`."""
        head = "    x, y = cx.values[instr.args[0]], cx.values[instr.args[1]]\n    if bits in UINT:"
        planted = "".join(f"    {line}\n" for line in lines)
        self.edit("lower/integers.py", head, head.replace("    if", f"{planted}    if"))

    def copy_each_product(self):
        """Harmless: one more instruction after each multiplication."""
        self.wrap_integers(
            "if op == 'mul' and bits in UINT:",
            "    return b.op(Op.CopyObject, x.type, b.op(Op.IMul, x.type, x, y))",
        )


@pytest.fixture
def checkout(project, monkeypatch):
    return Checkout(project, monkeypatch)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("METAL2VULKAN_REPRO_DIR", str(tmp_path / "repros"))
