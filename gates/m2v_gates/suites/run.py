"""One run of the harness: what was asked, what was measured and what was found."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final

from m2v_gates.baselines.changes import ChangeSummary
from m2v_gates.corpus.manifest import Publication
from m2v_gates.corpus.profiles import ProfileFloor
from m2v_gates.corpus.selection import Selection
from m2v_gates.diffs.edits import DiffSummary
from m2v_gates.errors import GateError
from m2v_gates.executions import DEFAULT, exec_flags
from m2v_gates.measure.records import CaseRecord
from m2v_gates.storage import digest
from m2v_gates.suites import EXECUTION, GATES, RETRY_TIER
from m2v_gates.suites.findings import Finding, Violation
from m2v_gates.verdicts import Status, VerdictReason

NO_EXECUTION_VERDICT: Final = (
    "execution could not judge: cases translated, but no execution of theirs was conclusive"
)
OUT_OF_TIME: Final = "could not judge what ran out of time, also when it ran alone"
"""How the error of such a run starts."""


class RunStatus(StrEnum):
    """In the order of their exit codes, from 0."""

    Pass = "pass"
    Fail = "fail"
    Error = "error"


@dataclass(frozen=True)
class RunProfile:
    """What `--profile` named."""

    name: str
    digest: str
    """Of its content."""


@dataclass
class GateRun:
    """One command's run over a corpus. Its fields are the keys of the result file."""

    command: str
    corpus: str
    selection: Selection
    gates: Sequence[str] = ()
    """The names of the gates that judge this run."""
    skipped: Sequence[str] = ()
    """The names of those that `--gate` or `--skip` left out."""
    recorded_only: bool = False
    """Beyond the samples, it takes only the cases and the matches that the baselines record."""
    unrecorded: int = 0
    """How many cases that has left out."""
    baselines: str = ""
    baselines_digest: str = ""
    translator: str = ""
    """The command of an outside translator."""
    flags: Sequence[str] = ()
    """Further arguments that a command needs to reproduce a finding."""
    planned: int = 0
    planned_digest: str = ""
    """The number and a digest of the ids that all shards together have to run."""
    tools: dict[str, str] = field(default_factory=dict)
    records: list[CaseRecord] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    standing: list[Finding] = field(default_factory=list)
    """The findings that `merge` could not make again. `judge` puts them among `findings`."""
    notes: list[str] = field(default_factory=list)
    changes: list[ChangeSummary] = field(default_factory=list)
    """What `refresh` changed, or would change."""
    diffs: list[DiffSummary] = field(default_factory=list)
    """The groups of equal changes, where they were looked for."""
    cache: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    error: str = ""
    """Why there is no verdict."""
    publication: dict[str, Publication] = field(default_factory=dict)
    """For `rate`: by the name of each source of which the manifest says any."""
    profile: RunProfile | None = None
    unchecked: dict[str, str] = field(default_factory=dict)
    """By the name of each profile whose device is not here: why it cannot be opened."""

    def __post_init__(self) -> None:
        self.out_of_time: list[Finding] = []
        """What the gates could not judge. It follows from the records, so no file holds it."""
        self.floor: ProfileFloor | None = None
        """That of `--profile`, in a run that reads baselines."""

    @property
    def has_every_case(self) -> bool:
        """Those of its profile, if `--profile` names one."""
        return not (self.selection.is_filtered or self.selection.shard)

    @property
    def is_partial(self) -> bool:
        return bool(self.skipped or self.unchecked) or self.recorded_only or not self.has_every_case

    @property
    def has_execution_verdict(self) -> bool:
        verdicts = (v for record in self.records for v in record.executions.values())
        return any(verdict.status is not Status.Inconclusive for verdict in verdicts)

    @property
    def is_execution_unjudged(self) -> bool:
        """Whether the execution gate had modules to judge, and reached a verdict on none."""
        if EXECUTION.name not in self.gates or self.has_execution_verdict:
            return False
        return any(map(_has_module, self.records))

    @property
    def ran_gates(self) -> bool:
        """Whether the gates were applied, as opposed to an error that came before them."""
        return self.error in ("", NO_EXECUTION_VERDICT) or self.error.startswith(OUT_OF_TIME)

    @property
    def status(self) -> RunStatus:
        if self.error:
            return RunStatus.Error
        return RunStatus.Fail if self.findings else RunStatus.Pass

    @property
    def exit_code(self) -> int:
        return list(RunStatus).index(self.status)

    def choose_gates(self, only: Sequence[str], skip: Sequence[str]) -> None:
        """Set `gates` and `skipped`. An outside translator has no tiers, so retry-tier is in
        neither.
        """
        usable = [gate for gate in GATES if not (self.translator and gate == RETRY_TIER.name)]
        self.gates = [gate for gate in usable if gate in (only or usable) and gate not in skip]
        self.skipped = [gate for gate in usable if gate not in self.gates]
        if not self.gates:
            raise GateError("empty selection: no gate is left to run")

    def plan(self, ids: Iterable[str]) -> None:
        """Note the cases that all shards together have to run."""
        ordered = sorted(ids)
        self.planned, self.planned_digest = len(ordered), digest(ordered)

    def replay(self, command: str, *arguments: str, last: Sequence[str] = ()) -> str:
        """Make a shell command that runs on the same corpus, with the same translator.

        `last` comes after the run's own flags, and so overrides them.
        """
        words = ["m2v-gates", command, self.corpus, *arguments, *self.flags, *last]
        if command in ("check", "diff") and self.baselines:
            words += ["--baselines", self.baselines]
        if self.translator:
            words += ["--translator", self.translator]
        return shlex.join(words)

    def finding(self, gate: str, record: CaseRecord, violation: Violation) -> Finding:
        """Make a finding of a violation, with the command that reproduces it."""
        arguments = ["--case", record.id]
        if violation.execution:
            command = self.replay("exec", *arguments, last=exec_flags(violation.execution))
        else:
            whole = [] if record.sampled else ["--full"]
            command = self.replay("check", *arguments, "--gate", gate, *whole)
        tier = f"{violation.execution}: " if violation.execution not in ("", DEFAULT) else ""
        return Finding(gate, record.id, violation.kind, tier + violation.detail, command)


def _has_module(record: CaseRecord) -> bool:
    if record.result and not record.result.failed:
        return True
    return any(v.reason is not VerdictReason.NotTranslated for v in record.executions.values())
