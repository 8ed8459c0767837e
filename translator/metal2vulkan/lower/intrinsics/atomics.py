"""Atomics on device and threadgroup memory. Floats go through their bits, and need no extension."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Final, NamedTuple

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.values import bits_of
from metal2vulkan.lower.helper_threads import succeed_in_helpers
from metal2vulkan.lower.values import held_as
from metal2vulkan.options import Stage
from metal2vulkan.spirv.names import Capability, Glsl, MemorySemantics, Op, Scope
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U64, UINT, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_INTEGER: Final = {
    "add": Op.AtomicIAdd,
    "sub": Op.AtomicISub,
    "and": Op.AtomicAnd,
    "or": Op.AtomicOr,
    "xor": Op.AtomicXor,
    "xchg": Op.AtomicExchange,
    "min.u": Op.AtomicUMin,
    "max.u": Op.AtomicUMax,
    "min.s": Op.AtomicSMin,
    "max.s": Op.AtomicSMax,
}
_FLOAT: Final[dict[str, Callable[[Builder, Node, Node], Node]]] = {
    "add": lambda b, old, value: b.exact(b.binary(Op.FAdd, old, value)),
    "sub": lambda b, old, value: b.exact(b.binary(Op.FSub, old, value)),
    "min": lambda b, old, value: b.ext(Glsl.NMin, old.type, old, value),
    "max": lambda b, old, value: b.ext(Glsl.NMax, old.type, old, value),
}
"""The new value of a float, which a loop of compare-and-swap then tries to store."""
_ORDERS: Final[dict[int | None, int]] = {
    0: 0,
    2: MemorySemantics.Acquire,
    3: MemorySemantics.Release,
}


class _Cell(NamedTuple):
    pointer: Node
    scope: Node


def _ordering(call: Call, operand: str = "order") -> int:
    order = call.operand(operand)
    return 0 if order is None else _ORDERS.get(bits_of(order), MemorySemantics.AcquireRelease)


def _semantics(cx: Context, ordering: int) -> Node:
    """An atomic that acquires or releases does so for all memory, not only for its cell's kind."""
    kinds: int = MemorySemantics.UniformMemory
    if cx.program.stage is Stage.Kernel:
        kinds |= MemorySemantics.WorkgroupMemory
    return cx.b.u32(ordering and ordering | kinds)


def _at(cx: Context, call: Call, ty: Ty, action: Callable[[_Cell], Node | None]) -> Node:
    """Runs `action` on the integer cell that the first operand points to, and gives its result as a
    `ty`."""
    b, pointer = cx.b, cx.pointer(call.args[0])
    word = UINT[ty.bits]

    def on(root: Root) -> Node | None:
        if root.kind in (RootKind.Buffer, RootKind.Address):
            cells, scope = cx.memory.buffers.view(root, word), Scope.Device
        elif root.kind is RootKind.Threadgroup and word is not U64:
            cells, scope = cx.memory.cells(root, word, word.size), Scope.Workgroup
        else:
            raise UnsupportedError(f"{ty.bits}-bit atomic on {root.kind.name.lower()} memory")
        return action(_Cell(cells.at(pointer, 1)[0], b.u32(scope)))

    if word is U64:
        cx.module.require(Capability.Int64Atomics)
        cx.module.require("shaderBufferInt64Atomics")
    return b.bitcast(cx.memory.each_root(pointer, on) or b.bits(word, 0), ty)


def _bits(cx: Context, value: Node) -> Node:
    return cx.b.bitcast(value, UINT[value.type.bits])


def _load(cx: Context, call: Call) -> Node:
    ty = held_as(call.type)

    def load(cell: _Cell) -> Node:
        semantics = _semantics(cx, _ordering(call) and MemorySemantics.Acquire)
        return cx.b.effect(Op.AtomicLoad, cell.pointer, cell.scope, semantics, ty=UINT[ty.bits])

    return _at(cx, call, ty, load)


def _store(cx: Context, call: Call) -> None:
    value = cx.node(call.args[1])

    def store(cell: _Cell) -> None:
        semantics = _semantics(cx, _ordering(call) and MemorySemantics.Release)
        cx.b.effect(Op.AtomicStore, cell.pointer, cell.scope, semantics, _bits(cx, value))

    _at(cx, call, value.type, store)


def _swap_if(cx: Context, cell: _Cell, call: Call, expected: Node, new: Node) -> Node:
    success, failure = _ordering(call), _ordering(call, "failure") and MemorySemantics.Acquire
    if failure and success != failure:  # SPIR-V lets no failure order more than a success.
        success = MemorySemantics.AcquireRelease
    orders = _semantics(cx, success), _semantics(cx, failure)
    operands = cell.pointer, cell.scope, *orders, _bits(cx, new), expected
    found = cx.b.effect(Op.AtomicCompareExchange, *operands, ty=expected.type)
    return succeed_in_helpers(cx, found, expected)


def _compare_exchange(cx: Context, call: Call) -> Node:
    """Gives the old value, and also writes it back through `expected`."""
    slot, new = cx.pointer(call.args[1]), cx.node(call.args[2])
    expected = _bits(cx, cx.memory.load(slot, new.type, new.type.size))
    old = _at(cx, call, new.type, lambda cell: _swap_if(cx, cell, call, expected, new))
    cx.memory.store(slot, old, new.type.size)
    return cx.b.compare(Op.IEqual, _bits(cx, old), expected) if call.type.bits == 1 else old


def _update(kind: str, cx: Context, call: Call) -> Node:
    b, value = cx.b, cx.node(call.args[1])
    ty, word = value.type, UINT[value.type.bits]

    def directly(cell: _Cell) -> Node:
        op, semantics = _INTEGER[kind], _semantics(cx, _ordering(call))
        return b.effect(op, cell.pointer, cell.scope, semantics, _bits(cx, value), ty=word)

    def by_retrying(cell: _Cell) -> Node:
        guess = b.var(b.effect(Op.AtomicLoad, cell.pointer, cell.scope, b.u32(0), ty=word))
        with b.loop():
            expected = b.get(guess)
            new = _FLOAT[kind](b, b.bitcast(expected, ty), value)
            found = _swap_if(cx, cell, call, expected, new)
            b.set(guess, found)
            b.break_if(b.compare(Op.IEqual, found, expected))
        return found

    return _at(cx, call, ty, by_retrying if ty.is_float and kind in _FLOAT else directly)


_OPERATIONS: Final[dict[str, Handler]] = {
    "load": _load,
    "store": _store,
    "cmpxchg": _compare_exchange,
    **{kind: partial(_update, kind) for kind in (*_INTEGER, *_FLOAT)},
}

HANDLERS: Final[dict[str, Handler]] = {
    f"air.atomic.{space}.{name}": handler
    for space in ("global", "local")
    for name, handler in _OPERATIONS.items()
}
