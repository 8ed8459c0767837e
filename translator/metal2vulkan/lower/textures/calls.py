"""The names and operand lists of texture intrinsics.

A name is `air.<operation>_<texture|depth>_<shape>[_grad].<suffixes>`. Operands come and go between
AIR versions, so they are told apart by their types.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Final, NamedTuple

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.types import VOID, Kind, Type
from metal2vulkan.ir.values import Instr, Value
from metal2vulkan.spirv.names import Dim
from metal2vulkan.spv.nodes import F32, S32, U32, Ty


class Shape(NamedTuple):
    name: str
    """As the reflection spells it."""
    dim: int
    axes: int
    """Lanes of a texel's position, and of the size."""
    arrayed: bool = False
    multisampled: bool = False

    @property
    def is_cube(self) -> bool:
        return self.dim == Dim.Cube

    @property
    def has_levels(self) -> bool:
        return not self.multisampled and self.dim != Dim.Buffer

    @property
    def direction(self) -> int:
        """Lanes of a coordinate that is sampled."""
        return 3 if self.is_cube else self.axes


SHAPES: Final = {
    "1d": Shape("1d", Dim.D1, 1),
    "1d_array": Shape("1d_array", Dim.D1, 1, arrayed=True),
    "2d": Shape("2d", Dim.D2, 2),
    "2d_array": Shape("2d_array", Dim.D2, 2, arrayed=True),
    "2d_ms": Shape("2d_ms", Dim.D2, 2, multisampled=True),
    "2d_ms_array": Shape("2d_ms_array", Dim.D2, 2, arrayed=True, multisampled=True),
    "3d": Shape("3d", Dim.D3, 3),
    "cube": Shape("cube", Dim.Cube, 2),
    "cube_array": Shape("cube_array", Dim.Cube, 2, arrayed=True),
    "buffer_1d": Shape("buffer", Dim.Buffer, 1),
}
"""By AIR's spelling."""

_NAME: Final = re.compile(
    rf"air\.(\w+?)_(texture|depth)_({'|'.join(SHAPES)})(_grad)?(\..*)?", re.ASCII
)

SAMPLES: Final = ("sample", "sample_compare")
GATHERS: Final = ("gather", "gather_compare")
LOD_QUERIES: Final = ("calculate_clamped_lod", "calculate_unclamped_lod")
SIZES: Final = ("get_width", "get_height", "get_depth")
COMPARE_EXCHANGE: Final = "atomic_compare_exchange_weak_explicit"


@dataclass
class TextureCall:
    """One call, with its operands by name. Those that it lacks are None."""

    instr: Instr
    operation: str
    shape: Shape
    depth: bool
    texture: Value
    component_type: Ty | None = None
    """Of the texels that it moves, widened."""
    sampler: Value | None = None
    coordinate: Value | None = None
    face: Value | None = None
    layer: Value | None = None
    reference: Value | None = None
    gradients: tuple[Value, Value] | None = None
    has_offset: Value | None = None
    offset: Value | None = None
    explicit: Value | None = None
    level: Value | None = None
    """A mip level, a bias when not `explicit`, or the sample of a multisampled texture."""
    min_lod: Value | None = None
    component: Value | None = None
    expected: Value | None = None
    texel: Value | None = None

    @property
    def is_atomic(self) -> bool:
        return self.operation.startswith("atomic_")

    @property
    def texel_type(self) -> Type:
        """Of what it writes or gives."""
        result = self.instr.type
        if self.texel is not None:
            return self.texel.type
        return result.members[0] if result.kind is Kind.Struct and result.members else result


class _Operands:
    """Hands out a call's operands from the left."""

    def __init__(self, instr: Instr) -> None:
        self.instr = instr
        self.rest = list(instr.args)

    def refusal(self) -> UnsupportedError:
        operands = ", ".join(str(arg.type) for arg in self.instr.args)
        detail = f"{self.instr.type} ({operands})"
        return UnsupportedError(f"unsupported form of {self.instr.detail}", detail)

    def maybe(self, kind: Kind, lanes: int = 1, flag: bool = False) -> Value | None:
        if not self.rest:
            return None
        type = self.rest[0].type
        fits = type.scalar.kind is kind and type.count == lanes and (type.bits == 1) == flag
        return self.rest.pop(0) if fits else None

    def take(self, kind: Kind, lanes: int = 1, flag: bool = False) -> Value:
        operand = self.maybe(kind, lanes, flag)
        if operand is None:
            raise self.refusal()
        return operand

    def take_if(self, present: bool, kind: Kind) -> Value | None:
        return self.take(kind) if present else None


def decode(instr: Instr) -> TextureCall | None:
    """None if `instr` is no operation on a texture."""
    match = _NAME.fullmatch(instr.detail) if instr.op == "call" else None
    if match is None or match[1] == "get_null":
        return None
    operands = _Operands(instr)
    operation, shape = match[1], SHAPES[match[3]]
    call = TextureCall(instr, operation, shape, match[2] == "depth", operands.take(Kind.Pointer))
    if operation in (*SAMPLES, *GATHERS, *LOD_QUERIES):
        _sampling(call, operands, gradients=bool(match[4]))
    elif operation in ("read", "write") or call.is_atomic:
        _addressing(call, operands)
    elif operation in SIZES and shape.has_levels:
        call.level = operands.maybe(Kind.Int)
    if call.is_atomic:
        operands.maybe(Kind.Int)  # The memory order, which Metal allows to be relaxed only.
    if operation == COMPARE_EXCHANGE:
        operands.maybe(Kind.Int)
    operands.maybe(Kind.Int)  # The access, which the argument's metadata repeats.
    if operands.rest:
        raise operands.refusal()
    if call.coordinate is not None and operation not in LOD_QUERIES:
        texel = call.texel_type
        lanes = 1 if call.depth and operation not in GATHERS else 4
        numeric = texel.scalar.kind in (Kind.Int, Kind.Float) and 16 <= texel.scalar.bits <= 32
        if texel is VOID or not numeric or (texel.count != lanes and not call.is_atomic):
            raise operands.refusal()
        signed = ".s." in (match[5] or "")
        call.component_type = F32 if texel.scalar.kind is Kind.Float else S32 if signed else U32
    return call


def _sampling(call: TextureCall, operands: _Operands, gradients: bool) -> None:
    shape = call.shape
    if not shape.has_levels or (call.operation in GATHERS and shape.axes != 2):
        raise operands.refusal()
    call.sampler = operands.take(Kind.Pointer)
    if call.depth:
        operands.maybe(Kind.Int)
    call.coordinate = operands.take(Kind.Float, shape.direction)
    if call.operation in LOD_QUERIES:
        return
    call.layer = operands.take_if(shape.arrayed, Kind.Int)
    call.reference = operands.take_if(call.operation.endswith("compare"), Kind.Float)
    if gradients:
        along_x = operands.take(Kind.Float, shape.direction)
        call.gradients = along_x, operands.take(Kind.Float, shape.direction)
        call.min_lod = operands.maybe(Kind.Float)
    if not shape.is_cube:
        call.has_offset = operands.take(Kind.Int, flag=True)
        call.offset = operands.take(Kind.Int, shape.axes)
    if call.operation in GATHERS:
        call.component = operands.take_if(not call.depth, Kind.Int)
    elif not gradients:
        call.explicit = operands.take(Kind.Int, flag=True)
        call.level = operands.take(Kind.Float)
        call.min_lod = operands.maybe(Kind.Float)


def _addressing(call: TextureCall, operands: _Operands) -> None:
    shape, reads = call.shape, call.operation == "read"
    if reads:
        operands.maybe(Kind.Pointer)  # From `air.get_read_sampler`.
    if call.depth:
        operands.maybe(Kind.Int)
    call.coordinate = operands.take(Kind.Int, shape.axes)
    call.face = operands.take_if(shape.is_cube, Kind.Int)
    call.layer = operands.take_if(shape.arrayed, Kind.Int)
    if reads and shape.axes > 1:
        call.offset = operands.maybe(Kind.Int, shape.axes)
    if call.operation == COMPARE_EXCHANGE:
        call.expected = operands.take(Kind.Pointer)
    if not reads and not call.operation.startswith("atomic_load"):
        lanes = 1 if call.depth else 4
        call.texel = operands.maybe(Kind.Float, lanes) or operands.take(Kind.Int, lanes)
    if shape.dim != Dim.Buffer and not call.is_atomic:
        call.level = operands.take(Kind.Int)
