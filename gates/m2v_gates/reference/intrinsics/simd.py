"""Simdgroup and quad operations.

A quad is four consecutive lanes of a simdgroup. In each function the *group* is the simdgroup or
the quad, and `width` is its number of lanes.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.maths import fmax, fmin
from m2v_gates.reference.intrinsics.rules import CallSignature, Constants, rule
from m2v_gates.reference.runtime.floats import (
    TERMS,
    bits_of,
    finite,
    from_bits,
    least_normal,
    rounded,
    total,
    unspecified,
    within_ulps,
)
from m2v_gates.reference.runtime.native import inline, native
from m2v_gates.reference.runtime.state import STATE, Event, undefined
from m2v_gates.reference.runtime.threads import LANES, exchange, offer, offered, own_lane

OPERATIONS: Final = ("sum", "product", "min", "max", "and", "or", "xor")
_SUM, _PRODUCT, _MIN, _MAX, _AND, _OR, _XOR = range(7)
_MOVES: Final = ("", "_xor", "_up", "_down", "_rotate_up", "_rotate_down")
_ABSOLUTE, _BUTTERFLY, _UP, _DOWN, _ROTATE_UP, _ROTATE_DOWN = range(6)

_GROUP: Final = r"air\.(simd|quad)_"
_REDUCTION: Final = _GROUP + rf"(?:prefix_(in|ex)clusive_)?({'|'.join(OPERATIONS)})"


def _width(_: CallSignature, match: re.Match[str]) -> Constants:
    return {"width": LANES if match[1] == "simd" else 4}


def _reduction(call: CallSignature, match: re.Match[str]) -> Constants:
    """The constants of a reduction or a prefix: it takes the lanes below its own plus `reach`."""
    reach = {None: LANES, "in": 1, "ex": 0}[match[2]]
    return {**_width(call, match), "reach": reach, "operation": OPERATIONS.index(match[3])}


def _move(call: CallSignature, match: re.Match[str]) -> Constants:
    return {**_width(call, match), "move": _MOVES.index(match[2] or "")}


@inline
def _first_of_group(width: int) -> int:
    """The first lane of this lane's group."""
    return own_lane() & -width


@inline
def _exchange_word(value: int, width: int) -> int:
    """Offers one word and exchanges. Returns the active lanes of this lane's group, from bit 0."""
    offer(0, value)
    exchange()
    return STATE.active >> _first_of_group(width) & (1 << width) - 1


@inline
def combine(operation: int, x: int, y: int, signed: bool) -> int:
    """Applies one of `OPERATIONS` to two integers."""
    if operation in (_MIN, _MAX):
        bias = 0 if signed else 1 << 63
        return x if (x ^ bias < y ^ bias) == (operation == _MIN) else y
    if operation in (_SUM, _PRODUCT):
        return x + y if operation == _SUM else x * y
    return x & y if operation == _AND else x | y if operation == _OR else x ^ y


@rule(_REDUCTION + r"\.(?:v\d+)?b?f\d+", converges=True, derive=_reduction)
@native
def reduce_floats(x: float, operation: int, reach: int, width: int, fmt: int) -> float:
    """Combines the values of the group's active lanes that are below this lane plus `reach`."""
    _exchange_word(bits_of(x), width)
    count = 0
    for lane in range(
        _first_of_group(width), min(_first_of_group(width) + width, own_lane() + reach)
    ):
        if STATE.active >> lane & 1:
            TERMS[count] = from_bits(offered(lane, 0))
            count += 1
    if operation == _SUM:
        return total(count, fmt)
    if operation == _PRODUCT:
        return _product(count, fmt)
    result = TERMS[0]
    for index in range(1, count):
        term = TERMS[index]
        result = fmin(result, term, False) if operation == _MIN else fmax(result, term, False)
    return result


@inline
def _product(count: int, fmt: int) -> float:
    """The product of the first `count` of `TERMS`, which a GPU may multiply in any order."""
    result = 1.0
    large = 1.0
    small = 1.0
    for index in range(count):
        result *= TERMS[index]
        size = abs(TERMS[index])
        if finite(size) and size != 0:
            large *= max(size, 1.0)
            small *= min(size, 1.0)
    if not finite(rounded(large, fmt)) or small < least_normal(fmt):
        return unspecified(result)  # Some order overflows or underflows.
    return result if rounded(result, fmt) == result else within_ulps(result, 1 + count / 8, fmt)


@rule(_REDUCTION, converges=True, derive=_reduction)
@native
def reduce_integers(x: int, operation: int, reach: int, width: int, signed: bool) -> int:
    """As `reduce_floats`, for integers."""
    _exchange_word(x, width)
    result = int(operation == _PRODUCT)
    seen = False
    for lane in range(
        _first_of_group(width), min(_first_of_group(width) + width, own_lane() + reach)
    ):
        if STATE.active >> lane & 1:
            term = offered(lane, 0)
            result = combine(operation, result, term, signed) if seen else term
            seen = True
    return result


@inline
def _read_lane(lane: int, word: int) -> int:
    """A word that a lane offered, which is undefined if that lane is inactive."""
    return offered(lane, word) if STATE.active >> lane & 1 else undefined(0)


@rule(
    _GROUP + f"(?:broadcast|shuffle({'|'.join(_MOVES[1:])})?)",
    raw=True,
    converges=True,
    derive=_move,
)
@native
def shuffle(x: int, operand: int, move: int, width: int) -> int:
    """Reads another lane's value. A relative move from outside the group keeps the lane's own."""
    _exchange_word(x, width)
    lane = own_lane() & width - 1
    operand &= 0xFFFF
    source = operand if move == _ABSOLUTE else lane ^ operand
    if move >= _UP:
        source = lane - operand if move in (_UP, _ROTATE_UP) else lane + operand
    if move >= _ROTATE_UP:
        source &= width - 1
    if not 0 <= source < width:
        return x if move >= _UP else undefined(Event.Range)
    return _read_lane(_first_of_group(width) + source, 0)


def _fill(call: CallSignature, match: re.Match[str]) -> Constants:
    """The constants of `shuffle_and_fill`. With no fourth operand, `modulo` is the width."""
    width = _width(call, match)["width"]
    modulo = {"modulo": width} if len(call.operands) == 3 else {}
    return {"sign": -1 if match[2] == "up" else 1, "width": width, **modulo}


@rule(_GROUP + "shuffle_and_fill_(up|down)", raw=True, converges=True, derive=_fill)
@native
def shuffle_and_fill(x: int, filling: int, delta: int, modulo: int, sign: int, width: int) -> int:
    """Shifts values within groups of `modulo` lanes. What wraps around is `filling`."""
    offer(1, filling)
    _exchange_word(x, width)
    if not 0 < modulo <= width or modulo & modulo - 1 or not 0 <= delta <= modulo:
        return undefined(Event.Range)
    source = (own_lane() & modulo - 1) + sign * delta
    return _read_lane(_first_of_group(modulo) + (source & modulo - 1), not 0 <= source < modulo)


@inline
def _lowest_set_bit(lanes: int) -> int:
    lane = 0
    while not lanes >> lane & 1:
        lane += 1
    return lane


@rule(_GROUP + "broadcast_first", raw=True, converges=True, derive=_width)
@native
def broadcast_first(x: int, width: int) -> int:
    return offered(_first_of_group(width) + _lowest_set_bit(_exchange_word(x, width)), 0)


@rule(_GROUP + "is_first", converges=True, derive=_width)
@native
def is_first(width: int) -> bool:
    return _lowest_set_bit(_exchange_word(0, width)) == own_lane() & width - 1


@rule(_GROUP + "active_threads_mask", converges=True, derive=_width, x=1)
@rule(_GROUP + "ballot", converges=True, derive=_width)
@native
def ballot(x: int, width: int) -> int:
    """A bit for each active lane of the group whose `x` is true."""
    active = _exchange_word(x != 0, width)
    votes = 0
    for lane in range(width):
        votes |= (offered(_first_of_group(width) + lane, 0) & 1) << lane & active
    return votes


@rule(_GROUP + "any", converges=True, derive=_width)
@inline
def any_lane(x: int, width: int) -> bool:
    return ballot(x, width) != 0


@rule(_GROUP + "all", converges=True, derive=_width)
@inline
def all_lanes(x: int, width: int) -> bool:
    return ballot(not x, width) == 0


@rule(_GROUP + "vote_all", derive=_width, every=True)
@rule(_GROUP + "vote_any", derive=_width, every=False)
@inline
def vote(votes: int, every: bool, width: int) -> bool:
    """Whether a ballot has the bits of all lanes of the group, or of any."""
    lanes = (1 << width) - 1
    return votes & lanes == lanes if every else votes & lanes != 0


@rule(r"air\.get_thread_index_in_simdgroup")
@inline
def lane_index() -> int:
    return own_lane()


@rule(r"air\.get_simdgroup_size", value=LANES)
@rule(r"air\.get_null_simdgroup_event", value=0)
@inline
def constant(value: int) -> int:
    return value
