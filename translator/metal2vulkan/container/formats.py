"""Tells what a file is by its contents, and says what to do about those that are not AIR."""

from __future__ import annotations

import codecs
import re
import struct
from typing import Final

from metal2vulkan.errors import InputError

BITCODE_MAGIC: Final = b"BC\xc0\xde"
WRAPPER_MAGIC: Final = b"\xde\xc0\x17\x0b"
_WRAPPER: Final = struct.Struct("<4s4xII4x")

_FOREIGN: Final = (
    (
        (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"),
        "this is SPIR-V, the output format; give the .air or .metallib that it should come from",
    ),
    (
        (b"PK\x03\x04", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"),
        "this is a compressed archive; unpack it and give the .metallib or the folder",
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
