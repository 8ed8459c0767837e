"""The metallib container: a header, a list of tagged functions, and their modules."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterator
from mmap import mmap
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.errors import InputError

Buffer: TypeAlias = bytes | mmap

MAGIC: Final = b"MTLB"
_HEADER: Final = struct.Struct("<4s2xH2xB5x9Q")
_U16: Final = struct.Struct("<H")
_U32: Final = struct.Struct("<I")
_CORE_IMAGE_FILE: Final = 1
_KINDS: Final = {
    0: "vertex",
    1: "fragment",
    2: "kernel",
    3: "exported",
    4: "visible",
    5: "extern",
    6: "intersection",
    7: "mesh",
    8: "object",
}
UNKNOWN_KIND: Final = "unknown"


class FunctionRecord(NamedTuple):
    name: str
    kind: str
    offset: int
    """Of its module, in the buffer."""
    size: int
    sha256: bytes | None


class Metallib(NamedTuple):
    """One library in a buffer. The offsets count from the start of the buffer."""

    start: int
    end: int
    function_list: int
    bitcode: int
    bitcode_size: int
    core_image: bool


def _damaged(detail: str) -> InputError:
    return InputError("damaged metallib", detail)


def _read_header(buffer: Buffer, start: int) -> Metallib:
    available = len(buffer) - start
    if available < _HEADER.size:
        raise _damaged("it is truncated inside its header")
    _, _, file_type, size, *sections = _HEADER.unpack_from(buffer, start)
    if size > available:
        raise _damaged(f"it is truncated: {available} of {size} bytes")
    function_list, bitcode, bitcode_size = sections[0], sections[6], sections[7]
    if not _HEADER.size <= function_list <= size - _U32.size:
        raise _damaged("the function list lies outside the file")
    if bitcode + bitcode_size > size:
        raise _damaged("the bitcode section runs past the end")
    core_image = file_type == _CORE_IMAGE_FILE
    return Metallib(
        start, start + size, start + function_list, start + bitcode, bitcode_size, core_image
    )


def _looks_like_header(buffer: Buffer, start: int) -> bool:
    """Tells a header, even a damaged one, from the same four letters in code or in a string."""
    if len(buffer) - start < _HEADER.size:
        return False
    _, version, _, size, function_list, *_ = _HEADER.unpack_from(buffer, start)
    return bool(0 < version < 256 and _HEADER.size <= function_list < min(size, 4096))


def find_metallibs(buffer: Buffer) -> list[Metallib]:
    """The library that the buffer is, or those that it embeds."""
    found = []
    position = 0
    while (start := buffer.find(MAGIC, position)) >= 0:
        position = start + len(MAGIC)
        if start == 0 or _looks_like_header(buffer, start):
            found.append(_read_header(buffer, start))
            position = found[-1].end
    return found


def _records(buffer: Buffer, library: Metallib) -> Iterator[bytes]:
    (count,) = _U32.unpack_from(buffer, library.function_list)
    position = library.function_list + _U32.size
    end = library.end
    for number in range(count):
        size = _U32.unpack_from(buffer, position)[0] if position + 4 <= end else 0
        if not 8 <= size <= end - position:
            raise _damaged(f"function {number + 1} of {count} lies outside the function list")
        yield buffer[position + 4 : position + size]
        position += size


def _tags(record: bytes) -> dict[bytes, bytes]:
    tags = {}
    position = 0
    while (tag := record[position : position + 4]) != b"ENDT":
        start = position + 6
        if start > len(record):
            raise _damaged("a function's tags run past its record")
        position = start + _U16.unpack_from(record, position + 4)[0]
        tags[tag] = record[start:position]
    if b"NAME" not in tags or len(tags.get(b"OFFT", b"")) != 24:
        raise _damaged("a function lacks its name or its offsets")
    return tags


def _module_offset(tags: dict[bytes, bytes]) -> int:
    return int.from_bytes(tags[b"OFFT"][16:], "little")


def read_functions(
    buffer: Buffer, library: Metallib, name: str | None = None
) -> list[FunctionRecord]:
    """The library's functions. Given `name`, others may be left out, which is much faster."""
    needle = (name or "").encode(errors="replace") + b"\0"
    functions = []
    starts: list[int] = []
    for record in _records(buffer, library):
        if name and needle not in record:
            continue
        tags = _tags(record)
        found = tags[b"NAME"].partition(b"\0")[0].decode(errors="replace")
        offset = _module_offset(tags)
        size = int.from_bytes(tags.get(b"MDSZ", b""), "little")
        sha256 = tags.get(b"HASH") if size else None
        if not size and offset < library.bitcode_size:  # It runs to the start of the next one.
            if not starts:
                others = {_module_offset(_tags(other)) for other in _records(buffer, library)}
                starts = sorted(others | {library.bitcode_size})
            size = starts[bisect_right(starts, offset)] - offset
        if not 0 < size <= library.bitcode_size - offset:
            raise _damaged(f"the module of {found} lies outside the bitcode section")
        kind = _KINDS.get(int.from_bytes(tags.get(b"TYPE") or b"\xff", "little"), UNKNOWN_KIND)
        if library.core_image:
            kind = "Core Image"
        functions.append(FunctionRecord(found, kind, library.bitcode + offset, size, sha256))
    return functions
