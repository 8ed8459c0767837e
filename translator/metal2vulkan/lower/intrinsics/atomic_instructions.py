"""LLVM's atomic instructions, on 8 to 64 bits.

All work on the value's bits. What SPIR-V has no instruction for, and anything on less than a word,
is a loop of compare-and-swap. On a thread's own memory they are plain accesses.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Final, TypeAlias

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import I1, Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.helper_threads import succeed_in_helpers
from metal2vulkan.lower.intrinsics import atomics
from metal2vulkan.lower.maths import formats, functions
from metal2vulkan.lower.memory.cells import shift_in_word
from metal2vulkan.lower.values import Data, Lowered, held_as
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import U32, UINT, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_Formula: TypeAlias = Callable[[Builder, Node, Node], Node]
"""The new value, from the old one and the operand."""


def _binary(op: int) -> _Formula:
    return lambda b, old, value: b.binary(op, old, value)


def _keeping(comparison: int) -> _Formula:
    return lambda b, old, value: b.select(b.compare(comparison, old, value), old, value)


def _increment(b: Builder, old: Node, limit: Node) -> Node:
    return b.select(b.compare(Op.ULessThan, old, limit), b.add(old, 1), 0)


def _decrement(b: Builder, old: Node, limit: Node) -> Node:
    less = b.add(old, -1)  # Zero wraps round to the greatest number, which is below no limit.
    return b.select(b.compare(Op.ULessThan, less, limit), less, limit)


def _subtract(b: Builder, old: Node, value: Node, saturates: bool) -> Node:
    fits = b.compare(Op.UGreaterThanEqual, old, value)
    return b.select(fits, b.binary(Op.ISub, old, value), 0 if saturates else old)


_INTEGER: Final[dict[str, tuple[_Formula, int | None]]] = {
    "xchg": (lambda b, old, value: value, Op.AtomicExchange),
    "add": (_binary(Op.IAdd), Op.AtomicIAdd),
    "sub": (_binary(Op.ISub), Op.AtomicISub),
    "and": (_binary(Op.BitwiseAnd), Op.AtomicAnd),
    "or": (_binary(Op.BitwiseOr), Op.AtomicOr),
    "xor": (_binary(Op.BitwiseXor), Op.AtomicXor),
    "nand": (lambda b, old, v: b.op(Op.Not, v.type, b.binary(Op.BitwiseAnd, old, v)), None),
    "min": (_keeping(Op.SLessThan), Op.AtomicSMin),
    "max": (_keeping(Op.SGreaterThan), Op.AtomicSMax),
    "umin": (_keeping(Op.ULessThan), Op.AtomicUMin),
    "umax": (_keeping(Op.UGreaterThan), Op.AtomicUMax),
    "uinc_wrap": (_increment, None),
    "udec_wrap": (_decrement, None),
    "usub_cond": (partial(_subtract, saturates=False), None),
    "usub_sat": (partial(_subtract, saturates=True), None),
}
"""Each operation's formula, and SPIR-V's instruction for it if there is one."""
_FLOAT: Final[dict[str, Callable[[Expr, Expr], Expr]]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmin": Expr.min,
    "fmax": Expr.max,
    "fminimum": functions.minimum.precise,
    "fmaximum": functions.maximum.precise,
}


def _word(type: Type) -> Ty:
    """The integer that has the bits of a value."""
    if type.bits not in UINT or type.scalar is I1:
        raise UnsupportedError("unsupported atomic operation", f"on {type}")
    return UINT[type.bits]


def _bits(cx: Context, value: Value) -> Node:
    word, data = _word(value.type), cx.data(value)
    assert isinstance(data, Node)
    return cx.b.bitcast(data, word)


def _result(cx: Context, call: Call, bits: Node) -> Lowered:
    if call.type.is_pointer:
        return cx.memory.decode(bits, call)
    return cx.b.bitcast(bits, held_as(call.type))


def _modify(
    cx: Context,
    call: Call,
    word: Ty,
    formula: Callable[[Node], Node] | None,
    directly: Callable[[atomics.AtomicCell], Node | None] | None,
) -> Node:
    """Replaces the `word` that the call points to by `formula` of it, and gives the old one. With
    no formula it only loads. `directly` does the same to a whole cell that threads share."""
    b, pointer = cx.b, cx.pointer(call.args[0])

    def on(root: Root) -> Node | None:
        if root.kind in (RootKind.Thread, RootKind.Table):
            cells = cx.memory.cells(root, word, word.size)
            old = cells.load(pointer, word, word.size)
            if formula:
                cells.store(pointer, formula(old), word.size)
            return old
        if word.size < U32.size:
            return in_word(atomics.shared_cell(cx, pointer, root, U32))
        cell = atomics.shared_cell(cx, pointer, root, word)
        if directly:
            return directly(cell) or b.bits(word, 0)
        assert formula
        return atomics.retry(cx, call, cell, word, formula)

    def in_word(cell: atomics.AtomicCell) -> Node:
        shift = shift_in_word(b, pointer)

        def part(whole: Node) -> Node:
            return b.resize(b.binary(Op.ShiftRightLogical, whole, shift), word)

        def changed(whole: Node) -> Node:
            assert formula
            old = part(whole)
            flipped = b.resize(b.binary(Op.BitwiseXor, old, formula(old)), U32)
            return b.binary(Op.BitwiseXor, whole, b.binary(Op.ShiftLeftLogical, flipped, shift))

        if formula:
            return part(atomics.retry(cx, call, cell, U32, changed))
        return part(atomics.load_cell(cx, call, U32, cell))

    return cx.memory.each_root(pointer, on) or b.bits(word, 0)


def _load(cx: Context, call: Call) -> Lowered:
    word = _word(call.type)
    return _result(
        cx, call, _modify(cx, call, word, None, partial(atomics.load_cell, cx, call, word))
    )


def _store(cx: Context, call: Call) -> None:
    value = _bits(cx, call.args[1])
    _modify(cx, call, value.type, lambda _: value, partial(atomics.store_cell, cx, call, value))


def _compare_exchange(cx: Context, call: Call) -> Data:
    """A weak one is a strong one here, and never fails without cause."""
    b, (expected, new) = cx.b, (_bits(cx, arg) for arg in call.args[1:3])

    def formula(old: Node) -> Node:
        return b.select(b.compare(Op.IEqual, old, expected), new, old)

    old = _modify(
        cx, call, new.type, formula, lambda cell: atomics.swap_if(cx, cell, call, expected, new)
    )
    if new.type.size < U32.size:
        old = succeed_in_helpers(cx, old, expected)
    return [old, b.compare(Op.IEqual, old, expected)]


def _integer(formula: _Formula, op: int | None, cx: Context, call: Call) -> Lowered:
    value = _bits(cx, call.args[1])
    directly = partial(atomics.update_cell, cx, call, op, value) if op else None
    old = _modify(cx, call, value.type, lambda old: formula(cx.b, old, value), directly)
    return _result(cx, call, old)


def _float(function: Callable[[Expr, Expr], Expr], cx: Context, call: Call) -> Lowered:
    """Halves and bfloats are computed as floats, which rounds their sums no differently."""
    b, word, scalar = cx.b, _word(call.type), call.type.scalar
    value = formats.widen(Expr(b, cx.node(call.args[1])), scalar)

    def formula(bits: Node) -> Node:
        old = formats.widen(Expr(b, b.bitcast(bits, held_as(call.type))), scalar)
        return b.bitcast(formats.narrow(function(old, value), scalar).node, word)

    return _result(cx, call, _modify(cx, call, word, formula, None))


_OPERATIONS: Final[dict[str, Handler]] = {
    "load": _load,
    "store": _store,
    "cmpxchg": _compare_exchange,
    **{name: partial(_integer, *entry) for name, entry in _INTEGER.items()},
    **{name: partial(_float, function) for name, function in _FLOAT.items()},
}

HANDLERS: Final = atomics.in_both_spaces("llvm", _OPERATIONS)
