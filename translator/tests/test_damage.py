"""Short, seeded runs of what `ci/nox -s fuzz mutate` does at length."""

import random

import pytest

from devtools.fuzz import mutate
from devtools.fuzz.targets import TARGETS, is_bug
from devtools.samples import ROOT, kernels
from metal2vulkan import CrashError, InputError, translate


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_raises_only_its_own_errors(name):
    target, rng = TARGETS[name], random.Random(name)
    seeds = target.seeds()
    assert seeds
    for _ in range(300):
        target.run(target.damage(rng.choice(seeds), rng))


def test_damaged_real_libraries_end_in_a_valid_module_or_a_clear_error():
    errors = [error for _, _, error in mutate.outcomes(120, seed=1)]
    assert [error for error in errors if error and is_bug(error)] == []
    assert {type(None), InputError, CrashError} <= set(map(type, errors))


def test_an_output_with_a_parameter_index_is_malformed():
    text = kernels("a").replace("!0 = !{}", "!0 = !{!3}")
    with pytest.raises(InputError, match="parameter index"):
        translate(text.encode())


@pytest.mark.parametrize("index", [-1, 65536])
def test_a_function_constant_cannot_take_another_specialization_id(index):
    text = (ROOT / "docs/examples/scale.ll").read_text().replace("i32 0, i1", f"i32 {index}, i1")
    with pytest.raises(InputError, match="function constant"):
        translate(text.encode())
