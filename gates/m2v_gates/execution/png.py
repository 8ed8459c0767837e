"""Shows an expected image, the actual one and their difference as PNG files."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from typing import Final, TypeVar

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.graphics.expected import Expected
from m2v_gates.reference.scalars import Mask, Numbers

_LONGER_SIDE: Final = 512
"""Small images are scaled up to about this."""
_NOT_A_NUMBER: Final = (255, 0, 255)
_UNCHECKED: Final = (40, 40, 110)

Scalar = TypeVar("Scalar", bound=np.generic)


def encode_png(pixels: NDArray[np.uint8]) -> bytes:
    """Encode an array of (y, x, RGB) as a PNG file."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(f">I{4 + len(data)}sI", len(data), kind + data, zlib.crc32(kind + data))

    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    header = chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0))
    data = chunk(b"IDAT", zlib.compress(rows.tobytes()))
    return b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b"")


def _sheet(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Lay an image out as (y, x, RGB), with layers stacked and a fourth channel on the right."""
    if array.ndim > 3:
        array = array.reshape(-1, math.prod(array.shape[-3:-1]), array.shape[-1])
    channels = array.shape[2]
    if channels == 1:
        return array.repeat(3, axis=2)
    colour = np.pad(array[..., :3], ((0, 0), (0, 0), (0, max(0, 3 - channels))))
    return np.hstack(
        [colour, *(array[..., n : n + 1].repeat(3, axis=2) for n in range(3, channels))]
    )


def pictures(expected: Expected, actual: Numbers, wrong: Mask) -> dict[str, str]:
    """Draw `expected`, `actual` and `difference` as PNG files in Base64.

    The first two share one scale, which fits the expected values.
    """
    values = expected.values.astype(np.float64)
    usual = values[np.isfinite(values) & ~expected.unstable]
    low, high = min(usual.min(initial=0), 0), max(usual.max(initial=1), 1)
    sheets = {}
    with np.errstate(invalid="ignore"):
        for name, array in ("expected", values), ("actual", actual.astype(np.float64)):
            sheet = _sheet(np.clip((array - low) / (high - low), 0, 1) * 255)
            sheets[name] = np.where(
                np.isnan(sheet).any(axis=2, keepdims=True), _NOT_A_NUMBER, sheet
            )
        distance = np.nan_to_num(np.abs(values - actual) / (high - low), nan=1).clip(0, 1)
    redness = _sheet(np.where(wrong, 128 + 127 * distance, 0)).max(axis=2, keepdims=True)
    unchecked = _sheet(expected.unstable).any(axis=2, keepdims=True)
    sheets["difference"] = np.where(
        redness > 0, redness * (1, 0, 0), unchecked * np.array(_UNCHECKED)
    )
    zoom = max(1, _LONGER_SIDE // max(redness.shape))
    return {
        name: base64.b64encode(
            encode_png(sheet.astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1))
        ).decode()
        for name, sheet in sheets.items()
    }
