"""Fits a module's buffers to a device that has few storage buffers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

from metal2vulkan.analysis.extents import ReadExtent, find_read_extents
from metal2vulkan.analysis.pointers.roots import RootKind
from metal2vulkan.contract import MAX_UNIFORM_OFFSET
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.memory.uniform import VECTOR, DescriptorPlan
from metal2vulkan.reflect import Binding, BindingKind
from metal2vulkan.target import Target
from metal2vulkan.tensors import SHAPE_BYTES

_LEAST_UNIFORM_RANGE: Final = 16384
"""Vulkan's minimum of `maxUniformBufferRange`, for a profile that does not state it."""
_ENTRY_BYTES: Final = {BindingKind.AddressTable: 8, BindingKind.OffsetTable: 4}


def plan_descriptors(cx: Context, bindings: Sequence[Binding]) -> DescriptorPlan | None:
    """How to lower again what `cx` lowered to `bindings`. None if they are within the limits.

    As few buffers as need be become uniform buffers, the smallest first. If that is not enough,
    unused buffers also lose their descriptors. The plan may still be over the limits.
    """
    target = cx.options.target
    stored: dict[int, list[Binding]] = {}
    for binding in bindings:
        if binding.descriptor and binding.descriptor_type == "storage_buffer":
            stored.setdefault(binding.descriptor.binding, []).append(binding)
    excess = len(stored) - _most(target, "StorageBuffers")
    if excess <= 0:
        return None
    sizes, room = _uniform_sizes(cx, stored), _most(target, "UniformBuffers")
    dropped: frozenset[int] = frozenset()
    if excess > min(len(sizes), room):
        dropped = frozenset(
            number
            for number, sharers in stored.items()
            if all(b.unused and b.kind is BindingKind.Buffer for b in sharers)
        )
    count = int(max(min(excess - len(dropped), room), 0))
    chosen = [number for number in sizes if number not in dropped][:count]
    return DescriptorPlan({n: sizes[n] for n in chosen}, dropped) if chosen or dropped else None


def _most(target: Target, kind: str) -> float:
    """How many descriptors of a kind one stage may have."""
    limits = target.limit(f"maxPerStageDescriptor{kind}"), target.limit(f"maxDescriptorSet{kind}")
    return min(math.inf if limit is None else limit for limit in limits)


def _uniform_sizes(cx: Context, stored: dict[int, list[Binding]]) -> dict[int, int]:
    """The bytes of each binding that can be a uniform buffer, in order of preference."""
    program = cx.program
    roots = [root for root in program.pointers.roots if root.kind is RootKind.Buffer]
    extents = find_read_extents(program.function, program.pointers)
    slack = MAX_UNIFORM_OFFSET if cx.options.buffer_offsets else 0
    of_argument = {
        root.argument.position: extents[root]._replace(size=extents[root].size + slack)
        for root in roots
        if root.argument and root in extents and not cx.memory.buffers.may_change(root)
    }

    def extent(binding: Binding) -> ReadExtent | None:
        if binding.kind in _ENTRY_BYTES:
            entries = 1 + max(root.slot or 0 for root in roots)
            return ReadExtent(entries * _ENTRY_BYTES[binding.kind])
        if binding.kind is BindingKind.TensorShape:
            return ReadExtent(SHAPE_BYTES)
        return None if binding.param_index is None else of_argument.get(binding.param_index)

    longest = cx.options.target.limit("maxUniformBufferRange") or _LEAST_UNIFORM_RANGE
    ranked = []
    for number, sharers in stored.items():
        found = [each for each in map(extent, sharers) if each is not None]
        if len(found) == len(sharers):
            size = max(1, *(each.size for each in found))
            size += -size % VECTOR.size
            if size <= longest:
                ranked.append((any(each.is_declared for each in found), size, number))
    return {number: size for _, size, number in sorted(ranked)}
