"""Chooses the ways to bind one buffer twice that are legal for a shader, and may show a fault."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Set
from enum import Enum, auto
from itertools import combinations, islice, product
from typing import Final, TypeAlias

from m2v_gates.reference.addresses import AddressOrigin
from m2v_gates.reference.launch import DESCRIPTOR_ALIGNMENT, Alias, Launch
from m2v_gates.reference.machine import CompiledEntry, Machine
from m2v_gates.reference.signature import DEVICE, EntryArgument
from metal2vulkan.options import TransformOptions

_MAX_PAIRS: Final = 6
"""Of each kind."""

Aliases: TypeAlias = Mapping[int, Alias]
_Pair: TypeAlias = tuple[int, int]


class AllowedSharing(Enum):
    """Which arguments the host may bind to one buffer."""

    Never = auto()
    Declared = auto()
    """Those that are only read, that the AIR does not mark no-alias, or that the shader relates."""
    InPlace = auto()
    """All in device memory."""

    @staticmethod
    def of(options: TransformOptions) -> AllowedSharing:
        """What a module that is translated with these options must allow."""
        if options.distinct_buffers:
            return AllowedSharing.Never
        return AllowedSharing.InPlace if options.in_place else AllowedSharing.Declared


class AliasChoices:
    """The aliases to try on a launch that has none."""

    def __init__(self, program: CompiledEntry, launch: Launch) -> None:
        self._program = program
        self._launch = launch
        machine = Machine(program, launch, [])
        enabled = filter(machine.enabled, program.signature.buffers)
        self._arguments = {machine.slot(argument): argument for argument in enabled}

    def related(self) -> Iterator[Aliases]:
        """Each pair whose addresses the shader relates, at one address and in both orders. Then
        all the pairs at once."""
        pairs = self._related_pairs()
        for number, (first, second) in enumerate(pairs):
            given = [self._arguments[slot] for slot in (first, second) if slot in self._arguments]
            element = math.lcm(*(max(a.element_size, a.alignment) for a in given)) if given else 16
            step = math.lcm(element, DESCRIPTOR_ALIGNMENT)
            yield {second: Alias(first)}
            yield {second: Alias(first, step)}
            yield {first: Alias(second, step)}
            if number == 0 and element != step:
                yield {second: Alias(first, element)}
        if len(pairs) > 1:
            yield _joined(pairs)

    def written(
        self, accessed: Set[int], stored: Set[int], allowed: AllowedSharing
    ) -> list[Aliases]:
        """Pairs that may overlap, and of which the launch stored to one or both.

        The pair holds the contents of the one that is only read, which suit the shader as input.
        """
        unaliased = self._program.module.functions[self._program.signature.function].unaliased
        if allowed is not AllowedSharing.InPlace:
            accessed = {
                n for n, a in self._arguments.items() if a.index not in unaliased
            } & accessed
        pairs = [pair for pair in self._device_pairs(accessed) if not stored.isdisjoint(pair)]
        return [{a: Alias(b)} if a in stored else {b: Alias(a)} for a, b in pairs[:_MAX_PAIRS]]

    def read_only(self, accessed: Set[int], stored: Set[int]) -> list[Aliases]:
        """Pairs of one type that the launch only loaded from."""
        pairs = filter(self._are_alike, self._device_pairs(accessed - stored))
        return [{second: Alias(first)} for first, second in islice(pairs, _MAX_PAIRS)]

    def _device_pairs(self, slots: Set[int]) -> list[_Pair]:
        """The pairs of plain device buffers among these slots. Those of one type come first."""
        plain = [n for n, argument in self._arguments.items() if n in slots and _is_plain(argument)]
        plain = [n for n in plain if not self._launch.buffers[n].pointers]
        return sorted(combinations(plain, 2), key=lambda pair: not self._are_alike(pair))

    def _are_alike(self, pair: _Pair) -> bool:
        first, second = (self._arguments[slot] for slot in pair)
        return (first.type_name, first.buffer_size) == (second.type_name, second.buffer_size)

    def _related_pairs(self) -> list[_Pair]:
        """The keys of the buffers that are related. One that holds pointers is never shared."""
        buffers = self._launch.buffers
        pairs = (
            (min(pair), max(pair))
            for first, second in self._program.related
            for pair in product(self._keys(first), self._keys(second))
            if pair[0] != pair[1] and not any(buffers[key].pointers for key in pair)
        )
        return list(islice(dict.fromkeys(pairs), _MAX_PAIRS))

    def _keys(self, origin: AddressOrigin) -> list[int]:
        """The buffers that an address of this origin may point into."""
        slots = [n for n, argument in self._arguments.items() if argument.index == origin.parameter]
        if origin.is_loaded:
            return [pointer.target for n in slots for pointer in self._launch.buffers[n].pointers]
        return slots


def _is_plain(argument: EntryArgument) -> bool:
    is_data = argument.role == "buffer" and not any(item.indirect for item in argument.fields)
    return is_data and argument.space == DEVICE


def _joined(pairs: list[_Pair]) -> Aliases:
    """Aliases under which both slots of every pair are the same buffer."""
    owners = {slot: slot for pair in pairs for slot in pair}
    for pair in pairs:
        kept, merged = sorted(owners[slot] for slot in pair)
        owners = {slot: kept if owner == merged else owner for slot, owner in owners.items()}
    return {slot: Alias(owner) for slot, owner in owners.items() if owner != slot}
