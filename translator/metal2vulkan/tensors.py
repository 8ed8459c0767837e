"""The buffer that gives the shape of a tensor that the host binds.

A tensor at `[[buffer(n)]]` takes two storage buffers: its elements at binding n, and its shape at
`contract.tensor_shape_binding(n)`.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from itertools import accumulate
from operator import mul
from typing import Final

from metal2vulkan.errors import InputError

MAX_RANK: Final = 16
IS_BOUND_BYTE_OFFSET: Final = 0
"""A u32: 1, or 0 for a null tensor."""
EXTENT_BYTE_OFFSET: Final = 16
"""The u64 extent of dimension 0, which is the innermost."""
STRIDE_BYTE_OFFSET: Final = 24
"""The u64 stride of dimension 0, in elements."""
DIMENSION_BYTE_STRIDE: Final = 16
SHAPE_BYTES: Final = EXTENT_BYTE_OFFSET + MAX_RANK * DIMENSION_BYTE_STRIDE
NULL_SHAPE: Final = bytes(SHAPE_BYTES)


def pack_shape(extents: Iterable[int], strides: Iterable[int] | None = None) -> bytes:
    """The shape buffer of a tensor. As in Metal, the innermost dimension comes first, and strides
    count elements. Without `strides` the elements are packed."""
    sizes = list(extents)
    steps = [*accumulate(sizes, mul, initial=1)][:-1] if strides is None else list(strides)
    if len(steps) != len(sizes) or len(sizes) > MAX_RANK:
        detail = f"{len(sizes)} extents and {len(steps)} strides, of at most {MAX_RANK} each"
        raise InputError("a tensor needs one stride for each extent", detail)
    try:
        dimensions = [struct.pack("<QQ", *pair) for pair in zip(sizes, steps, strict=True)]
    except struct.error:
        raise InputError("an extent or a stride must be an unsigned 64-bit integer") from None
    return b"".join([struct.pack("<I12x", 1), *dimensions]).ljust(SHAPE_BYTES, b"\0")
