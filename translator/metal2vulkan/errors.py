"""Every error that the translator raises."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class DecidingConstant:
    """A function constant that was left open, and on which a refusal depends."""

    index: int
    """n of `[[function_constant(n)]]`."""
    name: str

    def __str__(self) -> str:
        return f"{self.index} ({self.name})"


class TranslationError(Exception):
    """The base of every error.

    `cause` is the part of the message that is the same for every shader failing in this way, so
    that failures can be grouped. `detail` names the offending item.
    """

    constants: tuple[DecidingConstant, ...] = ()
    """If values for function constants can remove the cause: those constants, by index."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}" if self.detail else self.cause


class InputError(TranslationError):
    """The input is damaged, is not AIR, or does not hold what was asked for."""


class OptionError(TranslationError, ValueError):
    """An option is malformed or does not fit the shader."""


class UnsupportedError(TranslationError):
    """The input is sound AIR that uses something with no translation."""


class LimitError(TranslationError):
    """The input is past one of the limits in `metal2vulkan.limits`."""


class TimeLimitError(LimitError):
    """The worker ran out of time."""


class TierError(TranslationError):
    """This tier cannot express the shader. A later tier may."""


class TargetError(TierError):
    """The module needs a feature that is lacking or excluded, or is past a limit of the device."""

    avoided_by: tuple[str, ...] = ()
    """The later tiers that may fit, or `emulate`. The cascade tries no others."""


class ValidationError(TranslationError):
    """spirv-val rejected the module."""


class ValidatorError(TranslationError):
    """spirv-val gave no verdict: it is missing, crashed or ran out of time."""


class CrashError(TranslationError):
    """LLVM aborted, as it does on some damaged bitcode, or the translator has a bug."""
