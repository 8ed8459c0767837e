"""Recognizes what integer instructions do to the addresses that they are given."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import Final

from metal2vulkan.ir import ops
from metal2vulkan.ir.ops import Instr, IntOp
from metal2vulkan.ir.types import I1
from metal2vulkan.ir.values import Value, bits_of, signed

BUFFER_ALIGNMENT: Final = 256
"""Without device addresses, a buffer counts as starting at a multiple of this. So the bits of an
address below it follow from the offset alone."""
_LOW_BITS: Final = 1 << 32


class Mask(Enum):
    """What `address & mask` keeps."""

    High = auto()
    """The address, rounded down: the mask is like `-16` or `-alignment`."""
    Low = auto()
    """A remainder: the mask is like `15` or `alignment - 1`."""
    Unknown = auto()


def mask_kind(mask: Value) -> Mask:
    if (bits := bits_of(mask)) is not None:
        return Mask.Low if bits < _LOW_BITS else Mask.High
    if isinstance(mask, ops.Extend) and mask.args[0].type is not I1:
        return mask_kind(mask.args[0]) if mask.signed else Mask.Low
    # `-flag` and `flag - 1` keep all of an address or none of it.
    if not isinstance(mask, ops.IntBinary) or any(map(_is_flag, mask.args)):
        return Mask.Unknown
    left, right = map(number_of, mask.args)
    if (mask.op, left) in ((IntOp.Sub, 0), (IntOp.Shl, -1)):
        return Mask.High
    if (mask.op, right) in ((IntOp.Add, -1), (IntOp.Sub, 1)):
        return Mask.Low
    if (mask.op, right) == (IntOp.Xor, -1):
        return _COMPLEMENTS[mask_kind(mask.args[0])]
    return Mask.Unknown


_COMPLEMENTS: Final = {Mask.High: Mask.Low, Mask.Low: Mask.High, Mask.Unknown: Mask.Unknown}


def number_of(value: Value) -> int | None:
    """A scalar constant as a signed number, else None."""
    bits = bits_of(value)
    return bits and signed(bits, value.type.bits)


def _is_flag(value: Value) -> bool:
    return isinstance(value, ops.Extend) and value.args[0].type is I1


def is_alignment_test(instr: Instr) -> bool:
    """Whether `instr` keeps only bits below `BUFFER_ALIGNMENT`, as `address & 15` does."""
    if not isinstance(instr, ops.IntBinary):
        return False
    if instr.op is IntOp.And:
        return any(0 < (bits_of(arg) or 0) < BUFFER_ALIGNMENT for arg in instr.args)
    modulus = bits_of(instr.args[1])
    return instr.op in (IntOp.URem, IntOp.SRem) and not BUFFER_ALIGNMENT % (modulus or _LOW_BITS)


def is_remainder(value: Value) -> bool:
    """Whether `value` is only the low part of what it is made from, as `address % n` is."""
    while isinstance(value, ops.Extend):
        value = value.args[0]
    if isinstance(value, ops.Trunc):  # But for the upper half.
        source = value.args[0]
        return not (isinstance(source, ops.IntBinary) and source.op in (IntOp.LShr, IntOp.AShr))
    if not isinstance(value, ops.IntBinary):
        return False
    if value.op is IntOp.And:
        return Mask.Low in map(mask_kind, value.args)
    return value.op in (IntOp.URem, IntOp.SRem)


def data_operands(instr: Instr) -> Sequence[Value]:
    """The operands whose bits the result is made of. A select's condition is none of them, and a
    member that is taken out again is made of what was put in."""
    if isinstance(instr, ops.Select):
        return instr.args[1:]
    whole = instr.args[0] if instr.args else None
    if isinstance(instr, ops.ExtractValue):
        while isinstance(whole, ops.InsertValue):
            if list(whole.path) == list(instr.path):
                return whole.args[1:]
            if all(a == b for a, b in zip(whole.path, instr.path, strict=False)):
                break
            whole = whole.args[0]
    elif isinstance(instr, ops.ExtractElement) and (lane := bits_of(instr.args[1])) is not None:
        while isinstance(whole, ops.InsertElement) and bits_of(whole.args[2]) is not None:
            if bits_of(whole.args[2]) == lane:
                return whole.args[1:2]
            whole = whole.args[0]
    else:
        return instr.args
    return [whole] if whole else []
