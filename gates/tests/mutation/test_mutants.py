import random
from pathlib import Path

import pytest

from m2v_gates.mutation.mutants import MutantKind, mutants
from metal2vulkan import tools, translate


@pytest.fixture
def sound():
    return translate(Path(__file__).parents[1] / "execution" / "shift.ll")


def test_every_kind_changes_the_module_and_still_validates(sound):
    found = list(mutants(sound, random.Random(1)))
    assert {mutant.kind for mutant in found} == set(MutantKind)
    assert len({mutant.spirv[20:] for mutant in found} - {sound[20:]}) == len(found)
    for mutant in found:
        tools.spirv_val(mutant.spirv)


def test_the_order_follows_the_seed(sound):
    first, again, other = (list(mutants(sound, random.Random(seed))) for seed in (1, 1, 2))
    assert first == again != other
