"""`explain`, and how it and `reduce` find their case."""

import re

import pytest

from m2v_gates.commands.explain import default_passes
from m2v_gates.outcomes import FailureKind
from metal2vulkan import Tier, run_cascade


def explain(project, *words):
    return project.run("explain", *words, "-n", "1")


def test_every_pass_and_every_tier_is_shown(project):
    outcome = explain(project, "triple", "corpus.toml", "--execute")
    assert outcome.code == 0
    passes = re.findall(r"=== after (.*) ===", outcome.text)
    traced = {}
    run_cascade(project.root / "shaders/triple.ll", trace=traced.__setitem__)
    assert passes == list(traced) and (passes[0], passes[-1]) == ("llvm", "emit primary")
    assert "=== after alignment ===\nno change\n" in outcome.text
    assert re.search(r"=== after lower primary ===.*: u32 = IMul %\d+, u32 3", outcome.text, re.S)
    assert all(f"\n{tier}: valid, " in outcome.text for tier in Tier)
    assert re.search(r"OpIMul .* ; .* = mul ", outcome.text)
    assert outcome.text.endswith("outcome: primary\nexecution: match\n")


def test_passes_can_be_chosen_or_written(project):
    chosen = explain(project, "corpus.toml", "add", "--pass", "emit bda", "--pass", "ssa")
    assert re.findall(r"=== after (.*) ===", chosen.text) == ["emit bda", "ssa primary"]
    for _ in ("first", "again"):
        assert explain(project, "shaders/add.ll", "-o", "passes").code == 0
    assert " = add " in (project.root / "passes/02-read.txt").read_text()


def test_the_validators_message_leads_to_the_air(checkout):
    checkout.edit("lower/integers.py", "IntOp.Mul: Op.IMul", "IntOp.Mul: Op.FMod")
    text = explain(checkout.project, "triple", "corpus.toml", "--no-passes").text
    assert "Expected floating scalar or vector" in text
    assert re.search(r"SPIR-V: %\d+ = OpFMod .*\n    from AIR: %y: i32 = mul %x, i32 0x3\n", text)
    assert "outcome: invalid" in text


def test_the_verifiers_message_leads_to_the_air(checkout):
    checkout.edit("lower/integers.py", "IntOp.Mul: Op.IMul", "IntOp.Mul: Op.FMul")
    text = explain(checkout.project, "triple", "corpus.toml", "--no-passes").text
    assert "verifier, after lower primary" in text
    assert re.search(r"wrong types: %\d+: u32 = FMul .*; from AIR: %y: i32 = mul %x, i32 0x3", text)


def test_the_passes_before_a_crash_survive_it(checkout):
    project = checkout.project
    checkout.wrap_integers("import os; os.abort()")
    outcome = explain(project, "add", "corpus.toml")
    assert "the last pass that finished: unroll" in outcome.text
    assert "outcome: crashed: the worker was ended by signal 6" in outcome.text


def test_a_refusal_names_its_cause_and_a_name_stays_text(project):
    project.write(
        "shaders/odd.ll", project.kernel("\\1B[2J", "call i32 @air.no_such_thing.i32(i32 %x)")
    )
    outcome = explain(project, "odd.ll", "corpus.toml")
    assert re.search(r"outcome: refused: .*air\.no_such_thing", outcome.text)
    assert "\x1b" not in outcome.text


def test_a_name_must_fit_one_case(project):
    several, none = (explain(project, name, "corpus.toml") for name in ("own/", "absent"))
    assert (several.code, none.code) == (2, 2)
    assert "3 cases fit" in several.text and "own/flip.ll:flip" in several.text
    assert "none of the 3 cases" in none.text


def test_a_failed_verification_is_shown(project):
    project.fail_verification()
    text = explain(project, "add", "corpus.toml").text
    assert "no tier was tried: crashed: bad IR: after a pass" in text


@pytest.mark.parametrize(
    ("outcome", "of_tier"),
    [
        (Tier.Raw, ["lower raw", "ssa raw", "emit raw"]),
        (Tier.RawThreadgroup, ["lower raw-threadgroup", "emit raw-threadgroup"]),
        (FailureKind.Invalid, ["lower primary"]),
    ],
)
def test_unasked_only_one_tiers_passes_are_printed(outcome, of_tier):
    shared = ["read", "null loads"]
    names = [*shared, "lower primary", "lower raw", "ssa raw", "emit raw"]
    names += ["lower raw-threadgroup", "emit raw-threadgroup"]
    assert default_passes(names, outcome) == shared + of_tier
    assert default_passes(shared, outcome) == shared
