"""A compiler engineer's day, on real kernels."""

import re
import shlex
from pathlib import Path

import pytest

from metal2vulkan import open_library, tools

LARGE = "project_and_sh_forward_kernel"
KERNELS = ("compact_scatter_kernel", "fused_loss_backward_kernel", LARGE)


@pytest.fixture(scope="module")
def library(real):
    return open_library(real("msplat"))


def instructions(text):
    return len(re.findall(r"(?m)^  [%a-z]", text))


def test_a_harmless_change_and_a_miscompile(checkout, library):
    project = checkout.project
    checkout.add_hashed({f"{name}.air": library.find(name).data for name in KERNELS})
    quick = ("--skip", "execution", "--skip", "retry-tier")
    assert project.gates("refresh", *quick).code == 0
    checkout.commit()

    checkout.copy_each_product()
    red = project.gates("check", *quick)
    assert red.findings == {(name, "bytes changed") for name in ("triple", *KERNELS)}

    shown = project.gates("diff")
    (group,) = shown.report["diffs"]
    assert (shown.code, group["classes"], len(group["cases"])) == (1, ["body"], 4), shown.text
    assert re.fullmatch(r"\+ %\d+ = OpCopyObject %u32 %\d+", group["lines"][0])
    assert len(group["lines"]) == 3
    assert "4 of 6 cases differ, in 1 group" in shown.text

    assert project.gates("refresh", *quick).code == 0
    assert project.gates("check", *quick).code == 0

    checkout.edit("lower/floats.py", "FloatOp.Sub: Op.FSub", "FloatOp.Sub: Op.FAdd")
    wrong = project.gates("check", "--gate", "execution", "-k", LARGE)
    assert (wrong.code, wrong.findings) == (1, {(LARGE, "mismatch")})

    reduced = project.run("reduce", LARGE, "corpus.toml", "-n", "1")
    assert reduced.code == 0, reduced.text
    output = Path(re.search(r"(?m)^wrote (.*)", reduced.text)[1])
    assert not output.is_relative_to(project.root)
    assert instructions(tools.sanitize(library.find(LARGE))) > 500
    assert instructions(output.read_text()) < 40
    assert " = fsub " in output.read_text()

    replay = shlex.split(re.search(r"\$ m2v-gates (.*)", reduced.text)[1])
    assert project.run(*replay).code == 1
    checkout.git("checkout", "translator/metal2vulkan/lower/floats.py")
    assert project.run(*replay).code == 0
