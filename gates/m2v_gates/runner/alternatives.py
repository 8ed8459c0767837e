"""Arguments that share a slot: which of them a launch's function constants turn off."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from m2v_gates.runner.arguments import ConstantValue, Key
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.interface import (
    ColorInputSlot,
    HandleSlot,
    ReflectionOrJson,
    ShaderInterface,
    Slot,
    read_interface,
)
from m2v_gates.runner.shaders import constant_values
from metal2vulkan.alternatives import holds
from metal2vulkan.reflect import Alternative, SlotTable


def specialized_interface(
    reflection: ReflectionOrJson, constants: Mapping[Key, ConstantValue]
) -> ShaderInterface:
    """The interface under these constants. What a caller gives for a shared slot then goes to the
    argument that is enabled, and the others get dummies where they have a place of their own.

    Those that are off come first, so that in a table by slot the enabled one replaces them.
    """
    interface = read_interface(reflection)
    if not interface.alternatives:
        return interface
    values = constant_values(interface, constants)
    bits = {number: int.from_bytes(data, "little") for number, data in values.items()}
    enabled = [each for each in interface.alternatives if holds(each.condition, bits)]
    _check_exclusive(enabled, interface)
    off = {a.param_index for a in interface.alternatives if a not in enabled} - {None}
    declared = {each.param_index: each.slot for each in interface.alternatives}
    attributes = (
        each._replace(is_off=each.param_index in off, metal_index=declared.get(each.param_index))
        for each in interface.vertex_attributes
    )
    return replace(
        interface,
        slots=_slots(interface.slots, off),
        vertex_attributes=tuple(sorted(attributes, key=lambda each: not each.is_off)),
    )


def _check_exclusive(enabled: list[Alternative], interface: ShaderInterface) -> None:
    second_sources = {target.name for target in interface.render_targets if target.second_source}
    lengths: dict[int | None, int] = {
        slot.param_index: slot.descriptor_count // getattr(slot, "level_views", 1)
        for slot in interface.slots_of(HandleSlot)
        if slot.member is None and slot.param_index is not None
    }
    taken: dict[tuple[SlotTable, int, bool], Alternative] = {}
    for each in enabled:
        is_second = each.table is SlotTable.ColorOutput and each.name in second_sources
        for slot in range(each.slot, each.slot + lengths.get(each.param_index, 1)):
            if (other := taken.setdefault((each.table, slot, is_second), each)) is not each:
                both = f"both {other.name} and {each.name}"
                raise ArgumentError(f"the constants enable {both}, in {each.table}({slot})")


def _slots(slots: tuple[Slot, ...], off: set[int | None]) -> tuple[Slot, ...]:
    """One that is off gives up a descriptor that another fills."""
    kept = [slot for slot in slots if slot.param_index not in off]
    filled = {slot.descriptor for slot in kept}
    dummies = []
    for slot in (slot for slot in slots if slot.param_index in off):
        place = None if slot.descriptor in filled else slot.descriptor
        filled.add(place)
        if place or not isinstance(slot, ColorInputSlot):
            dummies.append(replace(slot, is_off=True, descriptor=place))
    return (*dummies, *kept)
