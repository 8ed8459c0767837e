"""How the translation of a case ends: with the module of a tier, or in a failure."""

from __future__ import annotations

from enum import StrEnum
from typing import Final, TypeAlias

from metal2vulkan.options import Tier


class FailureKind(StrEnum):
    """Why a case has no module."""

    Refused = "refused"
    Invalid = "invalid"
    Crashed = "crashed"
    TimedOut = "timed-out"


Outcome: TypeAlias = Tier | FailureKind

OUTCOMES: Final[tuple[Outcome, ...]] = (*Tier, *FailureKind)
"""From best to worst."""
RETRY_TIERS: Final = tuple(tier for tier in Tier if tier is not Tier.Primary)
ADDRESS_TIERS: Final = (Tier.Psb, Tier.Bda)
"""Those that need device addresses."""
TRANSIENT: Final = frozenset({FailureKind.Crashed, FailureKind.TimedOut})
"""The failures that the machine may have caused, and that another run may not repeat."""


def parse_outcome(name: str) -> Outcome | None:
    return next((outcome for outcome in OUTCOMES if outcome == name), None)


def slipped(old: str | None, new: str | None) -> bool:
    """Whether a case that had a module now has a later tier's, or none."""
    return old in list(Tier) and new in OUTCOMES[OUTCOMES.index(old) + 1 :]
