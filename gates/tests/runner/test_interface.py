"""A reflection is read in each form that a caller may give: whole, as JSON, partial or edited."""

from dataclasses import replace
from pathlib import Path

import pytest

from m2v_gates.runner import ArgumentError, DeviceFacts, DeviceLimitError
from m2v_gates.runner.facts import RECONVERGENCE
from m2v_gates.runner.interface import BufferSlot, SamplerSlot, Slot, read_interface
from metal2vulkan import translate_reflected

SCALE = Path(__file__).parents[3] / "docs/examples/scale.ll"


def kernel(*bindings, **more):
    return {"stage": "kernel", "bindings": bindings, **more}


def test_a_reflection_and_its_json_read_alike():
    _, reflection = translate_reflected(SCALE)
    interface = read_interface(reflection)
    assert interface == read_interface(reflection.to_dict())
    assert interface.local_size == reflection.local_size
    buffers = [(slot.metal_index, slot.name) for slot in interface.slots_of(BufferSlot)]
    assert buffers == [(binding.metal_index, binding.name) for binding in reflection.bindings] != []


def test_keys_may_be_left_out_or_added():
    sampler = {"kind": "StaticSampler", "sampler_state": {"mag_filter": "linear"}}
    bindings = {"kind": "Buffer", "metal_index": 2, "note": 1}, sampler, {"kind": "Novel"}
    interface = read_interface(kernel(*bindings, tier="mine"))
    assert list(map(type, interface.slots)) == [BufferSlot, SamplerSlot, Slot]
    assert (interface.slots[0].declared_size, interface.slots[0].descriptor) == (0, None)
    assert interface.slots[1].state.mag_filter == "linear"
    assert interface.local_size == (1, 1, 1)


@pytest.mark.parametrize(
    ("builtins", "lacks"), [(None, False), ({}, False), ({"writes_point_size": False}, True)]
)
def test_a_point_size_is_lacking_only_if_the_reflection_says_so(builtins, lacks):
    assert read_interface(kernel(vertex_builtins=builtins)).lacks_point_size is lacks


@pytest.mark.parametrize(
    ("binding", "key"),
    [
        ({"metal_index": 0}, "kind"),
        ({"kind": "Buffer"}, "metal_index"),
        ({"kind": "Buffer", "metal_index": 0, "descriptor": {"binding": 0}}, "set"),
    ],
)
def test_a_key_that_has_no_default_is_named(binding, key):
    with pytest.raises(ArgumentError, match=f"lacks the key '{key}'"):
        read_interface(kernel(binding))


def test_a_device_is_checked_against_a_reflection_in_any_form():
    limits = {"subgroupSupportedOperations": 0, "subgroupSupportedStages": 0}
    facts = DeviceFacts(0, "plain", "cpu", "", (1, 3, 0), limits=limits)
    facts.require(reflection={"stage": "kernel"})
    _, reflection = translate_reflected(SCALE)
    for form in (reflection, reflection.to_dict(), read_interface(reflection)):
        with pytest.raises(DeviceLimitError, match="lacks shaderRoundingModeRTEFloat32"):
            facts.require(form)


@pytest.mark.parametrize(
    ("preserves", "independence", "drops"), [(1, 0, False), (1, 2, True), (0, 1, True)]
)
def test_half_denormals_are_asked_only_of_a_device_that_can_keep_them(
    preserves, independence, drops
):
    limits = {"subgroupSupportedOperations": 0, "subgroupSupportedStages": 0}
    limits |= {"shaderDenormPreserveFloat16": preserves, "denormBehaviorIndependence": independence}
    facts = DeviceFacts(0, "plain", "cpu", "", (1, 3, 0), limits=limits)
    asking = read_interface(kernel(required_features=["shaderDenormPreserveFloat16"]))
    facts.require(asking)
    assert facts.drops_denormal_modes(asking) == drops
    assert not facts.drops_denormal_modes(read_interface(kernel()))


@pytest.mark.parametrize("mode", RECONVERGENCE)
def test_a_reconvergence_mode_is_asked_only_of_a_device_that_has_it(mode):
    feature, extension = RECONVERGENCE[mode]
    limits = {"subgroupSupportedOperations": 0, "subgroupSupportedStages": 0}
    plain = DeviceFacts(0, "plain", "cpu", "", (1, 3, 0), limits=limits)
    able = replace(plain, features=frozenset([feature]), extensions=frozenset([extension]))
    asking = read_interface(kernel(required_features=[feature], required_extensions=[extension]))
    plain.require(asking)
    assert (plain.dropped_reconvergence(asking), able.dropped_reconvergence(asking)) == ([mode], [])
