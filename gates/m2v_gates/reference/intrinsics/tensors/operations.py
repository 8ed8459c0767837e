"""`matmul2d` and `convolution2d`.

The name of a call spells the type of its left operand, its right one and its destination. One in
memory has `dv_` or `tg_` before its type, and is passed as a pointer and a kind. A cooperative one
is passed as its storage.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.rules import INTS, CallSignature, Constants, rule, unsupported
from m2v_gates.reference.intrinsics.tensors.elements import (
    CODES,
    ELEMENT,
    load_bits,
    load_integer,
    size_of,
    value_of,
)
from m2v_gates.reference.intrinsics.tensors.layouts import (
    NO_CELL,
    TILE,
    cell_in,
    coordinate_of,
    meet,
    set_image,
    set_matrix,
)
from m2v_gates.reference.intrinsics.tensors.products import (
    PRODUCT,
    finish_product,
    load_factor,
    set_factor,
    start_product,
)
from m2v_gates.reference.intrinsics.tensors.views import (
    DESTINATION,
    LEFT,
    RIGHT,
    cell_pointer,
    extent_of,
    object_of,
    open_view,
)
from m2v_gates.reference.runtime.memory import bits_at, thread_address
from m2v_gates.reference.runtime.native import inline, native
from m2v_gates.reference.runtime.state import STATE, RunFault, halt
from m2v_gates.reference.runtime.threads import LANES, offer, offered, own_lane
from m2v_gates.reference.syntax import UnknownFormError

_ROLES: Final = ("left", "right", "result")
_TYPES: Final = "_op_run(?:_single_thread|_cooperative)*" + f"(_dv|_tg)?_({ELEMENT})" * len(_ROLES)
_COOPERATIVE: Final = -1
"""Stands for the kind of a tensor that is not in memory."""
_MAX_INT: Final = (1 << 31) - 1

_M, _N, _K, _TRANSPOSED, _MATMUL_MODE = 0, 4, 8, 12, 16
_SOURCE_CHANNELS, _KERNEL, _LAYOUTS, _STRIDES, _DILATIONS = 16, 32, 40, 48, 56
_GROUPS, _CONVOLUTION_MODE = 64, 72
"""The offsets in the two descriptors."""

_SHARED_INPUT: Final = unsupported("a cooperative input that several simdgroups share")
_BAD_DEPTH: Final = unsupported("a matmul2d with a cooperative input and a dynamic k")
_BAD_CHANNELS: Final = unsupported("a convolution2d on more channels than its descriptor has")
_BAD_CONVOLUTION: Final = unsupported("a convolution2d with groups, or not in NHWC and HWIO")


def _operands(call: CallSignature, match: re.Match[str]) -> Constants:
    """Each role's type, the place of its pointer among the operands, and that of `threads`."""
    constants: dict[str, int] = {}
    place = 1
    for role, space, element in zip(_ROLES, match.groups()[::2], match.groups()[1::2], strict=True):
        constants |= {f"{role}_code": CODES[element], f"{role}_at": place}
        place += 2 if space else 1
    is_convolution = "convolution2d" in call.name
    is_shared = "_single_thread" not in call.name
    if len(call.operands) != place + is_shared + is_convolution:
        raise UnknownFormError("other operands than its name says")
    if is_convolution and not (match[1] and match[3]):
        raise UnknownFormError("a convolution of cooperative tensors")
    if "i" in match[6] and not ("i" in match[2] and "i" in match[4]):
        raise UnknownFormError("an integer product of floats")
    return {**constants, "threads_at": place, "is_shared": is_shared}


@inline
def _kind(at: int, next_at: int) -> int:
    """The kind of the tensor whose pointer is operand `at`."""
    return INTS[at + 1] if next_at > at + 1 else _COOPERATIVE


@inline
def _field(descriptor: int, offset: int) -> int:
    return load_integer(descriptor + offset, 4)


@inline
def _is_dynamic(length: int) -> bool:
    """Whether a descriptor leaves a length to the tensors, as -1, 0 and INT_MAX all do."""
    return length <= 0 or length == _MAX_INT


@inline
def _is_transposed(descriptor: int, role: int) -> bool:
    return role != DESTINATION and load_bits(descriptor + _TRANSPOSED + role, 1) != 0


@native
def _describe(descriptor: int, role: int, threads: int) -> None:
    m = _field(descriptor, _M)
    n = _field(descriptor, _N)
    set_matrix(role, m, n, _field(descriptor, _K), _is_transposed(descriptor, role), threads)


@inline
def _runs_along_rows(descriptor: int, role: int) -> bool:
    """Whether dimension 0 of an operand is the one that is summed over."""
    return (role == LEFT) != _is_transposed(descriptor, role)


@native
def _depth(descriptor: int, left_kind: int, right_kind: int) -> int:
    k = _field(descriptor, _K)
    if not _is_dynamic(k):
        return k
    if _COOPERATIVE in (left_kind, right_kind):
        halt(RunFault.Unsupported, _BAD_DEPTH, 0)
    left = extent_of(LEFT, not _runs_along_rows(descriptor, LEFT))
    return min(left, extent_of(RIGHT, not _runs_along_rows(descriptor, RIGHT)))


@native
def _gather_slots(descriptor: int, role: int, storage: int, code: int, threads: int) -> None:
    """Gathers a cooperative operand from the thread memory of every lane."""
    if threads > LANES:
        halt(RunFault.Unsupported, _SHARED_INPUT, 0)
    _describe(descriptor, role, threads)
    size = size_of(code)
    along_rows = _runs_along_rows(descriptor, role)
    for lane in range(threads):
        slots = thread_address(
            offered(lane, role) if threads > 1 else storage, TILE.slots * size, 1
        )
        slots += (lane - own_lane()) * STATE.private_stride if threads > 1 else 0
        for slot in range(TILE.slots):
            cell = cell_in(lane, slot)
            if cell != NO_CELL:
                x = value_of(bits_at(slots + slot * size, size), code)
                row = cell // TILE.columns
                column = cell % TILE.columns
                set_factor(role, row if along_rows else column, column if along_rows else row, x)


@native
def _gather_view(descriptor: int, role: int, code: int) -> None:
    along_rows = _runs_along_rows(descriptor, role)
    for line in range(_field(descriptor, _M if role == LEFT else _N)):
        for term in range(PRODUCT.depth):
            x = term if along_rows else line
            pointer = cell_pointer(role, x, line if along_rows else term, 0, 0)
            load_factor(role, line, term, pointer, code)


@inline
def _may_be_overwritten(role: int, result_kind: int) -> bool:
    """Whether an operand lies where the destination does. Each lane then reads it anew, so that
    the loads race with the stores of the lanes before it if the two overlap."""
    return result_kind != _COOPERATIVE and object_of(role) == object_of(DESTINATION)


@inline
def _open(role: int, tensor: int, kind: int, rank: int, code: int) -> None:
    if kind != _COOPERATIVE:
        open_view(role, tensor, kind, rank, size_of(code))


@native
def _finish(result: int, kind: int, code: int, mode: int) -> None:
    finish_product(result if kind == _COOPERATIVE else 0, code, mode != 0)
    if kind != _COOPERATIVE:
        meet(TILE.threads)


@rule("__tensorops_impl_matmul2d" + _TYPES, flat=True, converges=True, derive=_operands)
@native
def multiply(
    left_code: int,
    right_code: int,
    result_code: int,
    left_at: int,
    right_at: int,
    result_at: int,
    threads_at: int,
    is_shared: bool,
) -> None:
    descriptor = INTS[0]
    left = INTS[left_at]
    right = INTS[right_at]
    result = INTS[result_at]
    left_kind = _kind(left_at, right_at)
    right_kind = _kind(right_at, result_at)
    result_kind = _kind(result_at, threads_at)
    threads = INTS[threads_at] if is_shared else 1
    offer(LEFT, left)
    offer(RIGHT, right)
    meet(threads)
    _open(LEFT, left, left_kind, 2, left_code)
    _open(RIGHT, right, right_kind, 2, right_code)
    _open(DESTINATION, result, result_kind, 2, result_code)
    _describe(descriptor, DESTINATION, threads)
    gathers = start_product(_depth(descriptor, left_kind, right_kind))
    for role in range(2):
        code = right_code if role else left_code
        if (right_kind if role else left_kind) != _COOPERATIVE:
            if gathers or _may_be_overwritten(role, result_kind):
                _gather_view(descriptor, role, code)
        elif gathers:
            _gather_slots(descriptor, role, right if role else left, code, threads)
            _describe(descriptor, DESTINATION, threads)
    _finish(result, result_kind, result_code, _field(descriptor, _MATMUL_MODE))


@native
def _source_position(descriptor: int, offset: int, axis: int, output: int, tap: int) -> int:
    """Along x or y. The kernel's centre lies on `offset + output * stride`."""
    dilation = _field(descriptor, _DILATIONS + 4 * axis)
    reach = (_field(descriptor, _KERNEL + 4 * axis) - 1) * dilation
    centre = _field(offset, 4 * axis) + output * _field(descriptor, _STRIDES + 4 * axis)
    return centre + tap * dilation - (reach + 1) // 2


@native
def _gather_windows(descriptor: int, offset: int, channels: int, code: int) -> None:
    """The left operand has a row for each output pixel: all the activations under the kernel."""
    width = _field(descriptor, _KERNEL)
    for pixel in range(TILE.rows):
        cell = pixel * TILE.columns
        batch = coordinate_of(cell, 3)
        for tap in range(width * _field(descriptor, _KERNEL + 4)):
            x = _source_position(descriptor, offset, 0, coordinate_of(cell, 1), tap % width)
            y = _source_position(descriptor, offset, 1, coordinate_of(cell, 2), tap // width)
            for channel in range(channels):
                pointer = cell_pointer(LEFT, channel, x, y, batch)
                load_factor(LEFT, pixel, tap * channels + channel, pointer, code)


@native
def _gather_filters(descriptor: int, channels: int, code: int) -> None:
    width = _field(descriptor, _KERNEL)
    for output in range(TILE.columns):
        for term in range(PRODUCT.depth):
            tap = term // channels
            pointer = cell_pointer(RIGHT, output, term % channels, tap % width, tap // width)
            load_factor(RIGHT, output, term, pointer, code)


@rule("__tensorops_impl_convolution2d" + _TYPES, flat=True, converges=True, derive=_operands)
@native
def convolve(
    left_code: int,
    right_code: int,
    result_code: int,
    result_at: int,
    threads_at: int,
    is_shared: bool,
) -> None:
    """The activations are (channel, x, y, batch), the weights (output, channel, x, y)."""
    descriptor = INTS[0]
    left = INTS[1]
    left_kind = INTS[2]
    right = INTS[3]
    right_kind = INTS[4]
    result = INTS[result_at]
    result_kind = _kind(result_at, threads_at)
    threads = INTS[threads_at] if is_shared else 1
    offset = INTS[threads_at + is_shared]
    layouts = _field(descriptor, _LAYOUTS) | _field(descriptor, _LAYOUTS + 4)
    if layouts or _field(descriptor, _GROUPS) != 1:
        halt(RunFault.Unsupported, _BAD_CONVOLUTION, 0)
    meet(threads)
    _open(LEFT, left, left_kind, 4, left_code)
    _open(RIGHT, right, right_kind, 4, right_code)
    _open(DESTINATION, result, result_kind, 4, result_code)
    set_image(descriptor, threads)
    channels = _field(descriptor, _SOURCE_CHANNELS)
    most = max(extent_of(LEFT, 0), extent_of(RIGHT, 1))
    if _is_dynamic(channels):
        channels = most  # Either view may give the count, so all of both may be read.
    elif most > channels:
        halt(RunFault.Unsupported, _BAD_CHANNELS, 0)
    taps = max(0, _field(descriptor, _KERNEL)) * max(0, _field(descriptor, _KERNEL + 4))
    gathers = start_product(min(taps, _MAX_INT) * channels)
    if channels and (gathers or _may_be_overwritten(LEFT, result_kind)):
        _gather_windows(descriptor, offset, channels, left_code)
    if gathers or _may_be_overwritten(RIGHT, result_kind):
        _gather_filters(descriptor, channels, right_code)
    _finish(result, result_kind, result_code, _field(descriptor, _CONVOLUTION_MODE))
