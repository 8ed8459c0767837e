"""Another AIR translator, run as a command: `--translator 'COMMAND {input} {output}'`."""

from __future__ import annotations

import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError
from m2v_gates.workers.process import describe_exit
from metal2vulkan import Attempt, Cascade, Entry, tools
from metal2vulkan.errors import CrashError, TranslationError, UnsupportedError, ValidationError
from metal2vulkan.options import Tier, TransformOptions
from metal2vulkan.spirv import canonicalize_spirv_bytes
from metal2vulkan.target import DEFAULT

PLACEHOLDERS: Final = ("input", "output", "stage", "entry", "local_size", "profile")
_PLACEHOLDER: Final = re.compile(r"(?<!\$)\{([a-z_]+)\}")
_BITCODE: Final = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


@dataclass(frozen=True)
class OutsideTranslator:
    """A translator that is run as a command, with no shell: a shader's name stays one word."""

    words: tuple[str, ...]

    @staticmethod
    def parse(command: str) -> OutsideTranslator:
        """Split a command into words, and check its placeholders.

        Workers run it in their own folders, so a word that names a file here is made absolute.
        """
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise GateError(f"--translator: {error}") from None
        used = set(_PLACEHOLDER.findall(command))
        if unknown := used - set(PLACEHOLDERS):
            known = ", ".join(PLACEHOLDERS)
            raise GateError(f"--translator: unknown placeholder {{{min(unknown)}}}; use {known}")
        if not used >= {"input", "output"}:
            raise GateError("--translator needs both {input} and {output}")
        return OutsideTranslator(
            tuple(
                os.path.abspath(word) if os.path.exists(word) and {".", "/"} & set(word) else word
                for word in words
            )
        )

    def require_program(self) -> None:
        if shutil.which(self.words[0]) is None:
            raise GateError(f"--translator: cannot find the program {self.words[0]}")

    def cascade(self, entry: Entry, options: TransformOptions, profile: str) -> Cascade:
        """Translate and validate, and give the answer the form of a cascade of one tier."""
        spirv = None
        try:
            spirv = self.translate(entry, options, profile)
            environment = options.target.environment
            tools.require_validator().require_valid(spirv, in_process=True, environment=environment)
        except TranslationError as error:
            return Cascade((Attempt(Tier.Primary, spirv, error=error),), error, True)
        return Cascade((Attempt(Tier.Primary, spirv),), None, True)

    def translate(
        self, entry: Entry, options: TransformOptions, profile: str = DEFAULT.name
    ) -> bytes:
        """Run the command on one entry point. Its module is made canonical, but not validated."""
        data = entry.data
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "input.air" if data.startswith(_BITCODE) else "input.ll")
            target = Path(folder, "output.spv")
            source.write_bytes(data)
            is_sized = any("{local_size}" in word for word in self.words)
            size = ",".join(map(str, _local_size(entry, options))) if is_sized else ""
            given = (str(source), str(target), entry.kind, entry.name, size, profile)
            values = dict(zip(PLACEHOLDERS, given, strict=True))
            words = [_PLACEHOLDER.sub(lambda match: values[match[1]], word) for word in self.words]
            try:
                done = subprocess.run(words, cwd=folder, capture_output=True)
            except OSError as error:
                raise GateError(f"--translator: cannot run {words[0]}: {error.strerror}") from None
            said = (
                (done.stderr or done.stdout).decode(errors="replace").replace(folder, ".").strip()
            )
            if not 0 <= done.returncode <= 128:
                raise CrashError(f"the translator {describe_exit(done.returncode)}", said[-600:])
            if done.returncode:
                cause = said.rpartition("\n")[2][:200] or describe_exit(done.returncode)
                raise UnsupportedError(cause.replace(entry.name, "ENTRY"))
            if not target.is_file():
                raise CrashError(
                    "the translator exited with status 0 but wrote nothing", said[-600:]
                )
            try:
                return canonicalize_spirv_bytes(target.read_bytes())
            except TranslationError as error:
                raise ValidationError("the translator's output is not SPIR-V", str(error)) from None


def _local_size(entry: Entry, options: TransformOptions) -> tuple[int, int, int]:
    """The threadgroup size of the options, cut to the kernel's own maximum."""
    from m2v_gates.measure.static_checks.air import UnreadableAirError, read_air  # It loads NumPy.

    try:
        most = read_air(entry.data, entry.name).max_threads
    except UnreadableAirError:  # The translator has its own say on that.
        most = None
    size = options.kernel_local_size
    return (most, 1, 1) if most and math.prod(size) > most else size
