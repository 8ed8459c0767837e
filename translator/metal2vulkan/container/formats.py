"""Tells what a file is by its contents, and says what to do about those that are not AIR."""

from __future__ import annotations

import codecs
import re
import struct
from enum import StrEnum
from typing import Final

from metal2vulkan.errors import InputError

BITCODE_MAGIC: Final = b"BC\xc0\xde"
WRAPPER_MAGIC: Final = b"\xde\xc0\x17\x0b"
AR_MAGIC: Final = b"!<arch>\n"
HEAD_BYTES: Final = 4096
"""So much of a file tells what it is."""
_WRAPPER: Final = struct.Struct("<4s4xII4x")

_FOREIGN: Final = (
    (
        (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"),
        "this is SPIR-V, the output format; give the .air or .metallib that it should come from",
    ),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "this is UTF-16 text; save it as UTF-8"),
    ((b"version https://git-lfs",), "this is a Git LFS pointer; run `git lfs pull`"),
)
_LLVM_TEXT: Final = rb"(?m)^[ \t]*(define\s|declare\s|target\s|source_filename|[!@%]\S+\s*=)"
_SPIRV_TEXT: Final = rb"(?m)^[ \t]*OpCapability\s"
_METAL_TEXT: Final = (
    rb"(?m)^[ \t]*(#\s*(include|import)\s*<(metal_|simd/)|using\s+namespace\s+metal"
    rb"|(kernel|vertex|fragment)\s+\w|\[\[\s*(kernel|vertex|fragment))"
)


class Packing(StrEnum):
    """The format of an archive or of a compressed file."""

    Zip = "zip"
    Tar = "tar"
    Ar = "ar"
    Gzip = "gzip"
    Bzip2 = "bzip2"
    Xz = "xz"
    Zstandard = "zstd"
    SevenZip = "7z"
    Rar = "rar"


COMPRESSIONS: Final = (Packing.Gzip, Packing.Bzip2, Packing.Xz)
"""The formats that can be read and hold one file, with no name of its own."""
_PACKINGS: Final[dict[Packing, tuple[int, bytes | tuple[bytes, ...]]]] = {
    Packing.Zip: (0, b"PK\x03\x04"),
    Packing.Tar: (257, (b"ustar\0", b"ustar  \0")),
    Packing.Ar: (0, AR_MAGIC),
    Packing.Gzip: (0, b"\x1f\x8b\x08"),
    Packing.Bzip2: (0, tuple(b"BZh%d1AY&SY" % level for level in range(1, 10))),
    Packing.Xz: (0, b"\xfd7zXZ"),
    Packing.Zstandard: (0, b"\x28\xb5\x2f\xfd"),
    Packing.SevenZip: (0, b"7z\xbc\xaf\x27\x1c"),
    Packing.Rar: (0, b"Rar!\x1a\x07"),
}
"""The offset and the bytes that mark each format."""


def packing_of(head: bytes) -> Packing | None:
    found = (each for each, (at, magic) in _PACKINGS.items() if head.startswith(magic, at))
    return next(found, None)


def has_shader_suffix(name: str) -> bool:
    """Whether a file in a folder or an archive is meant to be AIR, whatever it holds."""
    return name.lower().endswith((".air", ".ll", ".metallib"))


def is_bitcode(head: bytes) -> bool:
    return head.startswith((BITCODE_MAGIC, WRAPPER_MAGIC))


def reject_foreign(head: bytes) -> None:
    """Raises unless a file that starts with `head`, and holds no metallib, may be IR text."""
    if not head:
        raise InputError("not AIR", "the file is empty")
    for magics, advice in _FOREIGN:
        if head.startswith(magics):
            raise InputError("not AIR", advice)
    if b"\0" in head:
        raise InputError("not AIR", "no bitcode, LLVM text or embedded metallib found")


def cut_bitcode(stored: bytes) -> bytes:
    """The module without the padding after it, which LLVM may refuse."""
    if stored.startswith(BITCODE_MAGIC):
        return stored
    if not stored.startswith(WRAPPER_MAGIC):
        raise InputError("damaged metallib", "a function's module is not bitcode")
    if len(stored) < _WRAPPER.size:
        raise InputError("damaged bitcode", "it is truncated inside its wrapper")
    _, offset, size = _WRAPPER.unpack_from(stored)
    if offset + size > len(stored):
        detail = f"it is truncated: {len(stored)} of {offset + size} bytes"
        raise InputError("damaged bitcode", detail)
    if not stored.startswith(BITCODE_MAGIC, offset):
        raise InputError("damaged bitcode", "its wrapper does not point at bitcode")
    return stored[: offset + size]


def clean_text(stored: bytes) -> bytes:
    """IR text as a Unix editor would have saved it."""
    text = stored.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not re.search(rb"(?m)^[ \t]*define\s", text):
        if re.search(_METAL_TEXT, text):
            advice = "compile it first, with `xcrun metal -c shader.metal -o shader.air`"
            raise InputError("not AIR", f"this is Metal source; {advice}")
        if re.search(_SPIRV_TEXT, text):
            raise InputError("not AIR", "this is SPIR-V assembly; spirv-as assembles it")
        if not re.search(_LLVM_TEXT, text):
            raise InputError("not AIR", "this text is not LLVM IR")
    if b"\0" in text:
        raise InputError("damaged LLVM text", "it holds a NUL byte")
    return text
