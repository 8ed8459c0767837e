"""Makes the changes that CONTRIBUTING.md shows, in a copy of both packages, and runs the result."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from devtools.samples import ROOT

PACKAGES = ("translator/metal2vulkan", "gates/m2v_gates")


def apply(block, root):
    """A hunk is `--- PATH`, then lines that stay and lines that are added."""
    for hunk in re.split(r"^--- ", block, flags=re.MULTILINE)[1:]:
        name, *lines = hunk.splitlines(keepends=True)
        path = root / name.strip()
        old = "".join(line[1:] for line in lines if line.startswith(" "))
        text = path.read_text() if old else ""
        assert text.count(old) == 1, f"CONTRIBUTING.md no longer fits {name}"
        path.write_text(text.replace(old, "".join(line[1:] for line in lines)))


@pytest.fixture
def changed_gates(tmp_path):
    """Runs `m2v-gates` of the changed copy, and gives what it prints."""
    root = tmp_path / "copy"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, root / package)
    for block in re.findall(r"```diff\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S):
        apply(block, root)
    paths = os.pathsep.join(str((root / package).parent) for package in PACKAGES)
    return lambda *words: subprocess.check_output(
        [sys.executable, "-m", "m2v_gates", *words, "-n", "1"],
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    )


def test_the_intrinsic_and_the_pass_work(project, changed_gates):
    project.add_kernel("odd", "mul i32 %x, 1\n  %z = call i32 @air.parity.i32(i32 %y)")
    path = project.root / "shaders/odd.ll"
    text = path.read_text().replace("no_such_thing", "parity")
    path.write_text(text.replace("store i32 %y", "store i32 %z"))
    project.write(
        "shaders/odd.toml",
        "[[run]]\nthreadgroup = 4\nbuffers.1 = { type = 'u32', count = 4 }\n"
        "buffers.0 = { type = 'u32', values = [0, 7, 9, 2147483648] }\n"
        "expected.1 = { type = 'u32', values = [0, 1, 0, 1] }\n",
    )
    said = changed_gates("explain", "odd", "corpus.toml", "--pass", "unit-factors", "--execute")
    assert "air.parity.i32(%x)" in said and " mul " not in said
    assert said.endswith("outcome: primary\nexecution: match\n")
