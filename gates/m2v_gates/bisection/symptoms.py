"""The ways in which a case can be broken, each with its test of a commit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import ClassVar, Literal, Self

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.bisection.search import Mark, Reading
from m2v_gates.bisection.trials import CommitTrial
from m2v_gates.measure.records import TranslationResult
from m2v_gates.outcomes import FailureKind, slipped
from m2v_gates.verdicts import TIMEOUTS, Status, VerdictReason
from metal2vulkan.options import Tier


class SymptomKind(StrEnum):
    Outcome = "outcome"
    Tier = "tier"
    Execution = "execution"
    Bytes = "bytes"


class Symptom(ABC):
    kind: ClassVar[SymptomKind]

    @abstractmethod
    def read(self, trial: CommitTrial) -> Reading:
        """Say whether a commit has the symptom."""

    def was_sound(self, recorded: Baseline) -> bool:
        """Whether a baseline shows that the case once lacked the symptom."""
        return False

    def since(self, base: CommitTrial) -> Self:
        """The same symptom, for a branch that starts at `base`."""
        return self

    def absent(self) -> Reading:
        """The reading of a commit that lacks the case."""
        return Reading(Mark.Absent, "no such case")

    def unusable(self, why: str) -> Reading:
        """The reading of a commit whose corpus cannot be read, or whose translator cannot run."""
        return Reading(Mark.Skipped, why)


@dataclass(frozen=True)
class CaseGone(Symptom):
    kind = SymptomKind.Outcome

    def read(self, trial: CommitTrial) -> Reading:
        return Reading(Mark.Good, "in the corpus")

    def was_sound(self, recorded: Baseline) -> bool:
        return bool(recorded.input)

    def absent(self) -> Reading:
        return Reading(Mark.Bad, "no such case")


@dataclass(frozen=True)
class CannotRun(Symptom):
    """The manifest or a sidecar is damaged, or the translator does not start."""

    kind = SymptomKind.Outcome

    def read(self, trial: CommitTrial) -> Reading:
        return Reading(Mark.Good, _describe(trial.translation()))

    def was_sound(self, recorded: Baseline) -> bool:
        return bool(recorded.input)

    def unusable(self, why: str) -> Reading:
        return Reading(Mark.Bad, why, why)


@dataclass(frozen=True)
class NoModule(Symptom):
    kind = SymptomKind.Outcome
    failure: FailureKind
    """How the bad revision fails."""
    tier: Tier | None = None
    """The tier to force."""

    def read(self, trial: CommitTrial) -> Reading:
        result = trial.translation(self.tier, static=self.failure is FailureKind.Invalid)
        text = f"forced to {self.tier}: " * bool(self.tier) + _describe(result)
        if result.outcome is FailureKind.TimedOut and self.failure is not FailureKind.TimedOut:
            return Reading(Mark.Skipped, text)
        return Reading(
            Mark.Bad if result.failed else Mark.Good, text, (result.outcome, result.cause)
        )

    def was_sound(self, recorded: Baseline) -> bool:
        return self.tier in recorded.forced if self.tier else isinstance(recorded.outcome, Tier)


@dataclass(frozen=True)
class UnmetExpectation(Symptom):
    """The outcome is not the one that the manifest or the sidecar states."""

    kind = SymptomKind.Outcome

    def read(self, trial: CommitTrial) -> Reading:
        expect = trial.case.expect
        result = trial.translation(static=bool(expect and expect.outcome is FailureKind.Invalid))
        if not (expect and expect.outcome) or (
            expect.outcome == result.outcome and expect.message in result.message
        ):
            return Reading(Mark.Good, _describe(result))
        expected = f"{expect.outcome} {expect.message}".strip()
        return Reading(Mark.Bad, f"{_describe(result)}, where the corpus expects {expected}")

    def was_sound(self, recorded: Baseline) -> bool:
        return bool(recorded.input)  # `refresh` records no unmet expectation.


@dataclass(frozen=True)
class LaterTier(Symptom):
    kind = SymptomKind.Tier
    tier: Tier
    """That of the bad revision. Any earlier one is good."""

    def read(self, trial: CommitTrial) -> Reading:
        result = trial.translation()
        if result.failed:
            return Reading(Mark.Skipped, _describe(result))
        mark = Mark.Good if slipped(result.outcome, self.tier) else Mark.Bad
        return Reading(mark, _describe(result), result.outcome)

    def was_sound(self, recorded: Baseline) -> bool:
        return slipped(recorded.outcome, self.tier)


@dataclass(frozen=True)
class NoMatch(Symptom):
    kind = SymptomKind.Execution
    execution: str
    status: Status
    """That of the bad revision. Where it is a mismatch, an inconclusive run says nothing."""

    def read(self, trial: CommitTrial) -> Reading:
        (verdict,) = trial.verdicts([self.execution])
        text = ": ".join(filter(None, (f"{verdict.status} in {self.execution}", verdict.reason)))
        if verdict.status is Status.Match:
            return Reading(Mark.Good, text)
        is_unrun = verdict.reason in (VerdictReason.NotTranslated, *TIMEOUTS)
        if verdict.status is Status.Inconclusive and (is_unrun or self.status is Status.Mismatch):
            return Reading(Mark.Skipped, f"{text}: {verdict.detail}".removesuffix(": "))
        return Reading(Mark.Bad, text, (verdict.status, verdict.reason))

    def was_sound(self, recorded: Baseline) -> bool:
        return self.execution in recorded.matches


Digested = Literal["spirv", "reflection", "input"]
"""The fields of `Baseline` that hold digests."""


@dataclass(frozen=True)
class OtherDigest(Symptom):
    kind = SymptomKind.Bytes
    field: Digested
    good: str
    has_module: bool
    """Whether the bad revision has one. A commit that has none then says nothing of its bytes."""

    def read(self, trial: CommitTrial) -> Reading:
        found = digest_of(trial, self.field)
        name = {"spirv": "bytes"}.get(self.field, self.field)
        if self.field != "input" and (result := trial.translation()).failed:
            if self.has_module and found != self.good:
                return Reading(Mark.Skipped, _describe(result))
            return Reading(Mark.Good if found == self.good else Mark.Bad, _describe(result), found)
        return Reading(Mark.Good if found == self.good else Mark.Bad, f"{name} {found}", found)

    def was_sound(self, recorded: Baseline) -> bool:
        return bool(getattr(recorded, self.field) == self.good)

    def since(self, base: CommitTrial) -> Self:
        """The branch may have started before a change that is not its own."""
        return replace(self, good=digest_of(base, self.field))


def digest_of(trial: CommitTrial, field: Digested) -> str:
    if field == "input":
        return trial.case.input_digest()
    result = trial.translation()
    return result.fingerprint if field == "spirv" else result.reflection


def _describe(result: TranslationResult) -> str:
    return f"{result.outcome}: {result.message}" if result.failed else f"tier {result.outcome}"
