"""Reads, writes, atomics and queries: what needs no filtering."""

from __future__ import annotations

from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.intrinsics.textures import SIZES, TextureOp
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import VOID, Kind
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.textures.calls import TextureCall
from metal2vulkan.lower.textures.resources import SamplerUse, TextureUse
from metal2vulkan.lower.values import Data, build, held_as
from metal2vulkan.lower.widths import narrow, widen
from metal2vulkan.reflect import SamplerState
from metal2vulkan.spirv.names import Capability, Glsl, ImageOperands, Op, Scope, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import F32, U32, Node, Ty, vec

_ATOMICS: Final = {  # Unsigned, then signed.
    TextureOp.AtomicLoad: (Op.AtomicLoad, Op.AtomicLoad),
    TextureOp.AtomicStore: (Op.AtomicStore, Op.AtomicStore),
    TextureOp.AtomicExchange: (Op.AtomicExchange, Op.AtomicExchange),
    TextureOp.AtomicAdd: (Op.AtomicIAdd, Op.AtomicIAdd),
    TextureOp.AtomicSub: (Op.AtomicISub, Op.AtomicISub),
    TextureOp.AtomicAnd: (Op.AtomicAnd, Op.AtomicAnd),
    TextureOp.AtomicOr: (Op.AtomicOr, Op.AtomicOr),
    TextureOp.AtomicXor: (Op.AtomicXor, Op.AtomicXor),
    TextureOp.AtomicMin: (Op.AtomicUMin, Op.AtomicSMin),
    TextureOp.AtomicMax: (Op.AtomicUMax, Op.AtomicSMax),
    TextureOp.AtomicCompareExchange: (Op.AtomicCompareExchange, Op.AtomicCompareExchange),
}
_FACES: Final = ("1 -t -s", "-1 -t s", "s 1 t", "s -1 -t", "s -t 1", "-s -t -1")
"""The direction to the point (s, t) of each face of a cube."""


def texel_result(cx: Context, call: TextureCall, texel: Node | None) -> Data:
    """The call's result. From AIR 2.2 on, a texel comes with its residency. That is given as zero,
    since `Resources` refuses a shader that reads it."""
    assert texel is not None
    if call.instr.type.kind is not Kind.Struct:
        return texel
    return [texel, *(build(member, cx.module.zero) for member in call.instr.type.members[1:])]


def fit_texel(b: Builder, call: TextureCall, texel: Node) -> Node:
    """Vulkan's four wide lanes, as the call wants them."""
    ty = held_as(call.texel_type)
    return narrow(b, b.lane(texel, 0) if ty.lanes == 1 else texel, ty.scalar)


def image(b: Builder, use: TextureUse, level: Node | None = None) -> Node:
    return use.texture.descriptors.load(_element(b, use, level))


def _element(b: Builder, use: TextureUse, level: Node | None) -> Node:
    first = b.mul(use.element, use.texture.level_views)
    return first if level is None or use.texture.level_views == 1 else b.add(first, level)


def combined(b: Builder, use: TextureUse, sampler: SamplerUse) -> Node:
    """An `OpSampledImage`. SPIR-V wants it made in the block that uses it."""
    images = use.texture.descriptors
    ty = b.module.type(Op.TypeSampledImage, images.type)
    both = b.op(Op.SampledImage, ty, image(b, use), sampler.descriptors.load(sampler.element))
    return sampler.descriptors.mark(images.mark(both, use.element), sampler.element)


def ask(b: Builder, op: int, ty: Ty, *operands: Node) -> Node:
    """An image query."""
    answer = b.op(op, ty, *operands)
    b.module.require(Capability.ImageQuery, answer)
    return answer


def size(b: Builder, use: TextureUse, level: Node) -> list[Node]:
    """The extent on each axis, then the number of layers."""
    shape = use.texture.shape
    ty = vec(U32, shape.axes + shape.arrayed)
    if shape.has_levels and not use.texture.is_storage:
        return b.lanes(ask(b, Op.ImageQuerySizeLod, ty, image(b, use), level))
    lanes = b.lanes(ask(b, Op.ImageQuerySize, ty, image(b, use)))
    if level is not b.u32(0):
        for axis in range(shape.axes):
            halved = b.binary(Op.ShiftRightLogical, lanes[axis], level)
            lanes[axis] = b.ext(Glsl.UMax, U32, halved, b.u32(1))
    return lanes


def _level(cx: Context, call: TextureCall) -> Node:
    return cx.b.resize(cx.node(call.level), U32) if call.level else cx.b.u32(0)


def _position(cx: Context, call: TextureCall) -> Node:
    """The texel's coordinates, then its layer. Six layers make a cube."""
    b = cx.b
    assert call.coordinate is not None
    position = b.resize(cx.node(call.coordinate), U32)
    if call.offset is not None:
        position = b.add(position, b.resize(cx.node(call.offset), U32, signed=True))
    layer = call.layer and b.resize(cx.node(call.layer), U32)
    if call.face is not None:
        face = b.resize(cx.node(call.face), U32)
        layer = b.add(b.mul(layer, 6), face) if layer else face
    return b.vector([*b.lanes(position), layer]) if layer else position


def _read_cube(cx: Context, call: TextureCall, use: TextureUse) -> Node:
    """Reads a cube's texel by sampling its centre, since Vulkan cannot fetch from a cube."""
    b = cx.b
    assert call.coordinate is not None and call.face is not None

    def real(value: Node) -> Node:
        return b.op(Op.ConvertUToF, F32, b.resize(value, U32))

    level, face = _level(cx, call), b.resize(cx.node(call.face), U32)
    width = real(size(b, use, level)[0])
    terms: dict[str, Node] = {"1": b.const(F32, 1), "-1": b.const(F32, -1)}
    for name, lane in zip("st", b.lanes(cx.node(call.coordinate)), strict=True):
        centre = real(b.add(b.mul(b.resize(lane, U32), 2), 1))
        terms[name] = b.binary(Op.FSub, b.binary(Op.FDiv, centre, width), 1)
        terms[f"-{name}"] = b.op(Op.FNegate, F32, terms[name])
    direction, *others = (b.vector([terms[term] for term in row.split()]) for row in _FACES)
    for number, other in enumerate(others, 1):
        direction = b.select(b.compare(Op.IEqual, face, number), other, direction)
    if call.layer is not None:
        direction = b.vector([*b.lanes(direction), real(cx.node(call.layer))])
    both = combined(b, use, cx.handles.static_sampler(SamplerState()))
    ty = vec(use.texture.component, 4)
    return b.op(Op.ImageSampleExplicitLod, ty, both, direction, ImageOperands.Lod, real(level))


def read(cx: Context, instr: Call) -> Data:
    b, call = cx.b, cx.handles.calls[instr]

    def from_texture(use: TextureUse) -> Node:
        shape, ty = call.shape, vec(use.texture.component, 4)
        position, level = _position(cx, call), _level(cx, call)
        if use.texture.is_storage:
            texel = b.op(Op.ImageRead, ty, image(b, use, level), position)
        elif shape.is_cube:
            texel = _read_cube(cx, call, use)
        else:
            kind = ImageOperands.Sample if shape.multisampled else ImageOperands.Lod
            operands: tuple[Node | int, ...] = (kind, level) if call.level else ()
            texel = b.op(Op.ImageFetch, ty, image(b, use), position, *operands)
        return fit_texel(b, call, texel)

    texel = cx.handles.with_texture(call, held_as(call.texel_type), from_texture)
    return texel_result(cx, call, texel)


def write(cx: Context, instr: Call) -> None:
    b, call = cx.b, cx.handles.calls[instr]

    def to_texture(use: TextureUse) -> None:
        assert call.texel is not None
        texel = widen(b, cx.node(call.texel), use.texture.component)
        b.effect(Op.ImageWrite, image(b, use, _level(cx, call)), _position(cx, call), texel)

    cx.handles.with_texture(call, None, to_texture)


def atomic(cx: Context, instr: Call) -> Node | None:
    """An atomic operation. The texel has one channel, so only an operand's first lane counts."""
    b, call = cx.b, cx.handles.calls[instr]
    operands = [b.lane(cx.node(call.texel), 0)] if call.texel else []
    expected = cx.pointer(call.expected) if call.expected else None
    if expected is not None:
        operands.append(cx.memory.load(expected, operands[0].type, operands[0].type.size))

    def on_texture(use: TextureUse) -> Node | None:
        texture, element = use.texture, _element(b, use, None)
        op = _ATOMICS[call.operation][call.component_type is not U32]
        ty = b.module.pointer(StorageClass.Image, texture.component)
        variable = texture.descriptors.pointer(element)
        texel = b.op(Op.ImageTexelPointer, ty, variable, _position(cx, call), b.u32(0))
        head = [texture.descriptors.mark(texel, element), b.u32(Scope.Device), b.u32(0)]
        head += [b.u32(0)] * (op == Op.AtomicCompareExchange)
        values = [widen(b, operand, texture.component) for operand in operands]
        if op == Op.AtomicStore:
            b.effect(op, *head, *values)
            return None
        return b.bitcast(b.effect(op, *head, *values, ty=texture.component), U32)

    old = cx.handles.with_texture(call, None if instr.type is VOID else U32, on_texture)
    if old is None:
        return None
    ty = held_as(call.texel_type)
    texel = narrow(b, b.vector([old, b.u32(0), b.u32(0), b.u32(1)][: ty.lanes]), ty.scalar)
    if expected is None:
        return texel
    cx.memory.store(expected, texel, ty.size)
    return b.compare(Op.IEqual, b.lane(texel, 0), operands[1])


def query(cx: Context, instr: Call) -> Node:
    b, call = cx.b, cx.handles.calls[instr]
    operation = call.operation

    def of_texture(use: TextureUse) -> Node:
        if operation is TextureOp.Samples:
            return ask(b, Op.ImageQuerySamples, U32, image(b, use))
        if operation is TextureOp.MipLevels:
            if use.texture.is_storage:
                detail = "a Vulkan storage image is a single level"
                raise UnsupportedError("number of mip levels of a writable texture", detail)
            return ask(b, Op.ImageQueryLevels, U32, image(b, use))
        lanes = size(b, use, _level(cx, call))
        if operation is TextureOp.ArraySize:
            return lanes[-1]
        return lanes[0 if operation is TextureOp.IsNull else SIZES.index(operation)]

    number = cx.handles.with_texture(call, U32, of_texture)
    assert number is not None
    if operation is not TextureOp.IsNull:
        return b.resize(number, held_as(instr.type))
    # The size of a null descriptor is zero, and so is the selector of no root.
    selector = cx.memory.selector(cx.pointer(call.texture))
    return b.binary(Op.LogicalOr, *(b.compare(Op.IEqual, n, 0) for n in (number, selector)))


def fence(cx: Context, instr: Call) -> None:
    """Makes a thread's writes visible to its own reads, which in Vulkan they always are."""
