"""Reads the functions of one input: a module, a metallib, a binary or an archive."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import IO, NamedTuple, TypeAlias

from metal2vulkan import limits
from metal2vulkan.container import formats
from metal2vulkan.container.cursor import Cursor
from metal2vulkan.container.entry import CompiledFor, Entry, StoredModule
from metal2vulkan.container.formats import Packing
from metal2vulkan.container.metallib import FunctionRecord, find_metallibs, read_functions
from metal2vulkan.container.namesakes import unique_labels, without_copies
from metal2vulkan.container.spool import Spool, SpooledBytes
from metal2vulkan.errors import InputError, LimitError, TranslationError
from metal2vulkan.host import isolation


class FileContents(NamedTuple):
    entries: Sequence[Entry] = ()
    problems: Sequence[tuple[str, TranslationError]] = ()
    """The members of an archive that could not be read, by their paths in it."""


class _Input(NamedTuple):
    file: IO[bytes]
    size: int
    path: str | None
    """Absolute. None unless it is a regular file, which can be read again."""
    spool: Spool | None = None
    """Where `file` is that of a spool."""

    def place(self, offset: int, size: int) -> _Place:
        """The first fields of a `StoredModule` that lies here."""
        if self.spool:
            return self.path, offset, size, SpooledBytes(self.spool, offset, size)
        if self.path:
            return self.path, offset, size, None
        self.file.seek(offset)
        return None, offset, size, self.file.read(size)


_Place: TypeAlias = tuple[str | None, int, int, bytes | SpooledBytes | None]


class FileReader:
    """Reads inputs, and keeps the AIR of all their archives in one spool."""

    def __init__(self, isolate: bool) -> None:
        self._isolate = isolate
        self._spool = Spool()

    def read(
        self, src: object, name: str | None = None, *, lenient: bool = False
    ) -> StoredModule | FileContents:
        """The module that the input is, or the functions that it holds.

        If a function is called `name`, others may be left out. With `lenient`, an input in which
        a search finds nothing is empty, and no error.
        """
        with _opened(src) as given:
            cursor = Cursor(given.file, given.size)
            head = cursor.peek(formats.HEAD_BYTES)
            if packing := formats.packing_of(head):
                found = self._archive(given, packing, cursor)
                if not (lenient or found.entries):
                    raise _nothing_found(packing, found)
                return found
            if not formats.is_bitcode(head):
                if metallibs := find_metallibs(cursor):
                    functions = [f for m in metallibs for f in read_functions(given.file, m, name)]
                    if name and all(function.name != name for function in functions):
                        functions = [f for m in metallibs for f in read_functions(given.file, m)]
                    return FileContents(_entries(given, functions))
                if not lenient:
                    formats.reject_foreign(head)
            if lenient:
                return FileContents()
            return StoredModule(*given.place(0, given.size), False, None)

    def entries_of(self, module: StoredModule) -> list[Entry]:
        """The entry points of a module that is in no metallib. This runs LLVM."""
        if isinstance(module, Entry):
            return [module]
        kinds, target = isolation.run(self._isolate, list_module, module)
        place = module.path, module.offset, module.size, module.held
        return [Entry(*place, False, None, n, kind, n, "", target) for n, kind in kinds.items()]

    def _archive(self, given: _Input, packing: Packing, cursor: Cursor) -> FileContents:
        from metal2vulkan.container.contents import ArchiveSearch, PackedModule, PackedProblem

        name = os.path.basename(given.path or "")
        contents = ArchiveSearch(self._spool).contents(name, packing, cursor, given.file)
        functions = [each for each in contents if isinstance(each, FunctionRecord)]
        problems = [
            (each.member, each.error) for each in contents if isinstance(each, PackedProblem)
        ]
        for member, offset, size in (each for each in contents if isinstance(each, PackedModule)):
            held = SpooledBytes(self._spool, offset, size)
            try:
                module = StoredModule(None, offset, size, held, False, None)
                functions += (
                    FunctionRecord(
                        e.name, e.kind, offset, size, None, e.compiled_for, (member,), False
                    )
                    for e in self.entries_of(module)
                )
            except TranslationError as error:
                problems.append((member, error))
        for member, problem in problems:
            problem.detail = f"{problem.detail} (member {member})".lstrip()
        if not functions:
            return FileContents((), problems)
        unpacked = _Input(self._spool.file, self._spool.size, given.path, self._spool)
        return FileContents(_entries(unpacked, functions), problems)


def list_module(module: StoredModule) -> tuple[dict[str, str], CompiledFor]:
    """The kind of each entry point by its name, and the AIR version. This runs LLVM."""
    data = module.data
    from metal2vulkan.host.pipeline import read_module

    parsed = read_module(data)
    return {entry.name: entry.kind for entry in parsed.entries}, CompiledFor(parsed.air_version)


def _nothing_found(packing: Packing, found: FileContents) -> TranslationError:
    if not found.problems:
        return InputError(
            "not AIR", f"this archive ({packing}) holds no metallib, .air or .ll file"
        )
    (_, first), *others = found.problems
    if others:
        first.detail += f"; {len(others)} more members cannot be read"
    return first


def _entries(given: _Input, functions: Sequence[FunctionRecord]) -> list[Entry]:
    kept = without_copies(given.file, functions)
    labels = unique_labels([function.name for function in kept])
    return [
        Entry(
            *given.place(f.offset, f.size),
            *(f.in_metallib, f.sha256),
            *(f.name, f.kind, label, ""),
            *(f.compiled_for, f.members),
        )
        for f, label in zip(kept, labels, strict=True)
    ]


@contextmanager
def _opened(src: object) -> Iterator[_Input]:
    if isinstance(src, bytes | bytearray | memoryview):
        yield _in_memory(bytes(src))
        return
    if not isinstance(src, str | os.PathLike):
        raise InputError("not AIR", f"expected a path or bytes, not {type(src).__name__}")
    try:
        with open(src, "rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size > limits.MAX_FILE_BYTES:
                raise LimitError("file too large", f"the limit is {limits.MAX_FILE_BYTES} bytes")
            if stat.S_ISREG(status.st_mode) and status.st_size:
                yield _Input(file, status.st_size, os.path.realpath(src))
                return
            piped = file.read(limits.MAX_MODULE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError("cannot read the input", str(reason)) from None
    if len(piped) > limits.MAX_MODULE_BYTES and formats.packing_of(piped):
        raise LimitError("archive too large for a pipe", "give it as a file")
    yield _in_memory(piped)


def _in_memory(data: bytes) -> _Input:
    return _Input(BytesIO(data), len(data), None)
