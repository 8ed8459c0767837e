"""One difference between two translations, and the classes that reviewers sort them into."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict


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
    """What it shares with the same change in another module, by which cases are grouped. Empty if
    it only follows from other edits, as the declaration of a constant does."""


def remark(kind: EditClass, text: str, signature: str | None = None) -> ModuleEdit:
    """An edit that is described in words. By default these are also its signature."""
    return ModuleEdit(kind, (f"~ {text}",), text if signature is None else signature)


class DiffSummary(TypedDict):
    """A group of cases with the same edits, as result files store it."""

    key: str
    classes: list[EditClass]
    cases: list[str]
    example: str
    lines: list[str]
    """The example's edits."""
