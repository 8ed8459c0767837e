"""Searches an archive, and the archives in it, for metallibs and for `.air` and `.ll` files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, NamedTuple, TypeAlias

from metal2vulkan import limits
from metal2vulkan.container import formats
from metal2vulkan.container.archives import Unpacker
from metal2vulkan.container.cursor import Cursor
from metal2vulkan.container.formats import Packing
from metal2vulkan.container.metallib import FunctionRecord, find_metallibs, read_functions
from metal2vulkan.container.spool import Spool
from metal2vulkan.errors import LimitError, TranslationError


class PackedModule(NamedTuple):
    """A member that is one module, and its place in the spool."""

    member: str
    offset: int
    size: int


class PackedProblem(NamedTuple):
    """A member that cannot be read."""

    member: str
    error: TranslationError


Packed: TypeAlias = FunctionRecord | PackedModule | PackedProblem


class ArchiveSearch:
    """Copies the AIR of one archive to a spool. Whatever else it holds only passes through."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._unpacker = Unpacker()

    def contents(
        self, name: str, packing: Packing, cursor: Cursor, file: IO[bytes]
    ) -> list[Packed]:
        """What the archive in `file` holds. Raises if it is unreadable as a whole."""
        return list(self._archive("", name, packing, cursor, file, 1))

    def _archive(
        self,
        path: str,
        name: str,
        packing: Packing,
        cursor: Cursor,
        file: IO[bytes] | None,
        depth: int,
    ) -> Iterator[Packed]:
        """`path` leads to the archive through those around it, and `name` is its own."""
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise LimitError(
                "archives nested too deeply", f"the limit is {limits.MAX_ARCHIVE_DEPTH}"
            )
        for member in self._unpacker.members(packing, cursor, file):
            if packing in formats.COMPRESSIONS:
                yield from self._member(path, name.rpartition(".")[0], member.open(), depth)
                continue
            if member.name.rpartition("/")[2].startswith("._"):
                continue  # macOS keeps the attributes of a file under such a name.
            inner = f"{path}/" * bool(path) + member.name.removeprefix("./").lstrip("/")
            try:
                yield from self._member(inner, member.name, member.open(), depth)
            except TranslationError as error:
                if self._unpacker.excess:
                    raise
                yield PackedProblem(inner, type(error)(error.cause, error.detail))

    def _member(self, path: str, name: str, stream: IO[bytes], depth: int) -> list[Packed]:
        cursor = Cursor(stream)
        head = cursor.peek(formats.HEAD_BYTES)
        found: list[Packed]
        if packing := formats.packing_of(head):
            found = list(self._archive(path, name, packing, cursor, None, depth + 1))
        elif formats.has_shader_suffix(name) and (formats.is_bitcode(head) or b"\0" not in head):
            if not formats.is_bitcode(head):
                formats.reject_foreign(head)
            start, size = self._spool.size, limits.MAX_MODULE_BYTES + 1
            found = [PackedModule(path or name, start, self._spool.append(cursor.chunks(size)))]
        else:
            libraries = find_metallibs(cursor, self._spool, path)
            if not libraries and formats.has_shader_suffix(name):
                formats.reject_foreign(head)
            found = [f for each in libraries for f in read_functions(self._spool.file, each)]
        cursor.skip(limits.MAX_FILE_BYTES)  # Its checksum is compared at its end.
        return found
