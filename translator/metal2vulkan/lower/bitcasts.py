"""Reinterprets bits: between any two types of one size, and between pointers and integers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import Bitcast, IntToPtr, PtrToInt
from metal2vulkan.ir.types import Kind, Type
from metal2vulkan.lower.integers import as_number, cut
from metal2vulkan.lower.values import Data, Lowered, held_as, native
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.bits import repack
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import ABSENT, BOOL, U32, U64, UINT, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def lanes_of(b: Builder, value: Data, type: Type) -> list[Data]:
    """The lanes of a vector; a scalar is its own one lane."""
    if type.kind is not Kind.Vector:
        return [value]
    if isinstance(value, list):
        return value
    return [
        *b.lanes(value),
        *[Node(ABSENT, value.type.scalar, [])] * (type.count - value.type.lanes),
    ]


def from_lanes(b: Builder, lanes: list[Data], type: Type) -> Data:
    if type.kind is not Kind.Vector:
        return lanes[0]
    ty = native(type)
    return b.vector([lane for lane in lanes[: ty.lanes] if isinstance(lane, Node)]) if ty else lanes


def to_words(b: Builder, value: Data, type: Type) -> list[Node]:
    """The bits of a scalar or vector, in u32 words. The last is filled with zeros."""
    width = type.scalar.bits
    lanes = lanes_of(b, value, type)
    if width in UINT:
        nodes = [lane for lane in lanes if isinstance(lane, Node)]
        padding = -len(nodes) % max(32 // width, 1)
        return repack(b, nodes + [b.bits(nodes[0].type, 0)] * padding, U32)
    words: list[Node] = [b.u32(0)] * -(-type.bits // 32)
    for n, lane in enumerate(lanes):
        if isinstance(lane, Node):
            number = as_number(b, lane, width, False, U64 if width > 32 else U32)
            lane = [*repack(b, [number], U32)]
        for k, limb in enumerate(lane):
            assert isinstance(limb, Node)
            at, shift = divmod(n * width + 32 * k, 32)
            low = b.binary(Op.ShiftLeftLogical, limb, shift) if shift else limb
            words[at] = b.binary(Op.BitwiseOr, words[at], low) if n else low
            if shift and at + 1 < len(words):
                high = b.shift_right(limb, 32 - shift)
                words[at + 1] = b.binary(Op.BitwiseOr, words[at + 1], high)
    return words


def from_words(b: Builder, words: list[Node], type: Type) -> Data:
    """The inverse of `to_words`."""
    scalar = type.scalar
    if scalar.bits in UINT:
        return from_lanes(b, [*repack(b, words, held_as(scalar))[: type.count]], type)
    lanes: list[Data] = []
    for n in range(type.count):
        limbs = [
            _field(b, words, n * scalar.bits + start, min(scalar.bits - start, 32))
            for start in range(0, scalar.bits, 32)
        ]
        ty = native(scalar)
        if ty is BOOL:
            lanes.append(b.compare(Op.INotEqual, limbs[0], 0))
        elif ty is None:
            lanes.append([*limbs])
        else:
            lanes.append(repack(b, limbs, U64)[0] if ty is U64 else b.resize(limbs[0], ty))
    return from_lanes(b, lanes, type)


def _field(b: Builder, words: list[Node], start: int, width: int) -> Node:
    """`width` bits of `words`, at most 32, from bit `start` on."""
    at, shift = divmod(start, 32)
    bits = b.shift_right(words[at], shift)
    if shift + width > 32:
        high = b.binary(Op.ShiftLeftLogical, words[at + 1], 32 - shift)
        bits = b.binary(Op.BitwiseOr, bits, high)
    return cut(b, bits, width, U32)


def bitcast(cx: Context, instr: Bitcast) -> Data:
    source, target = instr.args[0].type, instr.type
    value = cx.data(instr.args[0])
    ty = native(target)
    whole = source.scalar.bits in UINT and target.scalar.bits in UINT
    if isinstance(value, Node) and ty and whole and source.is_matrix == target.is_matrix:
        return cx.b.bitcast(value, ty)
    return from_words(cx.b, to_words(cx.b, value, source), target)


def to_integer(cx: Context, instr: PtrToInt) -> Node:
    bits = cx.data(instr.args[0])
    if instr.type.wide or not isinstance(bits, Node):
        raise UnsupportedError("unsupported conversion of a pointer", instr.type.name)
    return cut(cx.b, bits, instr.type.scalar.bits, held_as(instr.type).scalar)


def to_pointer(cx: Context, instr: IntToPtr) -> Lowered:
    source = instr.args[0]
    if source.type.wide:
        raise UnsupportedError("unsupported conversion to a pointer", source.type.name)
    bits = as_number(cx.b, cx.node(source), source.type.scalar.bits, False, UINT[64])
    return cx.memory.decode(bits, instr) if instr.type.is_pointer else bits
