"""Puts a commit's case and translator together, and reads a symptom from them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from m2v_gates.bisection.cases import CaseVersions
from m2v_gates.bisection.search import Reading
from m2v_gates.bisection.symptoms import Symptom
from m2v_gates.bisection.translators import TranslatorVersions
from m2v_gates.bisection.trials import CommitTrial, TrialResults
from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError
from m2v_gates.history.repository import Commit
from m2v_gates.verdicts import JudgeSettings
from m2v_gates.workers.pool import Pool


@dataclass
class Bench:
    """Makes the trials of one case. A commit that changed nothing of theirs costs no second run."""

    cases: CaseVersions
    translators: TranslatorVersions
    override: Callable[[Case], Case]
    """Applies the options of the command line."""
    pool: Pool
    settings: JudgeSettings
    _cases: dict[Commit, Case | None] = field(default_factory=dict)
    _known: dict[object, TrialResults] = field(default_factory=lambda: defaultdict(TrialResults))

    def case(self, commit: Commit) -> Case | None:
        if commit not in self._cases:
            case = self.cases.at(commit)
            self._cases[commit] = case and self.override(case)
        return self._cases[commit]

    def trial(self, commit: Commit, stand_in: Case | None = None) -> CommitTrial | None:
        """None if the commit lacks the case, and none stands in. Raises `GateError` if its corpus
        cannot be read or its translator is missing.
        """
        if (case := self.case(commit) or stand_in) is None:
            return None
        version = self.translators.at(commit)
        known = self._known[version.digest, case.id, case.input_digest()]
        return CommitTrial(case, version, self.pool, self.settings, known)


@dataclass(frozen=True)
class SymptomJudge:
    """Reads one symptom from each commit that it is asked about, once."""

    bench: Bench
    symptom: Symptom
    on_reading: Callable[[Commit, Reading], None]
    stand_in: Case | None = None
    """The case for the commits that lack it, whose translators may be at fault all the same."""
    readings: dict[Commit, Reading] = field(default_factory=dict, compare=False)

    def read(self, commit: Commit) -> Reading:
        if commit not in self.readings:
            try:
                trial = self.trial(commit)
                reading = self.symptom.read(trial) if trial else self.symptom.absent()
            except GateError as error:
                reading = self.symptom.unusable(" ".join(str(error).split("\n")[:2]))
            self.readings[commit] = reading
            self.on_reading(commit, reading)
        return self.readings[commit]

    def trial(self, commit: Commit) -> CommitTrial | None:
        return self.bench.trial(commit, self.stand_in)

    def lending(self, commit: Commit) -> SymptomJudge:
        """A judge for which this commit's case stands in."""
        stand_in = self.stand_in
        with suppress(GateError):
            stand_in = self.bench.case(commit) or stand_in
        return replace(self, stand_in=stand_in, readings={})

    def for_branch(self, base: Commit, merge: Commit) -> SymptomJudge:
        judge = self.lending(merge)
        with suppress(GateError):
            if trial := judge.trial(base):
                return replace(judge, symptom=self.symptom.since(trial))
        return judge
