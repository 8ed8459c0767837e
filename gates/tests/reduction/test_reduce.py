"""`reduce`: each kind of failure, and the edits behind it."""

import re
import tomllib
from pathlib import Path

import pytest

from m2v_gates.corpus.tables import toml_lines
from m2v_gates.reduction.edits import edits
from m2v_gates.reduction.program import printed, read_program
from m2v_gates.reduction.search import Reducer

CORPUS = Path(__file__).parents[3] / "corpus"
LOOP = """\
add i32 %x, 1
  br label %loop
loop:
  %n = phi i32 [ 0, %0 ], [ %next, %join ]
  %sum = phi i32 [ %y, %0 ], [ %new, %join ]
  switch i32 %n, label %other [ i32 0, label %join
                                i32 2, label %join ]
other:
  %guilty = GUILTY
  br label %join
join:
  %term = phi i32 [ %x, %loop ], [ %x, %loop ], [ %guilty, %other ]
  %new = add i32 %sum, %term
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:"""


def add_loop(project, guilty):
    text = project.kernel("loop", LOOP.replace("GUILTY", guilty))
    project.write("shaders/loop.ll", text.replace("store i32 %y", "store i32 %new"))


def reduce(project, *words):
    outcome = project.run("reduce", "loop", "corpus.toml", "-n", "1", *words)
    assert outcome.code == 0, outcome.text
    path = Path(re.search(r"(?m)^wrote (.*)", outcome.text)[1])
    return path, re.findall(r"(?m)^  (?:%\w+ = )?(\w+)", path.read_text())


def test_a_refusal(project):
    add_loop(project, "call i32 @air.no_such_thing.i32(i32 %sum)")
    path, opcodes = reduce(project)
    assert opcodes in (["call", "store", "ret"], ["call", "ret"])
    (case,) = project.gates("rate", corpus=path).cases.values()
    assert "air.no_such_thing" in case["result"]["cause"] + case["result"].get("detail", "")


@pytest.mark.parametrize(
    ("plant", "outcome"),
    [
        ("if op == 'mul': return b.op(Op.FMul, x.type, x, y)", "invalid"),
        ("if op == 'mul': raise KeyError", "crashed"),
    ],
)
def test_a_fault_of_the_translator(checkout, plant, outcome):
    add_loop(checkout.project, "mul i32 %sum, %x")
    checkout.wrap_integers(plant)
    path, opcodes = reduce(checkout.project, "-o", "../small.ll")
    assert "mul" in opcodes and len(opcodes) <= 3
    (case,) = checkout.project.gates("rate", corpus=path).cases.values()
    assert case["result"]["outcome"] == outcome


def test_a_translator_that_dies(project):
    project.add_kernel("loop", "mul i32 %x, 3")
    project.fake("loop", 'if grep -q " = mul " "$input"; then kill -SEGV $$; else exit 1; fi')
    assert reduce(project, *project.outside)[1] == ["mul", "store", "ret"]


def test_a_mismatch_keeps_its_inputs_and_options_but_not_its_expected_values(checkout):
    project = checkout.project
    project.add_kernel("loop", "mul i32 %x, 3")
    project.write(
        "shaders/loop.toml",
        "[options]\nkernel_local_size = [2, 1, 1]\n[[run]]\nthreadgroup = 2\n"
        "buffers = { 0 = { type = 'u32', values = [4, 5] }, 1 = { type = 'u32', count = 2 } }\n"
        "expected = { 1 = { type = 'u32', values = [12, 15] } }\n",
    )
    checkout.edit("lower/integers.py", "IntOp.Mul: Op.IMul", "IntOp.Mul: Op.IAdd")
    path, opcodes = reduce(project)
    assert "mul" in opcodes and "load" not in opcodes
    sidecar = tomllib.loads(path.with_suffix(".toml").read_text())
    assert sidecar["options"] == {"kernel_local_size": [2, 1, 1]}
    assert sidecar["run"][0].keys() == {"threadgroup", "buffers"}
    assert (
        project.gates("exec", corpus=path).report["findings"][0]["detail"].startswith("wrong val")
    )


def test_what_it_will_not_do(checkout):
    project = checkout.project
    project.add_kernel("refused")
    project.write("shaders/flip.toml", "[[run]]\nthreadgroup = 'many'\n")
    project.write("corpus.toml", 'version = 1\n[sources.real]\npath = "shaders"\n')
    project.write("../notes.toml", "mine = true")
    before = (project.root / "shaders/refused.ll").read_text()
    for words, message in (
        (["add"], "nothing to reduce"),
        (["flip"], "has a bad sidecar"),
        (["refused", "-o", "shaders/refused.ll"], "would replace the case"),
        (["refused", "-o", "../notes.ll"], "would be replaced by its sidecar"),
        (["refused", "-o", "small.ll"], "inside the repository"),
        (["refused", "-o", "../small.toml"], "must end in .ll"),
    ):
        outcome = project.run("reduce", words[0], "corpus.toml", "-n", "1", *words[1:])
        assert outcome.code == 2 and message in outcome.text, outcome.text
    assert (project.root / "shaders/refused.ll").read_text() == before


@pytest.mark.parametrize(
    "name",
    [
        "control/calls",
        "control/irreducible",
        "control/switches",
        "values/composites",
        "graphics/pair",
    ],
)
def test_every_edit_leaves_a_module_that_llvm_verifies(name):
    program = read_program((CORPUS / f"{name}.ll").read_bytes())
    entry = re.search(r"= !\{ptr @(\w+)", str(program))[1]
    applied = 0
    for edit in edits(entry, thoroughly=True):
        sites = list(edit.sites(program).items())
        for chosen in filter(None, (sites, sites[::2], sites[1::3], sites[-1:])):
            assert f"@{entry}(" in printed(str(edit.apply(program, dict(chosen))).encode())
            applied += 1
    assert applied > 10


def test_the_result_does_not_depend_on_the_number_of_workers():
    program = read_program((CORPUS / "control/switches.ll").read_bytes())
    entry = re.search(r"= !\{ptr @(\w+)", str(program))[1]
    results = set()
    for at_once in (1, 3):
        search = Reducer(program, entry, lambda texts: [" switch " in t for t in texts], at_once)
        *_, best = search.steps()
        results.add(str(best))
    assert len(results) == 1 and best.size < 10


def test_toml_is_read_back_as_written():
    table = {"a b": 'q"\\\n\x7fé😀', "n": {"0": [1, -0.0, float("inf"), True], "e": {}}}
    assert repr(tomllib.loads(toml_lines(table))) == repr(table)
