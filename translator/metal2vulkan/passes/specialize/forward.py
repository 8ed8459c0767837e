"""Takes the globals that the static initializer sets out of memory."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.analysis.unconditional import blocks_that_run_once
from metal2vulkan.ir.function import Function, resolve
from metal2vulkan.ir.ops import ExtractElement, GetElementPtr, Instr, Load, Store
from metal2vulkan.ir.types import CONSTANT, I32, Kind
from metal2vulkan.ir.values import Const, Global, Value


class _GlobalAccess(NamedTuple):
    instr: Load | Store
    offset: int


class _Forwarding(NamedTuple):
    """What becomes of one global."""

    loads: dict[Value, Value]
    """The value that takes the place of each load."""
    lanes: dict[Instr, Instr]
    """For a load of one lane of a stored vector: the new instruction that extracts the lane."""
    final: Value | None
    """What lies at the global's start after the last store."""


def forward_stores(function: Function) -> dict[Global, Value | None]:
    """Replaces each load of a constant-space global by the value that was stored there.

        store %v, @copy
        ...                   ->      ... %v ...
        ... load @copy ...

    A global stays in memory if a store to it is conditional, if its address is used for anything
    but a load or a store, or if a load takes parts of several stores.

    Returns the final value of each global that is forwarded, and None for each that stays and may
    be written.
    """
    accesses, escaped = _find_accesses(function)
    final: dict[Global, Value | None] = dict.fromkeys(escaped)
    replacements: dict[Value, Value] = {}
    lanes: dict[Instr, Instr] = {}
    stores: set[Instr] = set()
    for variable, found in accesses.items():
        written = [instr for instr, _ in found if isinstance(instr, Store)]
        forwarding = None if variable in escaped else _forward(variable, found)
        if forwarding is not None:
            replacements |= forwarding.loads
            lanes |= forwarding.lanes
            final[variable] = forwarding.final
            stores.update(written)
        elif written:
            final[variable] = None
    if stores:
        for block in function.blocks:
            block.body = [lanes.get(instr, instr) for instr in block.body if instr not in stores]
    function.replace(replacements)
    return {variable: value and resolve(value, replacements) for variable, value in final.items()}


def _find_accesses(function: Function) -> tuple[dict[Global, list[_GlobalAccess]], set[Global]]:
    """Each global's loads and unconditional stores in order, and the globals with any other use."""
    places: dict[Value, tuple[Global, int]] = {}
    accesses: dict[Global, list[_GlobalAccess]] = {}
    escaped: set[Global] = set()
    unconditional = blocks_that_run_once(function.blocks)
    for block in function.blocks:
        for instr in (*block.phis, *block.body, block.end):
            for position, arg in enumerate(instr.args):
                if type(arg) is Global and arg.type.space == CONSTANT:
                    variable, offset = arg, 0
                elif arg in places:
                    variable, offset = places[arg]
                else:
                    continue
                if isinstance(instr, GetElementPtr) and not instr.scales:
                    places[instr] = variable, offset + instr.offset
                elif isinstance(instr, Load) or (
                    isinstance(instr, Store) and position == 1 and block in unconditional
                ):
                    accesses.setdefault(variable, []).append(_GlobalAccess(instr, offset))
                else:
                    escaped.add(variable)
    return accesses, escaped


def _forward(variable: Global, accesses: list[_GlobalAccess]) -> _Forwarding | None:
    """Plays the accesses in order. None unless each load reads exactly the initial value, what one
    store put there, or one lane of that."""
    initial = variable.initializer
    contents: dict[int, Value] = {0: initial} if initial else {}
    written = False
    loads: dict[Value, Value] = {}
    lanes: dict[Instr, Instr] = {}
    for instr, offset in accesses:
        if isinstance(instr, Store):
            value = instr.args[0]
            end = offset + value.type.size
            contents = {
                at: old for at, old in contents.items() if at >= end or at + old.type.size <= offset
            }
            contents[offset] = value
            written = True
            continue
        at = max((start for start in contents if start <= offset), default=None)
        if at is None:
            return None
        whole = contents[at]
        lane, rest = divmod(offset - at, instr.type.size or 1)
        if at == offset and whole.type is instr.type:
            loads[instr] = whole
        elif written and whole.type.kind is Kind.Vector and whole.type.element is instr.type:
            if rest or lane >= whole.type.count:
                return None
            loads[instr] = lanes[instr] = ExtractElement(instr.type, [whole, Const(I32, lane)])
            lanes[instr].name = instr.name
        else:
            return None
    return _Forwarding(loads, lanes, contents.get(0))
