"""Modules that are held to a profile that they do not fit, and modules of profiles."""

from dataclasses import replace

import pytest

from metal2vulkan.target import DEFAULT, PLAIN, Target

SUMS = "simd/modes.ll:clustered"
SHARED = "atomics/atomics.ll:on_threadgroup"


def faults_under(module, **fields):
    profile = replace(DEFAULT, name="small", **fields)
    return "\n".join(module.faults(options=replace(module.options, profile=profile)))


@pytest.mark.parametrize(
    ("name", "fields", "fault"),
    [
        (SHARED, {"vulkan": (1, 2)}, "SPIR-V: it is 1.6, and should be 1.5"),
        ("constants/scalars.ll:scalars", {"offered": ()}, "the profile lacks: shaderInt64"),
        (SUMS, {"subgroup_operations": ("basic",)}, "the profile lacks: subgroup shuffle"),
        (SUMS, {"subgroup_stages": ("vertex",)}, "the profile lacks: subgroup basic"),
        (SUMS, {"subgroup_sizes": (4, 16)}, "does not fit the profile's subgroups"),
        (SHARED, {"limits": (("maxPerStageDescriptorStorageBuffers", 1),)}, "it needs 2, and"),
        (SHARED, {"limits": (("maxComputeSharedMemorySize", 1),)}, "over maxComputeShared"),
        (SHARED, {"limits": (("maxComputeWorkGroupSize", (8, 8, 8)),)}, "it needs 64, 1, 1"),
    ],
)
def test_a_module_that_does_not_fit(translated, name, fields, fault):
    assert fault in faults_under(translated(name), **fields)


@pytest.mark.parametrize(
    "profile",
    [PLAIN, Target("vulkan1.1", (1, 1)), Target("vulkan1.2", (1, 2))],
    ids=lambda p: p.name,
)
@pytest.mark.parametrize(
    "name",
    [
        "constants/vectors.ll:vectors",
        "graphics/derivatives.ll:after_discard",
        "graphics/quad_helper.ll:quad_helper",
        "graphics/vertex_inputs.ll:amplified",
    ],
)
def test_a_module_of_a_profile_is_sound(translated, name, profile):
    assert translated(name, profile=profile).faults() == []


def test_an_extension_that_the_version_needs_must_be_listed(translated):
    module = translated("constants/scalars.ll:scalars", profile=Target("vulkan1.1", (1, 1)))
    faults = module.faults(reflection=replace(module.reflection, required_extensions=()))
    assert "the reflection lacks a required extension: VK_KHR_shader_float16_int8" in faults
