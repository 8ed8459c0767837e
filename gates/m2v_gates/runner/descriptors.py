"""Descriptor sets and the pipeline layout, from the bindings of one or more reflections."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.device import Scope
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.facts import Reflection, stage_bit
from m2v_gates.runner.loader import vk


class Resources:
    """Something bound to a shader. The steps are called in this order."""

    def place(self, arena: Arena) -> None:
        """Reserves bytes. `arena.scope` is there for creating Vulkan objects."""

    def describe(self, descriptors: Descriptors) -> None:
        """Adds descriptors. The arena has memory by now."""

    def before(self, commands: Any) -> None:
        """Records what comes between the arena's upload and the shader."""

    def after(self, commands: Any) -> None:
        """Records what comes between the shader and the arena's download."""

    def collect(self) -> None:
        """Copies results out of the arena."""


@dataclass(frozen=True)
class _Entry:
    type: int
    stage: int
    count: int
    write: Mapping[str, Any]


class Descriptors:
    """Gathers descriptors with `add`; `build` then makes the sets and the layout."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._entries: dict[tuple[int, int], _Entry] = {}
        self._sets: list[Any] = []
        self.layout: Any = None

    def add(self, reflection: Reflection, binding: Mapping[str, Any], **write: list[Any]) -> None:
        """Fills a binding. The keyword is `pBufferInfo`, `pImageInfo` or `pTexelBufferView`."""
        place = _place(binding)
        if place in self._entries:
            raise ArgumentError(f"two resources are at set {place[0]}, binding {place[1]}")
        kind = (binding.get("descriptor_type") or "storage_buffer").upper()
        (infos,) = write.values()
        self._entries[place] = _Entry(
            getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}"), stage_bit(reflection), len(infos), write
        )

    def build(self, reflections: Sequence[Reflection]) -> None:
        for reflection in reflections:
            for binding in reflection["bindings"]:
                if binding.get("descriptor") and _place(binding) not in self._entries:
                    raise ArgumentError(f"nothing was given for {label(binding)}")
        count = max((number + 1 for number, _ in self._entries), default=0)
        facts = self._scope.device.facts
        facts.within("the number of descriptor sets", count, "maxBoundDescriptorSets")
        layouts = [self._set_layout(number) for number in range(count)]
        ranges = [
            vk.VkPushConstantRange(stageFlags=stage_bit(reflection), size=size)
            for reflection in reflections
            if (size := push_constant_bytes(reflection))
        ]
        self.layout = self._scope.create(
            "PipelineLayout", pSetLayouts=layouts, pPushConstantRanges=ranges
        )
        if layouts:
            self._write_sets(layouts)

    def _set_layout(self, number: int) -> Any:
        bindings = [
            vk.VkDescriptorSetLayoutBinding(
                binding=binding,
                descriptorType=entry.type,
                descriptorCount=entry.count,
                stageFlags=entry.stage,
            )
            for (in_set, binding), entry in self._entries.items()
            if in_set == number
        ]
        return self._scope.create("DescriptorSetLayout", pBindings=bindings)

    def _write_sets(self, layouts: list[Any]) -> None:
        device = self._scope.device
        counts: Counter[int] = Counter()
        for entry in self._entries.values():
            counts[entry.type] += entry.count
        device.facts.within(
            "the number of buffers",
            counts[vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER],
            "maxDescriptorSetStorageBuffers",
        )
        sizes = [vk.VkDescriptorPoolSize(type=t, descriptorCount=n) for t, n in counts.items()]
        pool = self._scope.create("DescriptorPool", maxSets=len(layouts), pPoolSizes=sizes)
        allocation = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=layouts)
        self._sets = list(vk.vkAllocateDescriptorSets(device.handle, allocation))
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=self._sets[number],
                dstBinding=binding,
                descriptorCount=entry.count,
                descriptorType=entry.type,
                **entry.write,
            )
            for (number, binding), entry in self._entries.items()
        ]
        vk.vkUpdateDescriptorSets(device.handle, len(writes), writes, 0, None)

    @property
    def signature(self) -> Hashable:
        """Equal for identically defined set layouts."""
        return tuple((place, e.type, e.stage, e.count) for place, e in self._entries.items())

    def bind(self, commands: Any, bind_point: int) -> None:
        if sets := self._sets:
            vk.vkCmdBindDescriptorSets(
                commands, bind_point, self.layout, 0, len(sets), sets, 0, None
            )


def bind_resources(
    scope: Scope, reflections: Sequence[Reflection], resources: Sequence[Resources]
) -> tuple[Arena, Descriptors]:
    """Takes resources through `place` and `describe`."""
    arena, descriptors = Arena(scope), Descriptors(scope)
    for resource in resources:
        resource.place(arena)
    arena.allocate()
    for resource in resources:
        resource.describe(descriptors)
    descriptors.build(reflections)
    return arena, descriptors


def push_constant_bytes(reflection: Reflection) -> int:
    members = reflection.get("push_constants", ())
    return max((int(member["offset"] + member["size"]) for member in members), default=0)


def label(binding: Mapping[str, Any]) -> str:
    """How messages name a binding: `Buffer 2 (out)`."""
    name = f" ({binding['name']})" if binding.get("name") else ""
    return f"{binding['kind']} {binding['metal_index']}{name}"


def _place(binding: Mapping[str, Any]) -> tuple[int, int]:
    return binding["descriptor"]["set"], binding["descriptor"]["binding"]
