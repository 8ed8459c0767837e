"""Unpacks archives and compressed files as streams. Nothing is written under a member's name."""

from __future__ import annotations

import bz2
import copy
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any, Final, NamedTuple, Self, cast

from metal2vulkan import limits
from metal2vulkan.container.cursor import CHUNK_BYTES, Cursor
from metal2vulkan.container.formats import AR_MAGIC, Packing
from metal2vulkan.container.spool import Spool
from metal2vulkan.errors import InputError, LimitError, TranslationError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_AR_HEADER_BYTES: Final = 60
_MAX_AR_NAMES_BYTES: Final = 1 << 26
_LZMA_STEP_BYTES: Final = 4096
"""`zipfile` unpacks at once all that it has read of such a member, which may grow 7,000 times."""
_CODECS: Final[dict[Packing, Any]] = {Packing.Gzip: gzip, Packing.Bzip2: bz2, Packing.Xz: lzma}
_DAMAGE: Final = (
    *(OSError, EOFError, ValueError, OverflowError, IndexError, RecursionError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)
"""What the standard library raises for a damaged archive."""


class ArchiveMember(NamedTuple):
    name: str
    """Empty for the contents of a compressed file."""
    open: Callable[[], IO[bytes]]
    """It works only until the next member is asked for."""


class Unpacker:
    """Opens an archive and those within it, and holds them all to one set of limits."""

    def __init__(self) -> None:
        self.excess: LimitError | None = None
        """The limit that has been passed, after which nothing more is to be read."""
        self._bytes = 0
        self._members = 0

    def members(
        self, packing: Packing, cursor: Cursor, file: IO[bytes] | None
    ) -> Iterator[ArchiveMember]:
        """The regular files of the archive at `cursor`. `file` is the same, if it can seek."""
        with _naming_damage(packing):
            for member in self._members_of(packing, cursor, file):
                self._count(members=1)
                yield member

    def _members_of(
        self, packing: Packing, cursor: Cursor, file: IO[bytes] | None
    ) -> Iterator[ArchiveMember]:
        if packing is Packing.Zip:
            return self._zip_members(cursor, file)
        if packing is Packing.Tar:
            return self._tar_members(cursor)
        if packing is Packing.Ar:
            return _ar_members(cursor)
        if packing not in _CODECS:
            detail = f"it may hold AIR, but {packing} cannot be read; unpack it"
            raise InputError("unread archive", detail)
        stream = _MemberStream(packing, _CODECS[packing].open(cursor).read, self._count)
        return iter([ArchiveMember("", stream.buffered)])

    def _zip_members(self, cursor: Cursor, file: IO[bytes] | None) -> Iterator[ArchiveMember]:
        spool = Spool()
        if file is None:  # Its table of contents is at its end.
            spool.append(cursor.chunks(limits.MAX_FILE_BYTES))
        with zipfile.ZipFile(file or spool.file) as archive:
            self._require_room(sum(info.file_size for info in archive.infolist()))
            for info in archive.infolist():
                if not (info.filename.endswith("/") or stat.S_ISLNK(info.external_attr >> 16)):
                    with ExitStack() as stack:
                        opener = partial(self._open_zipped, archive, info, stack)
                        yield ArchiveMember(info.filename, opener)

    def _open_zipped(
        self, archive: zipfile.ZipFile, info: zipfile.ZipInfo, stack: ExitStack
    ) -> IO[bytes]:
        if info.flag_bits & 1:
            raise InputError("encrypted archive", "unpack it with its password")
        with _naming_damage(Packing.Zip):
            if info.compress_type == zipfile.ZIP_BZIP2:  # `zipfile` would unpack it at once.
                packed = copy.copy(info)
                packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
                del packed.CRC  # That of the unpacked bytes, which bzip2 checks for itself.
                stream = cast(IO[bytes], bz2.open(stack.enter_context(archive.open(packed))))  # noqa: SIM115
            else:
                stream = stack.enter_context(archive.open(info))
        step = _LZMA_STEP_BYTES if info.compress_type == zipfile.ZIP_LZMA else CHUNK_BYTES
        return _MemberStream(
            Packing.Zip, lambda n: stream.read(min(n, step)), self._count
        ).buffered()

    def _tar_members(self, cursor: Cursor) -> Iterator[ArchiveMember]:
        with tarfile.open(fileobj=cast(IO[bytes], cursor), mode="r|", tarinfo=_TarHeader) as tar:
            for header in tar:
                if header.isfile() and (contents := tar.extractfile(header)):
                    self._count(header.size if header.issparse() else 0)
                    stream = _MemberStream(Packing.Tar, contents.read)
                    yield ArchiveMember(header.name, stream.buffered)
                else:
                    self._count(members=1)

    def _count(self, size: int = 0, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        self._require_room(0)

    def _require_room(self, size: int) -> None:
        if self._bytes + size > limits.MAX_FILE_BYTES:
            detail = f"it unpacks to more than the limit of {limits.MAX_FILE_BYTES} bytes"
        elif self._members > limits.MAX_ARCHIVE_MEMBERS:
            detail = f"it has more than the limit of {limits.MAX_ARCHIVE_MEMBERS} members"
        else:
            return
        self.excess = LimitError("archive too large", detail)
        raise self.excess


class _MemberStream(io.RawIOBase):
    """The contents of one member. Once reading has failed, it always fails in the same way, so
    that damage which shows inside an inner archive is not forgotten by the outer one.
    """

    def __init__(
        self,
        packing: Packing,
        read: Callable[[int], bytes],
        count: Callable[[int], None] = lambda size: None,
    ) -> None:
        self._packing = packing
        self._read = read
        self._count = count
        self._failure: TranslationError | None = None

    def buffered(self) -> IO[bytes]:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        if self._failure:
            raise self._failure
        try:
            with _naming_damage(self._packing), memoryview(buffer) as view:
                data = self._read(len(view))
                view[: len(data)] = data
            self._count(len(data))
        except TranslationError as error:
            self._failure = error
            raise
        return len(data)


class _TarHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged header for the end of the archive. This one does not."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tar)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from None


@contextmanager
def _naming_damage(packing: Packing) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise InputError("unread archive", f"it may hold AIR, but {error}; unpack it") from None
    except _DAMAGE as error:
        reason = str(error) or "it is truncated"
        if "not a zip file" in reason:  # It starts as one, so its table of contents is missing.
            reason = "it is truncated"
        detail = f"this {packing} file may hold AIR, but cannot be read: {reason}"
        raise InputError("damaged archive", detail) from None


def _ar_members(cursor: Cursor) -> Iterator[ArchiveMember]:
    """The members of a static library, such as `metal-ar` makes, with BSD's or GNU's long names."""

    def read(count: int) -> bytes:
        wanted = min(count, end - cursor.position)
        if len(data := cursor.read(wanted)) < wanted:
            raise EOFError
        return data

    cursor.skip(len(AR_MAGIC))
    long_names = b""
    while header := cursor.read(_AR_HEADER_BYTES):
        name, size = header[:16].rstrip(), header[48:58].strip()
        if not size.isdigit():
            raise ValueError("a member's header is damaged")
        end = cursor.position + int(size)
        if name == b"//":
            long_names = read(_MAX_AR_NAMES_BYTES)
        elif name.startswith(b"#1/") and name[3:].isdigit():
            name = read(min(int(name[3:]), _MAX_AR_NAMES_BYTES))
        elif name.startswith(b"/") and name[1:].isdigit():
            name = long_names[int(name[1:]) :].partition(b"\n")[0]
        if name := name.rstrip(b"/\0"):  # Its own tables have no name.
            stream = _MemberStream(Packing.Ar, read)
            yield ArchiveMember(name.decode(errors="replace"), stream.buffered)
        cursor.skip(end + int(size) % 2 - cursor.position)
