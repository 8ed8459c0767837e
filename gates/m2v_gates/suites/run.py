"""One run of the harness: what was asked, what was measured and what was found."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from m2v_gates.baselines.changes import losses, orphans
from m2v_gates.baselines.ledger import Baseline, slipped
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import DEFAULT, Case
from m2v_gates.corpus.manifest import Manifest
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.measure.records import Record
from m2v_gates.storage import digest
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, FLOOR, GATES, RETRY_TIER
from m2v_gates.suites.execution import is_beyond_device, known_fault
from m2v_gates.suites.gate import Drivers, Fault, Finding
from m2v_gates.verdicts import Status


@dataclass
class Run:
    command: str
    corpus: str
    selection: Selection
    gates: Sequence[str] = ()
    """Those that judge this run."""
    skipped: Sequence[str] = ()
    """Those that were asked to stand aside."""
    baselines: str = ""
    baselines_digest: str = ""
    translator: str = ""
    """The command of an outside translator."""
    flags: Sequence[str] = ()
    """Further arguments that a replay needs."""
    planned: int = 0
    planned_digest: str = ""
    """The number and a digest of the ids that all shards together have to run."""
    tools: dict[str, str] = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    standing: list[Finding] = field(default_factory=list)
    """The findings that need no measurement. `judge` puts them among `findings`."""
    notes: list[str] = field(default_factory=list)
    changes: list[dict[str, Any]] = field(default_factory=list)
    """What `refresh` changed, or would change."""
    diffs: list[dict[str, Any]] = field(default_factory=list)
    """The groups of equal changes, where they were looked for."""
    cache: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    error: str = ""
    """Why there is no verdict."""

    @property
    def has_every_case(self) -> bool:
        return not (self.selection.is_filtered or self.selection.shard)

    @property
    def is_partial(self) -> bool:
        return bool(self.skipped) or not self.has_every_case

    @property
    def exit_code(self) -> int:
        return 2 if self.error else 1 if self.findings else 0

    def choose_gates(self, only: Sequence[str], skip: Sequence[str]) -> None:
        """An outside translator has no tiers to force, so that gate does not apply to it."""
        usable = [gate for gate in GATES if not (self.translator and gate == RETRY_TIER.name)]
        self.gates = [gate for gate in usable if gate in (only or usable) and gate not in skip]
        self.skipped = [gate for gate in usable if gate not in self.gates]
        if not self.gates:
            raise GateError("empty selection: no gate is left to run")

    def plan(self, ids: Iterable[str]) -> None:
        ordered = sorted(ids)
        self.planned, self.planned_digest = len(ordered), digest(ordered)

    def replay(self, command: str, *arguments: str) -> str:
        """A shell command on the same corpus, with the same translator."""
        words = ["m2v-gates", command, self.corpus, *arguments, *self.flags]
        if command in ("check", "diff") and self.baselines:
            words += ["--baselines", self.baselines]
        if self.translator:
            words += ["--translator", self.translator]
        return shlex.join(words)

    def finding(self, gate: str, record: Record, fault: Fault) -> Finding:
        arguments = ["--case", record.id]
        if fault.execution:
            forced = [] if fault.execution == DEFAULT else ["--tier", fault.execution]
            command = self.replay("exec", *arguments, *forced)
        else:
            whole = [] if record.sampled else ["--full"]
            command = self.replay("check", *arguments, "--gate", gate, *whole)
        tier = f"{fault.execution}: " if fault.execution not in ("", DEFAULT) else ""
        return Finding(gate, record.id, fault.kind, tier + fault.detail, command)


def drivers(run: Run, baselines: Baselines) -> Drivers:
    return Drivers(run.tools.get("driver", ""), baselines.tools.get("driver", ""))


def judge_case(
    run: Run, gate: str, record: Record, baseline: Baseline, on: Drivers
) -> list[Finding]:
    return [run.finding(gate, record, f) for f in GATES[gate].judge_case(record, baseline, on)]


def judge(run: Run, baselines: Baselines) -> None:
    """Fill in the findings and notes of a measured run. Every way to run the gates ends here."""
    on = drivers(run, baselines)
    run.findings = list(run.standing)
    for gate in run.gates:
        for record in run.records:
            baseline = baselines.cases.get(record.id, Baseline())
            run.findings += judge_case(run, gate, record, baseline, on)
        if run.has_every_case:
            for fault in GATES[gate].judge_whole(run.records):
                command = run.replay("check", "--gate", gate)
                run.findings.append(Finding(gate, "", fault.kind, fault.detail, command))
    run.notes += _notes(run, baselines, on)


def require_comparable(run: Run, baselines: Baselines) -> None:
    """LLVM shapes the bytes, so baselines that another version made say nothing."""
    recorded, now = baselines.tools.get("llvm"), run.tools["llvm"]
    if baselines.digest and recorded != now and not run.translator:
        raise GateError(
            f"the baselines were made with LLVM {recorded}, and this is LLVM {now}: install the "
            "llvmlite that they were made with, or refresh them all"
        )


def orphan_findings(run: Run, corpus: Sequence[Case], baselines: Baselines) -> Iterator[Finding]:
    """Baselines that no case answers to, as when a case is removed."""
    command = run.replay("check")
    for case_id, kept in orphans(corpus, run.selection, baselines).items():
        if kept is None:
            yield Finding(FLOOR.name, case_id, "orphaned baseline", "the case is gone", command)
        else:
            detail = "the case has left the sample"
            yield Finding(BYTE_BASELINE.name, case_id, "orphaned baseline", detail, command)
    if not run.selection.is_filtered:
        for name in baselines.strays:
            yield Finding(BYTE_BASELINE.name, "", "orphaned baseline", name, command)


def lowering_findings(
    run: Run, revision: str, earlier: Baselines, now: Baselines
) -> Iterator[Finding]:
    """What the baselines have given up since a revision, whatever reason was recorded."""
    reasons = {case: entry["reason"] for entry in now.lowerings for case in entry["cases"]}
    command = run.replay("check", "--against", revision)
    for case_id, old in earlier.cases.items():
        new = now.cases.get(case_id)
        if lost := losses(old, new):
            kind = "lowered floor" if new else "dropped case"
            reason = f" (recorded reason: {reasons[case_id]})" if case_id in reasons else ""
            yield Finding(FLOOR.name, case_id, kind, f"since {revision}: {lost}{reason}", command)


def narrowing_findings(
    run: Run, revision: str, earlier: Manifest, now: Manifest
) -> Iterator[Finding]:
    """The sources that execute fewer cases than at a revision, which no baseline shows."""
    before = {source.name: source.execute for source in earlier.sources}
    command = run.replay("check", "--against", revision)
    for source in now.sources:
        was = before.get(source.name, 0)
        if source.execute is not None and (was is None or source.execute < was):
            detail = f"{source.name} executes {source.execute} cases, not {was or 'all'}"
            yield Finding(FLOOR.name, "", "lowered floor", f"since {revision}: {detail}", command)


def _notes(run: Run, baselines: Baselines, on: Drivers) -> Iterator[str]:
    for tool in ("validator", "driver"):
        recorded, now = baselines.tools.get(tool), run.tools.get(tool)
        if recorded and now and recorded != now:
            yield f"the baselines were made with the {tool} {recorded}; this is {now}"
    gained = matched = beyond = 0
    for record in run.records:
        if evidence := record.executions and known_fault(record, on):
            yield f"{record.id} is listed as a fault of the driver: {evidence}"
        if baseline := baselines.cases.get(record.id):
            gained += bool(record.result and slipped(record.result.outcome, baseline.outcome))
            for name, verdict in record.executions.items():
                matched += verdict.status is Status.Match and name not in baseline.matches
                beyond += is_beyond_device(verdict, on) and name in baseline.matches
    if gained or matched:
        yield f"{gained} outcomes and {matched} executions are better than recorded: refresh"
    if beyond:
        yield f"{beyond} recorded matches are beyond this device, and were not checked"
    statuses = (v.status for record in run.records for v in record.executions.values())
    if EXECUTION.name in run.gates and Status.Match not in statuses:
        yield "no execution matched, so nothing shows that these modules compute the right thing"
