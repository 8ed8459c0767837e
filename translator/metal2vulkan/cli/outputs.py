"""Writes the command's files. Each replaces only an earlier file of its own kind."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import BinaryIO, Final, NamedTuple

from metal2vulkan.cli.streams import STREAM, output_name, standard_output
from metal2vulkan.container.entry import Entry, StoredModule
from metal2vulkan.errors import OptionError, TranslationError
from metal2vulkan.files import is_replaceable, replacing, safe_name


class OutputError(TranslationError):
    """A result cannot be written."""

    @classmethod
    def of(cls, path: str, error: OSError) -> OutputError:
        return cls("cannot write the output", f"{output_name(path)}: {error.strerror}")


class OutputKind(NamedTuple):
    name: str
    opening: bytes
    """A regular expression for the start of every such file."""


MODULE: Final = OutputKind("a SPIR-V module", rb"\x03\x02\x23\x07|\x07\x23\x02\x03")
REFLECTION: Final = OutputKind(
    "a reflection",
    rb'\{\s*("stage":\s*"\w+",\s*"entry_point"|"format_version":\s*\d+,\s*"modules")',
)


class OutputFile(NamedTuple):
    path: str
    kind: OutputKind
    data: bytes


def default_output(path: str, module: StoredModule, suffix: str = ".spv") -> str:
    """Beside the input. For a folder, which may be a signed app, in the working folder."""
    if isinstance(module, Entry) and module.file:
        return safe_name(module.name) + suffix
    return os.path.splitext(path)[0] + suffix


def require_distinct(inputs: Iterable[str], outputs: Iterable[str]) -> None:
    """Refuses an output that is an input or another output."""
    taken = {os.path.realpath(path) for path in inputs if path != STREAM}
    for path in (os.path.realpath(path) for path in outputs if path != STREAM):
        if path in taken and path != os.devnull:
            raise OptionError("bad option", "the input and the outputs must be different files")
        taken.add(path)


def require_replaceable(path: str, kind: OutputKind) -> None:
    if path != STREAM and not is_replaceable(path, kind.opening):
        detail = f"{path} exists and is not {kind.name}; name another file, or remove it"
        raise OutputError("cannot write the output", detail)


def opened(path: str) -> AbstractContextManager[BinaryIO]:
    """Standard output, or a file that replaces `path` once the block ends without an error."""
    return standard_output() if path == STREAM else replacing(path)


def write_together(outputs: Sequence[OutputFile]) -> None:
    """No file is replaced until all have been written. Standard output is written last."""
    outputs = sorted(outputs, key=lambda output: output.path == STREAM)
    try:
        with ExitStack() as stack:
            files = []
            for path, _, _ in outputs:
                files.append(stack.enter_context(opened(path)))
            for path, kind, _ in outputs:
                require_replaceable(path, kind)
            for file, (path, _, data) in zip(files, outputs, strict=True):  # noqa: B007
                file.write(data)
                file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError.of(path, error) from None
