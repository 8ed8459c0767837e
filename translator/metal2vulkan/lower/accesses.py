"""`getelementptr`, and loads and stores of any type."""

from __future__ import annotations

from math import gcd
from typing import TYPE_CHECKING

from metal2vulkan.analysis.pointers.contents import handles_in
from metal2vulkan.analysis.pointers.facts import Span
from metal2vulkan.analysis.pointers.roots import HANDLE_BYTES, RootKind
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import GetElementPtr, Load
from metal2vulkan.ir.types import CONSTANT, Kind, Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.bitcasts import from_words, to_words
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.memory.objects import stored_pieces
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide, moved
from metal2vulkan.lower.values import Data, Lowered, leaves, member_types, native
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.bits import repack
from metal2vulkan.spv.nodes import U32, U64, UINT, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def element_pointer(cx: Context, instr: GetElementPtr) -> LoweredPointer:
    pointer = cx.pointer(instr.args[0])
    if instr.offset:
        pointer = moved(pointer, instr.offset)
    for position, scale in enumerate(instr.scales, 1):
        index = instr.args[position]
        if index.type.bits in UINT:
            node = cx.node(index)
        elif index.type.wide:
            node = repack(cx.b, leaves(cx.data(index))[:2], U64)[0]
        else:
            node = as_number(cx.b, cx.node(index), index.type.bits, True)
        pointer = cx.memory.advance(pointer, node, scale)
    return pointer


def _has_members(type: Type) -> bool:
    """Whether a value is accessed member by member. One of an odd width, such as `i24` or
    `<8 x i1>`, is accessed as its bytes instead."""
    if type.kind is Kind.Vector:
        return type.element.bits in UINT
    return type.kind in (Kind.Array, Kind.Struct)


def _check_matrix(pointer: LoweredPointer, type: Type) -> None:
    """Refuses a matrix in a buffer: only a lane's two cells are kept, and the host would see 64."""
    if type.is_matrix and any(r.kind in (RootKind.Buffer, RootKind.Address) for r in pointer.roots):
        raise UnsupportedError("simdgroup matrix in a buffer", type.name)


def _pieces(type: Type) -> list[tuple[int, int]]:
    """The offset and size of each access that makes up one of an odd width."""
    sizes = stored_pieces((type.bits + 7) // 8)
    return [(sum(sizes[:n]), size) for n, size in enumerate(sizes)]


def load(cx: Context, pointer: LoweredPointer, type: Type, align: int) -> Data:
    ty = native(type)
    if ty and type.scalar.bits in UINT:
        if type.wide:
            _check_matrix(pointer, type)
        return cx.memory.load(pointer, ty, align)
    if _has_members(type):
        places = (type.member(n) for n in range(len(member_types(type))))
        return [load(cx, moved(pointer, at), member, gcd(align, at)) for member, at in places]
    b = cx.b
    words: list[Node] = []
    for at, size in _pieces(type):
        piece = cx.memory.load(moved(pointer, at), UINT[8 * size], gcd(align, at))
        if at % 4:
            high = b.binary(Op.ShiftLeftLogical, b.resize(piece, U32), 16)
            words[-1] = b.binary(Op.BitwiseOr, words[-1], high)
        else:
            words += repack(b, [piece], U32) if size == 8 else [b.resize(piece, U32)]
    return from_words(b, words, type)


def store(cx: Context, pointer: LoweredPointer, value: Data, type: Type, align: int) -> None:
    b = cx.b
    if isinstance(value, Node) and type.scalar.bits in UINT:
        if type.wide:
            _check_matrix(pointer, type)
        cx.memory.store(pointer, value, align)
    elif isinstance(value, list) and _has_members(type):
        for n, part in enumerate(value):
            member, at = type.member(n)
            store(cx, moved(pointer, at), part, member, gcd(align, at))
    else:
        words = to_words(b, value, type)
        for at, size in _pieces(type):
            if size == 8:
                piece = repack(b, words, U64)[0]
            else:
                piece = b.resize(b.shift_right(words[at // 4], at % 4 * 8), UINT[8 * size])
            cx.memory.store(moved(pointer, at), piece, gcd(align, at))


def _source(cx: Context, value: Value) -> LoweredPointer:
    """The pointer of a load. As an address it has lost its roots, so what they show is added."""
    p = cx.pointer(value)
    if not is_wide(p.roots):
        return p
    roots = cx.program.pointers.roots_of(value)
    is_constant = value.type.space == CONSTANT and not cx.options.in_place
    is_fixed = is_constant or not any(map(cx.memory.buffers.may_change, roots))
    return LoweredPointer(p.roots, p.selector, p.index, p.scale, p.offset, is_fixed)


def _load_pointers(cx: Context, source: Value, offset: int, type: Type, align: int) -> Data:
    """Loads a value that holds pointers, `offset` bytes past `source`. A texture or a sampler in an
    argument buffer is not read from memory: its place there says which descriptor it is."""
    pointer = moved(_source(cx, source), offset)
    if type.is_pointer:
        return cx.memory.handle_at(pointer, source, offset) or load(cx, pointer, type, align)
    if type.kind not in (Kind.Struct, Kind.Array):
        return _with_handles(cx, source, offset, type, load(cx, pointer, type, align))
    if not type.holds_pointer and not cx.program.pointers.cast_handles:
        return load(cx, pointer, type, align)
    places = (type.member(n) for n in range(len(member_types(type))))
    return [_load_pointers(cx, source, offset + at, m, gcd(align, at)) for m, at in places]


def _with_handles(cx: Context, source: Value, offset: int, type: Type, value: Data) -> Data:
    """`value`, which was loaded `offset` bytes past `source`, with the module's own bits in place
    of each texture or sampler that the shader goes on to use."""
    b, facts, size = cx.b, cx.program.pointers, type.bits // 8
    fact = facts.of(source)
    start, words = fact.offset + offset, None
    for at in range(-(start % HANDLE_BYTES), size, HANDLE_BYTES):
        slot = Span(fact.stride, start + at, HANDLE_BYTES)
        handles = [handle for root in fact.roots for handle in handles_in(root, slot)[0]]
        if not handles or (not type.holds_pointer and facts.cast_handles.isdisjoint(handles)):
            continue
        if (start | size) % 4 or fact.stride % HANDLE_BYTES:
            raise UnsupportedError("copy of a texture or sampler's bytes", "it is not in words")
        bits = cx.memory.handle_at(moved(_source(cx, source), offset + at), source, offset + at)
        assert bits is not None
        words = words or to_words(b, value, type)
        for n, word in enumerate(repack(b, [bits], U32), at // 4):
            if 0 <= n < len(words):
                words[n] = word
    return from_words(b, words, type) if words else value


def load_instruction(cx: Context, instr: Load) -> Lowered:
    facts = cx.program.pointers
    if not instr.type.holds_pointer and not (facts.cast_handles and instr in facts.facts):
        return load(cx, _source(cx, instr.args[0]), instr.type, instr.align)
    value = _load_pointers(cx, instr.args[0], 0, instr.type, instr.align)
    if instr.type.is_pointer and isinstance(value, Node):
        return cx.memory.decode(value, instr)
    return value
