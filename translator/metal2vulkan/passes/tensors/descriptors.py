"""Finds the bytes of an operation's descriptor.

A descriptor is a template argument, so it is always constant. Yet a call takes a pointer to it:
to a global, or to a copy on the stack.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from typing import Final

from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Alloca, Call, GetElementPtr, Instr, Load, Store
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.passes.promote import base_and_offset

_Bytes = dict[int, int | None]
"""By offset. None stands for a byte that is not constant."""

_COPY_OR_FILL: Final = (Transfer.Copy, Transfer.Fill)
_LONGEST: Final = 256
"""No descriptor lies further into its object."""


class DescriptorReader:
    def __init__(self, function: Function, readers: Set[Instr]) -> None:
        """`readers` are the tensor calls, which write to no descriptor."""
        self._blocks: dict[Instr, Block] = {}
        self._users: dict[Value, list[Instr]] = {}
        """For each object, in order: the readers that take it, and all that may write it."""
        self._readers = readers
        for block in function.blocks:
            for instr in (*block.phis, *block.body):
                if type(instr) is Load or (type(instr) is GetElementPtr and not instr.scales):
                    continue
                for arg in instr.args:
                    if arg.type.is_pointer:
                        self._users.setdefault(base_and_offset(arg)[0], []).append(instr)
                        self._blocks[instr] = block

    def read(self, pointer: Value, call: Instr, size: int) -> list[int | None]:
        """The `size` bytes that `call` finds at `pointer`. None for each that is not constant."""
        base, start = base_and_offset(pointer)
        found = self._contents(base, call) if type(base) is Alloca else _initial(base)
        return [found.get(start + n) for n in range(size)]

    def _contents(self, base: Value, call: Instr) -> _Bytes:
        """A byte is known if all writes agree on it, or if the call's own block has just set it."""
        agreed: _Bytes = {}
        latest: _Bytes = {}
        is_before = True
        for user in self._users[base]:
            is_before &= user is not call
            written = {} if user in self._readers else _written(user, base)
            if written is None:
                return {}
            agreed |= {at: v if agreed.get(at, v) == v else None for at, v in written.items()}
            if is_before and self._blocks[user] is self._blocks[call]:
                latest |= written
        return agreed | latest


def _written(instr: Instr, base: Value) -> _Bytes | None:
    """What `instr` writes into the object `base`. None if that could be anything."""
    if type(instr) is Store:
        value, address = instr.args
        target, start = base_and_offset(address)
        return dict(_bytes(value, start)) if target is base and not value.type.is_pointer else None
    if type(instr) is not Call or instr.callee.effects.transfer not in _COPY_OR_FILL:
        return None
    if (length := bits_of(instr.args[2])) is None:
        return None
    target, start = base_and_offset(instr.args[0])
    offsets = range(min(length, _LONGEST) if target is base else 0)
    if instr.callee.effects.transfer is Transfer.Fill:
        return {start + n: bits_of(instr.args[1]) for n in offsets}
    source, skipped = base_and_offset(instr.args[1])
    copied = _initial(source)
    return {start + n: copied.get(skipped + n) for n in offsets}


def _initial(variable: Value) -> _Bytes:
    if type(variable) is Global and variable.initializer:
        return dict(_bytes(variable.initializer, 0))
    return {}


def _bytes(value: Value, start: int) -> Iterator[tuple[int, int | None]]:
    type = value.type
    found: Iterable[int | None] = [None] * min(type.size, _LONGEST)
    if isinstance(value, Const) and type.size <= _LONGEST:
        if isinstance(value.value, tuple):
            for n, member in enumerate(value.value):
                yield from _bytes(member, start + type.member(n)[1])
            return
        if value.value is not None:
            found = value.value.to_bytes(type.size, "little")
    yield from enumerate(found, start)
