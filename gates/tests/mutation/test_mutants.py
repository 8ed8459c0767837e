import random

from m2v_gates.mutation.mutants import MutantKind, mutants
from metal2vulkan import TransformOptions, tools


def test_every_kind_changes_the_module_and_still_validates(subject):
    sound = subject().translate(TransformOptions()).spirv
    found = list(mutants(sound, random.Random(1)))
    assert {mutant.kind for mutant in found} == set(MutantKind)
    assert len({mutant.spirv[20:] for mutant in found} - {sound[20:]}) == len(found)
    for mutant in found:
        tools.spirv_val(mutant.spirv)


def test_the_order_follows_the_seed(subject):
    sound = subject().translate(TransformOptions()).spirv
    first, again, other = (list(mutants(sound, random.Random(seed))) for seed in (1, 1, 2))
    assert first == again != other
