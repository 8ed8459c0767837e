"""Integer functions, on numbers so wide that only the final result can overflow."""

from __future__ import annotations

from m2v_gates.reference.intrinsics.rules import INTS, rule
from m2v_gates.reference.runtime.memory import DEFINED, OBJECT_SHIFT, bits_at, copy, fill, read
from m2v_gates.reference.runtime.native import Wide, inline
from m2v_gates.reference.runtime.state import (
    MAX_OBJECTS,
    STATE,
    U8,
    Event,
    quotient_of,
    shift_right,
    undefined,
)


@rule(r"op\.udiv", remainder=False)
@rule(r"op\.urem", remainder=True)
@rule(r"op\.sdiv", remainder=False, signed=True)
@rule(r"op\.srem", remainder=True, signed=True)
@inline
def divide(x: int, y: int, remainder: bool, bits: int, signed: bool) -> int:
    if y == 0 or (signed and y == -1 and x == -1 << bits - 1):
        return undefined(Event.Division)
    quotient = x // y if signed else quotient_of(x, y)
    return x - quotient * y if remainder else quotient


@rule(r"op\.shl", left=True)
@rule(r"op\.lshr", left=False)
@rule(r"op\.ashr", left=False, signed=True)
@inline
def shift(x: int, count: int, left: bool, bits: int, signed: bool) -> int:
    if not 0 <= count < bits:
        return undefined(Event.Shift)
    return x << count if left else x >> count if signed else shift_right(x, count)


@rule(r"op\.undefined\.division", cause=Event.Division)
@rule(r"op\.undefined\.shift", cause=Event.Shift)
@inline
def undefined_if(is_undefined: bool, cause: int) -> int:
    """The undefined value for an instruction that LLVM computes wherever it has a result."""
    return undefined(cause) if is_undefined else 0


@rule(r"op\.observe")
@inline
def observe(x: int, y: int, number: int, signed: bool) -> None:
    """Records whether the integer comparison of this number saw less, equal or greater."""
    bias = 0 if signed else 1 << 63
    U8[STATE.relations + 3 * number + (x == y) + 2 * (x ^ bias > y ^ bias)] = 1


@inline
def _low_bits(x: Wide, count: int) -> Wide:
    return x - (x >> count << count)


@inline
def saturate(x: Wide, bits: int, signed: bool) -> Wide:
    """Clamps to the range of an integer of this width."""
    one: Wide = 1
    limit = one << bits - signed
    return max(-limit * signed, min(x, limit - 1))


@rule(r"air\.abs")
@inline
def magnitude(x: Wide) -> Wide:
    return abs(x)


@rule(r"air\.abs_?diff")
@inline
def distance(x: Wide, y: Wide) -> Wide:
    return abs(x - y)


@rule(r"air\.min")
@inline
def least(x: Wide, y: Wide) -> Wide:
    return min(x, y)


@rule(r"air\.max")
@inline
def greatest(x: Wide, y: Wide) -> Wide:
    return max(x, y)


@rule(r"air\.min3")
@inline
def least_of_three(x: Wide, y: Wide, z: Wide) -> Wide:
    return min(min(x, y), z)


@rule(r"air\.max3")
@inline
def greatest_of_three(x: Wide, y: Wide, z: Wide) -> Wide:
    return max(max(x, y), z)


@rule(r"air\.median3")
@inline
def median(x: Wide, y: Wide, z: Wide) -> Wide:
    return max(min(x, y), min(max(x, y), z))


@rule(r"air\.clamp\.[su]")
@inline
def clamp(x: Wide, low: Wide, high: Wide) -> Wide:
    return min(max(x, low), high) if low <= high else undefined(Event.Range)


@rule(r"air\.add_?sat", sign=1)
@rule(r"air\.sub_?sat", sign=-1)
@inline
def add_saturating(x: Wide, y: Wide, sign: int, bits: int, signed: bool) -> Wide:
    return saturate(x + sign * y, bits, signed)


@rule(r"air\.hadd", up=0)
@rule(r"air\.rhadd", up=1)
@inline
def average(x: Wide, y: Wide, up: int) -> Wide:
    return x + y + up >> 1


@rule(r"air\.mul_?hi", z=0)
@rule(r"air\.mad_?hi")
@inline
def high_product(x: Wide, y: Wide, z: Wide, bits: int) -> Wide:
    return (x * y >> bits) + z


@rule(r"air\.mad_?sat")
@inline
def saturated_product(x: Wide, y: Wide, z: Wide, bits: int, signed: bool) -> Wide:
    return saturate(x * y + z, bits, signed)


@rule(r"air\.mul24", z=0)
@rule(r"air\.mad24")
@inline
def short_product(x: Wide, y: Wide, z: Wide, signed: bool) -> Wide:
    """`mul24` and `mad24`, which are undefined unless both factors fit in 24 bits."""
    fits = saturate(x, 24, signed) == x and saturate(y, 24, signed) == y
    return x * y + z if fits else undefined(Event.Range)


@rule(r"air\.rotate", signed=False)
@inline
def rotate(x: Wide, count: int, bits: int) -> Wide:
    count &= bits - 1
    return x << count | x >> bits - count


@rule(r"air\.clz", leading=True)
@rule(r"air\.ctz", leading=False)
@inline
def zeros(x: int, leading: bool, bits: int) -> int:
    """Counts the leading or the trailing zeros."""
    for count in range(bits):
        if x >> (bits - 1 - count if leading else count) & 1:
            return count
    return bits


@rule(r"air\.popcount")
@inline
def popcount(x: int, bits: int) -> int:
    count = 0
    for bit in range(bits):
        count += x >> bit & 1
    return count


@rule(r"air\.reverse_bits")
@inline
def reverse_bits(x: int, bits: int) -> int:
    result = 0
    for bit in range(bits):
        result = result << 1 | x >> bit & 1
    return result


@rule(r"air\.extract_bits")
@inline
def extract_bits(x: Wide, offset: int, count: int, bits: int, signed: bool) -> Wide:
    if offset < 0 or count < 0 or offset + count > bits:
        return undefined(Event.Range)
    field = _low_bits(x >> offset, count)
    return field - (field >> count - 1 << count) if signed and count else field


@rule(r"air\.insert_bits")
@inline
def insert_bits(x: Wide, field: Wide, offset: int, count: int, bits: int) -> Wide:
    if offset < 0 or count < 0 or offset + count > bits:
        return undefined(Event.Range)
    return x ^ _low_bits(x >> offset ^ field, count) << offset


@rule(r"air\.all", flat=True, every=True)
@rule(r"air\.any", flat=True, every=False)
@inline
def vote(every: bool, lanes: int) -> None:
    """Whether all lanes of a vector are true, or any is."""
    count = 0
    for lane in range(lanes):
        count += INTS[lane] != 0
    INTS[0] = count == lanes if every else count > 0


@rule(r"air\.is_uniform", x=1)
@rule(r"air\.normalize_function_constant_predicate")
@inline
def truth(x: int) -> bool:
    return x != 0


@rule(r"air\.is_function_constant_defined")
@inline
def is_defined(pointer: int) -> int:
    """Whether the function constant at this pointer was given a value."""
    return DEFINED[pointer >> OBJECT_SHIFT & MAX_OBJECTS - 1]


@rule(r"air\.get_instance_count_instance_acceleration_structure")
@inline
def instance_count(structure: int) -> int:
    """Reads the count that the buffer of an instance acceleration structure starts with."""
    return bits_at(read(structure, 4, 4), 4)


@rule(r"air\.get_primitive_acceleration_structure_instance_acceleration_structure")
@inline
def instance(structure: int, index: int) -> int:
    return bits_at(read(structure + 8 + 8 * index, 8, 8), 8)


rule(r"llvm\.mem(?:cpy|move)(?:\.inline)?")(copy)
rule(r"llvm\.memset(?:\.inline)?")(fill)
