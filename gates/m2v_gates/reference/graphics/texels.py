"""Textures in memory, and the operations on single texels.

A texture's handle points to a `TextureHeader`. Its texels are a buffer of 32-bit channels, so they
get the same checks for races as any other.
"""

from __future__ import annotations

import math
from typing import Any, Final

from m2v_gates.reference.graphics.forms import (
    F,
    OperandParser,
    offset_along,
    texture_rule,
    unsigned_operand,
    use_form,
)
from m2v_gates.reference.graphics.quads import is_helper
from m2v_gates.reference.intrinsics import atomics
from m2v_gates.reference.intrinsics.rules import INTS, REALS, rule
from m2v_gates.reference.intrinsics.simd import OPERATIONS
from m2v_gates.reference.runtime.floats import (
    F16,
    F32,
    finite,
    operand,
    outcome,
    rounded,
    unspecified,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.memory import (
    FORMAT_SHIFT,
    OBJECT_SHIFT,
    SPACE,
    Space,
    move,
    read,
    store_bits,
)
from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, inline, native
from m2v_gates.reference.runtime.state import U32, Event, RunFault, S, halt, shift_right, undefined

_SFLOAT, _UNORM, _SNORM, UINT, _SINT = range(5)
_QUERIES: Final = ("width", "height", "depth", "array_size", "num_mip_levels", "num_samples")


class TextureHeader(NativeStruct):
    texels: int
    width: int
    height: int
    depth: int
    layers: int
    levels: int
    samples: int
    channels: int
    numeric: int
    """Its place in `scene.NUMERICS`."""
    bits: int


T: Final = TextureHeader()
"""The texture of the call being made."""
TEXEL: Final = NativeArray[float]("f8", 4)
"""The texel last fetched. A double holds every integer channel."""
_ADDRESS: Final = T.address_of("texels")
_BYTES: Final = 8 * len(TextureHeader.__annotations__)


@inline
def is_absent(handle: int) -> bool:
    number = shift_right(handle, OBJECT_SHIFT)
    return handle == 0 or (number < S.objects and SPACE[number] == Space.Absent)


@native
def begin(form: int) -> bool:
    """Loads the call's form and texture. False if that is null, or a disabled argument."""
    use_form(form)
    if is_absent(INTS[0]):
        return False
    move(_ADDRESS, read(INTS[0], _BYTES, 8), _BYTES)
    return True


@inline
def size_along(axis: int, level: int) -> int:
    return max((T.width if axis == 0 else T.height if axis == 1 else T.depth) >> level, 1)


@native
def texel_at(level: int, layer: int, x: int, y: int, z: int, sample: int) -> int:
    """The pointer to a texel, or 0 if the texture has none there."""
    if level >= T.levels or layer >= T.layers or sample >= T.samples:
        return 0
    width = size_along(0, level)
    height = size_along(1, level)
    depth = size_along(2, level)
    if not (0 <= x < width and 0 <= y < height and 0 <= z < depth):
        return 0
    index = ((layer * depth + z) * height + y) * width + x
    for lower in range(level):
        index += T.layers * size_along(0, lower) * size_along(1, lower) * size_along(2, lower)
    return T.texels + (index * T.samples + sample) * T.channels * 4


@native
def leave_open() -> None:
    """Makes `TEXEL` a result on which Metal is silent."""
    for channel in range(4):
        TEXEL[channel] = unspecified(channel + 0.5)


@inline
def complete() -> None:
    """Fills in the channels that the format lacks."""
    for channel in range(T.channels, 4):
        TEXEL[channel] = channel == 3


@native
def fetch(pointer: int) -> None:
    if not pointer:
        leave_open()
        return
    address = read(pointer, 4 * T.channels, 4)
    for channel in range(T.channels):
        bits = U32[address + 4 * channel]
        if T.numeric >= UINT:
            TEXEL[channel] = bits if T.numeric == UINT else bits << 32 >> 32
        else:
            x = operand(bits, F32)
            TEXEL[channel] = x if T.numeric == _SFLOAT else within_ulps(x, 1.0, F32)
    complete()


@inline
def _to_half(x: float) -> float:
    """A texture unit may round either way."""
    return x if rounded(x, F16) == x else rounded(within_ulps(x, 0.5, F16), F16)


@native
def give_texel(fmt: int) -> None:
    """Makes `TEXEL` the call's result, with a status that says it is resident."""
    for lane in range(F.results):
        x = TEXEL[lane]
        REALS[lane] = _to_half(x) if fmt == F16 else x
        INTS[lane] = int(x) if abs(x) < 1e12 else -1
    INTS[F.results] = 0


@inline
def _along(axis: int) -> int:
    if axis >= F.axes:
        return 0
    return unsigned_operand(F.coordinate + axis) + offset_along(axis) << 32 >> 32


@native
def _named_texel() -> int:
    face = unsigned_operand(F.face)
    layer = unsigned_operand(F.layer) * (6 if F.cube else 1) + face
    level = unsigned_operand(F.level)
    pointer = texel_at(level, layer, _along(0), _along(1), _along(2), unsigned_operand(F.sample))
    return pointer if face < 6 else 0


@native
def _target(form: int) -> int:
    """The texel that a call changes. Metal does not say what happens if there is none."""
    pointer = _named_texel() if begin(form) else 0
    if not pointer and not is_helper():
        halt(RunFault.OutOfBounds, 0 if is_absent(INTS[0]) else INTS[0] >> OBJECT_SHIFT, 0)
    return pointer


def _read_operands(operands: OperandParser) -> None:
    match = operands.match
    newer = operands.next_is("ptr")
    operands.take(None, "ptr", when=newer)
    operands.take(None, "int", when=match["kind"] == "depth")
    operands.texel()
    if newer and operands.next_is("int", operands.axes) and len(operands.left) == 3:
        operands.take("offset", "int", operands.axes)
    operands.take("sample" if match["ms"] else "level", "int", when="buffer" not in match["shape"])


@texture_rule("read", _read_operands)
@native
def read_texel(form: int, fmt: int) -> None:
    fetch(_named_texel() if begin(form) else 0)
    give_texel(fmt)


def _write_operands(operands: OperandParser) -> None:
    operands.texel()
    operands.take("value", "float" if operands.next_is("float", 4) else "int", 4)
    operands.take("level", "int", when="buffer" not in operands.match["shape"])


@inline
def _stored_float(x: float) -> float:
    if T.numeric == _SFLOAT:
        return x if T.bits == 32 else _to_half(x)
    scale = float((1 << T.bits - (T.numeric == _SNORM)) - 1)
    steps = min(max(x, -1.0 if T.numeric == _SNORM else 0.0), 1.0) * scale if x == x else 0.0
    nearest = math.floor(steps + 0.5)
    return (nearest if nearest == steps else within(nearest, 0.5)) / scale


@inline
def _stored_integer(x: int) -> int:
    """Metal clamps what does not fit, and Vulkan promises nothing."""
    spare = 64 - T.bits
    fitted = shift_right(x << spare, spare) if T.numeric == UINT else x << spare >> spare
    if fitted == x:
        return x
    leave_open()
    return int(TEXEL[0]) if finite(TEXEL[0]) else -1


@texture_rule("write", _write_operands)
@native
def write_texel(form: int) -> None:
    pointer = _target(form)
    for channel in range(T.channels if pointer else 0):
        if T.numeric >= UINT:
            store_bits(pointer + 4 * channel, 4, _stored_integer(INTS[F.value + channel]), 0)
        else:
            bits = outcome(_stored_float(REALS[F.value + channel]), F32, False)
            store_bits(pointer + 4 * channel, 4, bits, F32 << FORMAT_SHIFT)


_LOAD, _STORE, _EXCHANGE, _COMPARE, _UPDATE = range(5)
_ATOMICS: Final = ("load", "store", "exchange", "compare_exchange_weak")


def _atomic_operands(operands: OperandParser) -> dict[str, Any]:
    name = operands.match["name"]
    operands.texel()
    operands.take("expected", "ptr", when=name.startswith("compare"))
    if name != "load" and operands.left[0].bits != 32:
        raise ValueError("only 32-bit texels are atomic here")
    operands.take("value", "int", 4, when=name != "load")
    if name in _ATOMICS:
        return {"action": _ATOMICS.index(name), "operation": 0, "side": 0}
    name = name.removeprefix("fetch_")
    operation = OPERATIONS.index("sum" if name in ("add", "sub") else name)
    return {"action": _UPDATE, "operation": operation, "side": -1 if name == "sub" else 1}


@texture_rule(r"atomic_(?P<name>\w+)_explicit", _atomic_operands)
@native
def atomic_texel(form: int, action: int, operation: int, side: int, signed: bool) -> None:
    pointer = _target(form)
    value = INTS[F.value]
    old = 0
    if not pointer:
        old = undefined(Event.Range)
    elif action == _LOAD:
        old = atomics.load(pointer, 4)
    elif action == _STORE:
        atomics.store(pointer, value, 4, 0)
    elif action == _EXCHANGE:
        old = atomics.swap(pointer, value, 4, 0)
    elif action == _COMPARE:
        wanted = U32[read(INTS[F.expected], 4, 4)]
        old = atomics.compare_and_swap(pointer, INTS[F.expected], value, 4, 0) == wanted
    else:
        old = atomics.update(pointer, value, operation, side, 4, signed)
    for lane in range(4):
        INTS[lane] = undefined(0) if lane else old


def _query_operands(operands: OperandParser) -> dict[str, Any]:
    operands.take("level", "int", when=operands.left)
    return {"question": _QUERIES.index(operands.match["name"])}


@texture_rule(f"get_(?P<name>{'|'.join(_QUERIES)})", _query_operands)
@native
def query(form: int, question: int) -> None:
    if not begin(form) or unsigned_operand(F.level) >= T.levels:
        INTS[0] = undefined(Event.Range)
    elif question < 3:
        INTS[0] = size_along(question, unsigned_operand(F.level))
    elif question == 3:
        INTS[0] = T.layers // 6 if F.cube else T.layers
    else:
        INTS[0] = T.levels if question == 4 else T.samples


rule(r"air\.is_null_(?:texture|depth)_\w+")(is_absent)
rule(r"air\.fence_(?:texture|depth)_\w+")(atomics.fence)


@rule(r"air\.get_null_(?:texture|depth)_\w+|air\.get_read_sampler")
@inline
def null_handle() -> int:
    return 0
