"""The generated kernels hold, and the generator would notice if they did not."""

import re
from dataclasses import replace
from itertools import islice

import pytest

from m2v_gates.cli import main
from m2v_gates.generator import checking
from m2v_gates.generator.graphs import irreducible_nodes
from m2v_gates.generator.kernels import generate
from m2v_gates.generator.targets import PARTIAL, targets_for
from metal2vulkan import spirv
from metal2vulkan.errors import UnsupportedError, ValidationError
from metal2vulkan.options import Tier
from metal2vulkan.spirv.names import Decoration, Op

ON_CPU = {"device": "cpu"}
STRICTLY = {"device": "strict"}


def is_reducible(text):
    """Whether dropping self-loops and merging nodes that have one predecessor leaves one node."""
    blocks = re.findall(r"^(\w+):\n((?:  .*\n)+)", text, re.MULTILINE)
    graph = {name: set(re.findall(r"label %(\w+)", body)) - {name} for name, body in blocks}
    while len(graph) > 1:
        sources = {node: [n for n in graph if node in graph[n]] for node in graph}
        node = next((node for node in graph if len(sources[node]) == 1), None)
        if node is None:
            return False
        (source,) = sources[node]
        graph[source] = (graph[source] | graph.pop(node)) - {node, source}
    return True


@pytest.mark.parametrize("number", range(40))
def test_a_generated_kernel_matches_in_every_tier(number):
    verdict = checking.check(generate(1, number), ON_CPU)
    assert verdict.status == "match", verdict
    assert "bda" in verdict.extra["tiers"]


@pytest.mark.parametrize("number", range(10))
def test_a_generated_kernel_matches_under_other_profiles(number):
    _, plain, partial = targets_for(number)
    verdict = checking.check(generate(1, number), STRICTLY, targets=(partial, plain))
    assert verdict.status == "match", verdict
    tiers = verdict.extra["tiers"]
    assert "bda" in tiers
    assert verdict.extra["profiles"] == [partial.name, *[plain.name] * ("raw-threadgroup" in tiers)]


def test_a_series_meets_every_partial_profile():
    assert len({targets_for(number)[-1] for number in range(128)}) == len(PARTIAL) == 128


def test_a_fault_under_one_profile_is_a_mismatch(monkeypatch):
    sound = checking.run_cascade

    def faulty(*arguments, options, **keywords):
        cascade = sound(*arguments, options=options, **keywords)
        if options.target.has("shaderInt8"):
            return cascade
        attempts = (miscompiled(a) if a.spirv else a for a in cascade.attempts)
        return replace(cascade, attempts=tuple(attempts))

    monkeypatch.setattr(checking, "run_cascade", faulty)
    verdict = checking.check(with_trait("flow", 1)[0], STRICTLY, [Tier.Raw], targets_for(0))
    assert verdict.status == "mismatch" and verdict.detail.startswith("under vulkan1.1-plain: ")


def with_trait(trait, count, seed=1):
    return list(islice((k for n in range(999) if trait in (k := generate(seed, n)).traits), count))


@pytest.mark.parametrize("trait", ["lockstep", "early return", "shared buffer"])
@pytest.mark.parametrize("number", range(8))
def test_what_metal_gives_holds_in_the_strict_executor(trait, number):
    verdict = checking.check(with_trait(trait, number + 1)[-1], STRICTLY)
    assert verdict.status == "match", verdict


@pytest.mark.parametrize(
    ("trait", "is_needed"),
    [
        ("lockstep", lambda i: i.opcode == Op.ControlBarrier),
        ("shared buffer", lambda i: i.opcode == Op.Decorate and Decoration.Aliased == i[1][1]),
    ],
)
def test_a_module_that_lacks_what_a_trait_needs_has_a_race(monkeypatch, trait, is_needed):
    sound = checking._modules

    def faulty(*arguments):
        for tier, given in sound(*arguments):
            module = spirv.parse(given.spirv)
            code = [i for i in module.instructions if not is_needed(i)]
            yield tier, replace(given, spirv=spirv.assemble(module._replace(instructions=code)))

    monkeypatch.setattr(checking, "_modules", faulty)
    reasons = (checking.check(kernel, STRICTLY).reason for kernel in with_trait(trait, 20))
    assert "data race" in reasons


def test_a_fifth_are_irreducible():
    kernels = [generate(2, number) for number in range(200)]
    irreducible = [not is_reducible(kernel.text) for kernel in kernels]
    assert irreducible == ["irreducible" in kernel.traits for kernel in kernels]
    assert sum(irreducible) >= len(kernels) / 5


def test_only_a_cycle_with_several_entries_is_irreducible():
    assert irreducible_nodes([[1], [2], [3, 1], []]) == set()
    assert irreducible_nodes([[1, 2], [2], [3, 1], []]) == {1, 2}


def test_a_seed_and_a_number_name_one_kernel():
    assert generate(3, 7) == generate(3, 7)
    bodies = {generate(*key).text.partition("\n")[2] for key in ((3, 7), (3, 8), (4, 7))}
    assert len(bodies) == 3


def miscompiled(attempt):
    module = spirv.parse(attempt.spirv)
    code = [i._replace(opcode=Op.IAdd) if i.opcode == Op.IMul else i for i in module.instructions]
    return replace(attempt, spirv=spirv.assemble(module._replace(instructions=code)))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (miscompiled, "wrong values: "),
        (lambda a: replace(a, error=ValidationError("invalid")), "not translated: invalid"),
        (lambda a: replace(a, error=UnsupportedError("refused")), "not translated: refused"),
    ],
)
def test_a_fault_in_one_later_tier_is_a_mismatch(monkeypatch, spoil, reason):
    sound = checking.run_cascade

    def faulty(*arguments, **keywords):
        cascade = sound(*arguments, **keywords)
        attempts = tuple(spoil(a) if a.tier == "psb" else a for a in cascade.attempts)
        return replace(cascade, attempts=attempts)

    monkeypatch.setattr(checking, "run_cascade", faulty)
    kernel = next(k for n in range(99) if "flow" in (k := generate(1, n)).traits)
    verdict = checking.check(kernel, ON_CPU)
    assert verdict.status == "mismatch"
    assert f"{verdict.reason}: {verdict.detail}".startswith(reason)


def test_the_command_counts_its_kernels(capsys):
    assert main(["fuzz", "--count", "3", "--seed", "5", "-n", "1", "--device", "cpu"]) == 0
    assert "3 match, 0 mismatch, 0 inconclusive with seed 5" in capsys.readouterr().out


def test_a_kernel_without_a_verdict_is_kept_and_is_not_a_pass(tmp_path, capsys):
    flags = ["--count=1", "--first=4", "-n1", "--timeout=0.001", "--keep", str(tmp_path)]
    assert main(["fuzz", *flags]) == 2
    assert "m2v-gates fuzz --seed=1 --first=4 --count=1" in capsys.readouterr().out
    assert (tmp_path / "fuzz-1-4.ll").read_text() == generate(1, 4).text
    assert (tmp_path / "fuzz-1-4.toml").read_text() == generate(1, 4).sidecar


@pytest.mark.parametrize("flag", ["--count=0", "--first=-1", "--translator=cp {input} {output}"])
def test_a_bad_flag_cannot_be_judged(flag, capsys):
    assert main(["fuzz", flag]) == 2
    assert flag.partition("=")[0] in capsys.readouterr().err
