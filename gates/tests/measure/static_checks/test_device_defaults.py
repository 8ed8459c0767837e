"""The static checks expect the defaults and the float controls that follow from a profile."""

from dataclasses import replace

import pytest

from m2v_gates.measure.static_checks import static_faults
from metal2vulkan import run_cascade
from metal2vulkan.target import DEFAULT


@pytest.mark.parametrize(
    ("facts", "fault"),
    [
        ({"subgroup_sizes": (64, 64)}, "workgroup size"),
        ({"limits": (("maxStorageBufferRange", 1 << 27),)}, "max_bytes"),
        ({"limits": (("maxComputeWorkGroupInvocations", 32),), "subgroup_sizes": (32, 32)}, "size"),
        ({"denorm_independence": "none"}, "shaderDenormPreserveFloat16"),
    ],
)
def test_a_module_is_right_only_for_its_own_profile(own_cases, facts, fault):
    case = own_cases["simd/operations.ll:half_vectors"]
    usual = replace(case.options, simd="cluster32")
    options = replace(usual, profile=replace(DEFAULT, **facts))
    module = run_cascade(case.entry, None, options, isolate=False).unwrap()

    def faults(options):
        entry = case.entry
        found = static_faults(entry.data, entry.name, options, module.spirv, module.reflection)
        return "\n".join(map(": ".join, found))

    assert faults(options) == "" and fault in faults(usual)
