"""What makes a run fail. Result files store the strings of these kinds, so none may change."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from m2v_gates.diffs.edits import EditClass
from m2v_gates.typed_json import from_json


class FindingKind(StrEnum):
    # byte-baseline
    MissingBaseline = "missing baseline"
    OrphanedBaseline = "orphaned baseline"
    BytesChanged = "bytes changed"
    FailsDifferently = "fails differently"
    DisassemblyDiffers = "stored disassembly differs"
    ReflectionChanged = "reflection changed"

    # byte-determinism
    Nondeterministic = "nondeterministic"
    FailedVerification = "failed verification"
    StaleCache = "stale cache"

    # primary-validity
    InputChanged = "input changed"
    NoLongerPrimary = "no longer primary-valid"
    Invalid = "invalid"
    Crashed = "crashed"
    TimedOut = "timed-out"
    ExpectedAnotherTier = "expected another tier"
    ExpectedFailurePasses = "expected failure passes"
    ExpectedFailureDiffers = "expected failure fails differently"
    NothingTranslated = "no case is translated"
    LoweredFloor = "lowered floor"
    DroppedCase = "dropped case"
    Moved = "moved"
    WouldLowerFloor = "would lower the floor"

    # retry-tier
    Slipped = "slipped"
    InvalidWhenForced = "invalid when forced"
    CrashedWhenForced = "crashed when forced"
    TimedOutWhenForced = "timed-out when forced"
    TierRefuses = "a tier no longer accepts it"
    TierNotExercised = "tier not exercised"

    # execution
    Mismatch = "mismatch"
    NoLongerMatches = "no longer matches"

    # No failure, but work that a gate could not judge.
    OutOfTime = "out of time"


@dataclass(frozen=True)
class EditClasses:
    """The kind of a finding of `m2v-gates diff`: the classes of the case's edits."""

    classes: tuple[EditClass, ...]

    def __str__(self) -> str:
        return ", ".join(self.classes)


@dataclass(frozen=True)
class Violation:
    """What a gate objects to. The run makes a `Finding` of it."""

    kind: FindingKind
    detail: str = ""
    execution: str = ""
    """The execution in which it showed: `default` or a forced tier."""


@dataclass(frozen=True)
class Finding:
    """One reason for which a run fails."""

    gate: str
    case: str
    """Empty when it concerns the whole run."""
    kind: FindingKind | EditClasses
    detail: str = ""
    command: str = ""
    """Reproduces it."""

    def to_json(self) -> dict[str, str]:
        return {name: str(value) for name, value in vars(self).items()}

    @staticmethod
    def from_json(plain: object) -> Finding:
        texts = from_json(dict[str, str], plain)
        return Finding(kind=_kind(texts.pop("kind")), **texts)


def _kind(text: str) -> FindingKind | EditClasses:
    if text in list(FindingKind):
        return FindingKind(text)
    return EditClasses(tuple(map(EditClass, text.split(", "))))
