"""Tells which architecture each part of a Mach-O file is for."""

from __future__ import annotations

import struct
from typing import Final

_THIN_MAGICS: Final = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")
_FAT_SLICES: Final = {
    b"\xca\xfe\xba\xbe": struct.Struct(">4I4x"),
    b"\xca\xfe\xba\xbf": struct.Struct(">2I2Q8x"),
}
"""By magic: the processor's type and subtype, and the offset and size of one slice."""
_MAX_SLICES: Final = 20
"""A Java class has the same magic, and then a larger number."""
_PROCESSORS: Final = {
    7: "i386",
    12: "arm",
    0x1000007: "x86_64",
    0x100000C: "arm64",
    0x200000C: "arm64_32",
}
_VARIANTS: Final = {("x86_64", 8): "x86_64h", ("arm64", 2): "arm64e"}


def architecture_at(head: bytes, offset: int) -> tuple[str, ...]:
    """The architecture of a place in the file that starts with `head`. Empty if it has none."""
    if head.startswith(_THIN_MAGICS) and len(head) >= 12:
        return (_name(*struct.unpack_from("<2I", head, 4)),)
    layout, count = _FAT_SLICES.get(head[:4]), int.from_bytes(head[4:8], "big")
    if layout is None or count > _MAX_SLICES or len(head) < 8 + count * layout.size:
        return ()
    slices = layout.iter_unpack(head[8 : 8 + count * layout.size])
    return tuple(_name(cpu, sub) for cpu, sub, at, size in slices if at <= offset < at + size)


def _name(processor: int, subtype: int) -> str:
    name = _PROCESSORS.get(processor, f"processor {processor:#x}")
    return _VARIANTS.get((name, subtype & 0xFF), name)
