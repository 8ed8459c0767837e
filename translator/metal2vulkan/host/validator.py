"""Finds spirv-val, and runs it as a program or as a library."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Final

from metal2vulkan import env_vars, limits
from metal2vulkan.errors import OptionError, ValidationError, ValidatorError
from metal2vulkan.host import isolation

TARGET_ENV: Final = "vulkan1.3"
"""The environment of the default profile."""
_ENVIRONMENTS: Final = ("vulkan1.1", "vulkan1.2", TARGET_ENV)

_MAX_IN_PROCESS_BYTES: Final = 1 << 19
"""A call into the library cannot be timed out, so larger modules go to the program."""
_RECONVERGENCE: Final = b"SPV_KHR_maximal_reconvergence"


@dataclass(frozen=True)
class Validator:
    """One installation of spirv-val."""

    path: str
    library: str | None = None
    """The shared library that was installed with the program, which holds the same validator."""
    environment: Mapping[str, str] | None = field(default=None, compare=False, repr=False)
    """What the program runs in. A worker's own is as old as the worker."""

    def version(self) -> str:
        """The first line of `spirv-val --version`."""
        code, output = self._run(["--version"], limits.MAX_VALIDATOR_SECONDS)
        if code:
            raise ValidatorError("spirv-val does not run", f"{self.path}: {output}")
        return output.partition("\n")[0]

    def check(
        self,
        spirv: bytes,
        *,
        in_process: bool = False,
        timeout: float | None = None,
        tmp: str | os.PathLike[str] | None = None,
        environment: str = TARGET_ENV,
    ) -> str | None:
        """None if the module is valid for `environment`, such as `vulkan1.1`, else why not.

        A crash or a timeout is no verdict, and raises `ValidatorError`. `in_process` saves
        starting the program where `library` is known, at the risk of the calling process.

        A validator from before 2024 rejects every module that asks for maximal reconvergence. It
        is given the module without that request, and the mode's own rules are checked here.
        """
        if environment not in _ENVIRONMENTS:
            choices = ", ".join(_ENVIRONMENTS)
            raise OptionError("bad option", f"environment takes {choices}; not {environment!r}")
        timeout = _time_limit() if timeout is None else timeout
        verdict = partial(self._verdict, in_process=in_process, timeout=timeout, tmp=tmp)
        if _RECONVERGENCE in spirv:
            from metal2vulkan.spirv import reconvergence

            if self not in _knows_reconvergence:
                probe = reconvergence.smallest_module()
                _knows_reconvergence[self] = not verdict(probe, TARGET_ENV)
            if not _knows_reconvergence[self] and (plain := reconvergence.without_request(spirv)):
                return verdict(plain, environment) or reconvergence.broken_rule(plain)
        return verdict(spirv, environment)

    def _verdict(
        self,
        spirv: bytes,
        environment: str,
        in_process: bool,
        timeout: float,
        tmp: str | os.PathLike[str] | None,
    ) -> str | None:
        whole_words = len(spirv) % 4 == 0 and 0 < len(spirv) <= _MAX_IN_PROCESS_BYTES
        library = self.library if in_process and whole_words else None
        if library and (validate := _load(library, environment)):
            return validate(spirv)
        import tempfile

        try:
            with tempfile.NamedTemporaryFile(suffix=".spv", dir=tmp) as file:
                file.write(spirv)
                file.flush()
                code, output = self._run(["--target-env", environment, file.name], timeout)
        except OSError as error:
            raise ValidatorError("cannot write the module for spirv-val", str(error)) from None
        if code not in (0, 1):
            how = f"signal {-code}" if code < 0 else f"exit code {code}"
            raise ValidatorError("spirv-val crashed", f"{self.path}: {how} {output}".rstrip())
        return (output or "rejected without a message") if code else None

    def require_valid(
        self,
        spirv: bytes,
        *,
        in_process: bool = False,
        timeout: float | None = None,
        tmp: str | os.PathLike[str] | None = None,
        environment: str = TARGET_ENV,
    ) -> None:
        """As `check`, but a rejection raises `ValidationError`."""
        message = self.check(
            spirv, in_process=in_process, timeout=timeout, tmp=tmp, environment=environment
        )
        if message is not None:
            raise ValidationError("spirv-val rejected the module", message)

    def _run(self, arguments: list[str], timeout: float) -> tuple[int, str]:
        import subprocess

        try:
            done = subprocess.run(
                [self.path, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=self.environment,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise ValidatorError("spirv-val ran out of time", f"over {timeout:g} s") from None
        except OSError as error:
            raise ValidatorError("spirv-val does not run", str(error)) from None
        return done.returncode, done.stdout.decode(errors="replace").strip()


_knows_reconvergence: Final[dict[Validator, bool]] = {}
"""Of each validator that this process has asked."""


def _time_limit() -> float:
    """The seconds for one module. Whoever allows a translation more allows the validator more."""
    allowed = isolation.time_limit() if env_vars.TIMEOUT.get() else 0
    return max(limits.MAX_VALIDATOR_SECONDS, allowed)


@cache
def _load(library: str, name: str) -> Callable[[bytes], str | None] | None:
    """The library's validator with the program's default options, if the library loads."""
    import ctypes
    from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

    class Diagnostic(ctypes.Structure):
        _fields_ = (
            ("line", c_size_t),
            ("column", c_size_t),
            ("index", c_size_t),
            ("text", c_char_p),
        )

    class Binary(ctypes.Structure):
        _fields_ = (("code", c_char_p), ("words", c_size_t))

    try:
        api = ctypes.CDLL(library)
        set_friendly_names = api.spvValidatorOptionsSetFriendlyNames
    except (OSError, AttributeError):
        return None
    environment = c_int()
    api.spvParseTargetEnv.restype = ctypes.c_bool
    if not api.spvParseTargetEnv(name.encode(), byref(environment)):
        return None
    api.spvContextCreate.restype = api.spvValidatorOptionsCreate.restype = c_void_p
    context = c_void_p(api.spvContextCreate(environment))
    named, nameless = (c_void_p(api.spvValidatorOptionsCreate()) for _ in range(2))
    set_friendly_names(nameless, False)

    def validate(spirv: bytes, options: c_void_p) -> str | None:
        binary, diagnostic = Binary(spirv, len(spirv) // 4), POINTER(Diagnostic)()
        failed = api.spvValidateWithOptions(context, options, byref(binary), byref(diagnostic))
        message = "rejected without a message"
        if diagnostic:
            found = diagnostic.contents
            message = f"error: line {found.index}: {found.text.decode(errors='replace')}".strip()
            api.spvDiagnosticDestroy(diagnostic)
        return message if failed else None

    # Naming the ids takes a pass of its own, and serves only the message of a rejection.
    return lambda spirv: validate(spirv, nameless) and validate(spirv, named)


def _library_of(program: str) -> str | None:
    """The shared library in the program's own prefix. A script stands for nothing but itself."""
    folder, name = os.path.split(os.path.realpath(program))
    if name != "spirv-val":
        return None
    file = "libSPIRV-Tools-shared" + (".dylib" if sys.platform == "darwin" else ".so")
    for libraries in ("lib", "lib64", f"lib/{os.uname().machine}-linux-gnu"):
        library = os.path.join(os.path.dirname(folder), libraries, file)
        if os.path.exists(library):
            with open(program, "rb") as executable:
                return None if executable.read(2) == b"#!" else library
    return None


def find_validator() -> Validator | None:
    """The validator that `METAL2VULKAN_SPIRV_VAL` names, else the one on PATH, else None."""
    import shutil

    named = env_vars.SPIRV_VAL.get()
    program = shutil.which(named or "spirv-val")
    if program is None:
        if named:
            raise ValidatorError("spirv-val not found", f"{env_vars.SPIRV_VAL.name}={named}")
        return None
    program = os.path.abspath(program)
    return Validator(program, _library_of(program), dict(os.environ))


def require_validator() -> Validator:
    if validator := find_validator():
        return validator
    raise ValidatorError("spirv-val not found", f"put it on PATH or in {env_vars.SPIRV_VAL.name}")
