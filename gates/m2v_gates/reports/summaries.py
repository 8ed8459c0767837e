"""The figures that every report shows. No figure adds up cases of different sources."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

from m2v_gates.corpus.manifest import Origin
from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import Outcome
from m2v_gates.suites import EXECUTION
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import RanModule, Status

Item = TypeVar("Item")
Key = TypeVar("Key", bound=tuple[str, ...])


@dataclass(frozen=True)
class FamilyCounts:
    """The executions of one family of cases."""

    origin: Origin
    source: str
    family: str
    counts: dict[Status, int]
    """Executions by status."""
    coverage: float | None
    """The mean share of AIR blocks that ran in the matches."""


@dataclass(frozen=True)
class CauseGroup:
    """The cases that end in the same way."""

    outcome: Outcome | Status
    cause: str
    count: int
    example: str
    """The case with the least AIR."""
    detail: str


def gate_verdicts(run: GateRun) -> list[tuple[str, str]]:
    counts = Counter(finding.gate for finding in run.findings)
    verdicts = dict.fromkeys(run.gates, "pass")
    if EXECUTION.name in verdicts and not run.has_execution_verdict:
        has_modules = run.is_execution_unjudged
        verdicts[EXECUTION.name] = "could not judge" if has_modules else "no module to run"
    verdicts |= {late.gate: "could not judge" for late in run.out_of_time}
    verdicts |= {gate: f"FAIL ({counts[gate]})" for gate in run.gates if counts[gate]}
    return [*verdicts.items(), *((gate, "skipped") for gate in run.skipped)]


def execution_counts(records: Iterable[CaseRecord]) -> dict[Status, int]:
    counts = Counter(verdict.status for r in records for verdict in r.executions.values())
    return {status: counts[status] for status in Status}


def _kind_of(module: RanModule) -> str:
    if module["options"]:
        return next((o for o in module["options"] if o.startswith("simd=")), "other options")
    return "shipped, then patched" if module["patches"] else "shipped"


def bytes_run(records: Iterable[CaseRecord]) -> list[tuple[str, str, int, int]]:
    """A row for each device and kind of module, with the executions that matched and that did not.

    An execution counts under each kind of module that it ran.
    """
    counts = Counter(
        (verdict.extra["device"], kind, verdict.status)
        for record in records
        for verdict in record.executions.values()
        for kind in set(map(_kind_of, verdict.extra.get("modules", ())))
    )
    rows = [
        (device, kind, counts[device, kind, Status.Match], counts[device, kind, Status.Mismatch])
        for device, kind in {key[:2] for key in counts}
    ]
    return sorted(rows, key=lambda row: (row[0], -row[2], row[1]))


def families(records: Iterable[CaseRecord]) -> list[FamilyCounts]:
    rows = []
    executed = (record for record in records if record.executions)
    for key, members in group_by(executed, lambda r: (r.origin, r.source, r.family)):
        shares = [
            verdict.coverage
            for record in members
            for verdict in record.executions.values()
            if verdict.status is Status.Match and verdict.coverage is not None
        ]
        rows.append(
            FamilyCounts(*key, execution_counts(members), fmean(shares) if shares else None)
        )
    return rows


def failure_groups(records: Iterable[CaseRecord]) -> list[CauseGroup]:
    """The cases with no module, by cause, largest group first. Those that only need function
    constants are left to `rates.constant_groups`."""
    return largest_first(
        (r.result.outcome, r.result.cause, r.result.detail, r.size, r.id)
        for r in records
        if r.result and r.result.failed and not r.result.constants
    )


def execution_groups(records: Iterable[CaseRecord]) -> list[CauseGroup]:
    """The executions that did not match, by reason, largest group first."""
    return largest_first(
        (verdict.status, verdict.reason, verdict.detail, r.size, r.id)
        for r in records
        for verdict in r.executions.values()
        if verdict.status is not Status.Match
    )


def largest_first(items: Iterable[tuple[Outcome | Status, str, str, int, str]]) -> list[CauseGroup]:
    """Each item is a case's outcome, cause, detail, size and id."""
    groups = []
    for key, members in group_by(items, lambda item: (item[0], item[1])):
        _, _, detail, _, example = min(members, key=lambda item: (item[3:], item[2]))
        groups.append(CauseGroup(*key, len(members), example, detail))
    return sorted(groups, key=lambda group: -group.count)


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> Sequence[tuple[Key, list[Item]]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [(each, groups[each]) for each in sorted(groups)]
