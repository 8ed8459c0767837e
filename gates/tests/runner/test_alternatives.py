"""Arguments that share a slot, with their constants set when the pipeline is made."""

from dataclasses import replace

import numpy as np
import pytest

from devtools.samples import ROOT
from m2v_gates.inputs.evidence import gather
from m2v_gates.measure.static_checks import static_faults
from m2v_gates.runner import ArgumentError, Launch, run_kernel
from metal2vulkan import TransformOptions, run_cascade

WIDEN = ROOT / "corpus/constants/either_or_slot.ll"
SHARED = ROOT / "corpus/constants/shared_slots.ll"


def translated(path, entry=None, **options):
    return run_cascade(path, None, TransformOptions(**options), entry=entry, isolate=False).unwrap()


@pytest.mark.parametrize("tier", ["primary", "bda"])
@pytest.mark.parametrize(("narrow", "expected"), [(True, [1, 2]), (False, [131073, 262147])])
def test_the_enabled_argument_gets_the_slot(device, tier, narrow, expected):
    module = translated(WIDEN, tier=tier)
    data, zeros = np.array([1, 2, 3, 4], np.uint16), np.zeros(4, np.uint16)
    by_name = {"few": data, "many": zeros} if narrow else {"few": zeros, "many": data}
    for buffers in ({0: data}, by_name):
        launch = Launch({**buffers, 1: np.zeros(2, np.uint32)}, threads=2, local_size=2)
        launch = replace(launch, constants={"narrow": narrow})
        result = run_kernel(module.spirv, module.reflection, launch, device=device)
        assert result.buffers[1].tolist() == expected


def test_constants_that_enable_two_in_one_slot_are_refused(device):
    module = translated(WIDEN)
    few, many = module.reflection.alternatives
    both = replace(module.reflection, alternatives=(few, replace(many, condition=few.condition)))
    launch = Launch({0: np.zeros(2), 1: np.zeros(2)}, threads=2, local_size=2, constants={0: True})
    with pytest.raises(ArgumentError, match=r"both few and many, in buffer\(0\)"):
        run_kernel(module.spirv, both, launch, device=device)


def test_made_up_launches_enable_each_buffer_and_never_two():
    modes = {r.launch.constants[2] for r in gather(SHARED.read_text(), "chosen").results}
    assert 1 in modes
    assert min(modes) < 1
    assert 1 not in {r.launch.constants[2] for r in gather(SHARED.read_text(), "together").results}


@pytest.mark.parametrize("entry", ["hoisted", "staged", "textures"])
def test_the_static_checks_notice_an_alternative_that_is_not_listed(entry):
    module = translated(SHARED, entry)

    def faults(reflection):
        data = SHARED.read_bytes()
        return [
            f.cause
            for f in static_faults(data, entry, TransformOptions(), module.spirv, reflection)
        ]

    assert faults(module.reflection) == []
    short = replace(module.reflection, alternatives=module.reflection.alternatives[1:])
    assert "the reflection lacks an alternative" in faults(short)


def test_a_wrong_condition_shows_in_the_result(device):
    module = translated(SHARED, "hoisted")
    small, large = module.reflection.alternatives
    swapped = replace(small, condition=large.condition), replace(large, condition=small.condition)
    wrong = replace(module.reflection, alternatives=swapped)
    buffers = {"out": np.zeros(1, np.uint32), "small": np.uint32([50]), "large": np.zeros(16)}
    launch = Launch(buffers, threads=1, local_size=1, constants={"mode": 0})
    results = [
        run_kernel(module.spirv, r, launch, device=device) for r in (module.reflection, wrong)
    ]
    assert [result.buffers["out"].tolist() for result in results] == [[50], [0]]
