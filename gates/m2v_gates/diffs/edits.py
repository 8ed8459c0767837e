"""One difference between two translations, and the classes that reviewers sort them into."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, NotRequired, TypedDict


class EditClass(StrEnum):
    Capability = "capability"
    """What a device must have."""
    Interface = "interface"
    """What a host must know."""
    Body = "body"
    Outcome = "outcome"
    """A change that is in no module: a case came, went, moved tier or fails in another way."""
    Unknown = "unknown"
    """The module changed, but the earlier one cannot be had."""


@dataclass(frozen=True)
class ModuleEdit:
    """One line that was added, removed or replaced."""

    kind: EditClass
    lines: tuple[str, ...]
    """Each starts with `-`, `+` or `~`."""
    signature: str
    """What it shares with others of its kind. Empty if it only follows from other edits, as the
    declaration of a constant does."""


def remark(kind: EditClass, text: str, signature: str | None = None) -> ModuleEdit:
    """An edit that is described in words. By default these are also its signature."""
    return ModuleEdit(kind, (f"~ {text}",), text if signature is None else signature)


class RewriteOperand(NamedTuple):
    """A leaf of a rewrite's expressions."""

    identity: int
    """Equal for two leaves of one rewrite that are the same value."""
    number: int | float | None = None
    """The value of a literal, or of a constant in all its lanes. An integer is read as signed."""


@dataclass(frozen=True)
class Rewrite:
    """One place where an expression became another, such as `OpIMul(x, 8)` to a shift by 3."""

    shape: tuple[str, ...]
    """Its text, cut at each operand. Ids, types and constants are not in it."""
    inputs: tuple[RewriteOperand, ...] = ()
    outputs: tuple[RewriteOperand, ...] = ()
    """The operands of the old expression and of the new one."""
    width: int | None = None
    """The bits in a lane of its result."""


@dataclass(frozen=True)
class CaseDiff:
    """How one case changed: the edits to show, and the rewrites by which it is grouped."""

    edits: tuple[ModuleEdit, ...] = ()
    rewrites: frozenset[Rewrite] = frozenset()

    @staticmethod
    def of(*remarks: ModuleEdit) -> CaseDiff:
        """Edits that are described in words, each with its signature for a rewrite."""
        return CaseDiff(remarks, frozenset(Rewrite((each.signature,)) for each in remarks))

    def __add__(self, other: CaseDiff) -> CaseDiff:
        return CaseDiff(self.edits + other.edits, self.rewrites | other.rewrites)


class DiffSummary(TypedDict):
    """A group of cases that changed by the same rules, as result files store it."""

    key: str
    classes: list[EditClass]
    cases: list[str]
    example: str
    lines: list[str]
    """The example's edits."""
    rules: NotRequired[list[str]]
