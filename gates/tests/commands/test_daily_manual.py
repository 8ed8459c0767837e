"""The examples of docs/daily.md and docs/own-corpus.md."""

import io
import re
import shlex
import sys
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def run_all(project, lines):
    said = ""
    for line in lines:
        outcome = project.run(*shlex.split(line, comments=True)[1:])
        assert outcome.code == line.endswith("# exits 1"), outcome.text
        said += outcome.text
    return said


def without_ids(text):
    return re.sub(r"%\d+", "%", text)


def test_from_a_red_gate_to_its_cause(checkout, monkeypatch):
    project = checkout.project
    project.add_kernel("refused")
    for name in ("add", "flip"):
        (project.root / f"shaders/{name}.ll").unlink()
    assert project.gates("refresh").code == 0
    checkout.commit()
    checkout.copy_each_product()
    monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
    said = run_all(project, "".join(blocks("daily.md", "sh")).splitlines())
    checkout.edit(
        "lower/integers.py", "b.op(Op.IMul, x.type, x, y))", "b.op(Op.FMod, x.type, x, y))"
    )
    said += project.run("explain", "triple", "corpus.toml", "--no-passes").text
    for shown in blocks("daily.md", "text"):
        assert without_ids(shown) in without_ids(said)


def test_a_corpus_of_ones_own(project, monkeypatch):
    for name in ("add", "flip"):
        (project.root / f"shaders/{name}.ll").unlink()
    *lines, upgrade = "".join(blocks("own-corpus.md", "sh")).splitlines()
    run_all(project, lines)
    assert not list(project.baselines.glob("game/**/*.spvasm"))

    old = project.write(
        "old/bin/metal2vulkan", f'#!/bin/sh\n"{sys.executable}" -m metal2vulkan "$@"'
    )
    old.chmod(0o755)
    project.plant(
        "from metal2vulkan import spirv",
        "module = spirv.parse(emitted.spirv)",
        "module.instructions.insert(0, spirv.Instruction(17, (0,)))",
        "emitted = emitted._replace(spirv=spirv.assemble(module))",
    )
    assert project.gates("check", "--gate", "byte-baseline", corpus="corpus/corpus.toml").code == 1
    monkeypatch.setattr("sys.stdin", io.StringIO("a\n"))
    said = run_all(project, [upgrade])
    assert "group 1 of 1: capability; 2 cases" in said and "+ OpCapability Matrix" in said
