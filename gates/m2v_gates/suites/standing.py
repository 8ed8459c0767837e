"""The findings that need no measurement: orphaned baselines, and a floor that was lowered."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from m2v_gates.baselines.changes import losses, orphans
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Manifest
from m2v_gates.suites import BYTE_BASELINE, FLOOR
from m2v_gates.suites.findings import Finding, FindingKind
from m2v_gates.suites.run import GateRun


def orphan_findings(
    run: GateRun, corpus: Sequence[Case], baselines: Baselines
) -> Iterator[Finding]:
    """Find the baselines that belong to no case, as when a case has been removed."""
    command = run.replay("check")
    for case_id, kept in orphans(corpus, run.selection, baselines).items():
        if kept is None:
            yield Finding(
                FLOOR.name, case_id, FindingKind.OrphanedBaseline, "the case is gone", command
            )
        else:
            detail = "the case has left the sample"
            yield Finding(
                BYTE_BASELINE.name, case_id, FindingKind.OrphanedBaseline, detail, command
            )
    if not run.selection.is_filtered:
        for name in baselines.strays:
            yield Finding(BYTE_BASELINE.name, "", FindingKind.OrphanedBaseline, name, command)


def lowering_findings(
    run: GateRun, revision: str, earlier: Baselines, now: Baselines
) -> Iterator[Finding]:
    """Find what the baselines have given up since a revision, whatever reason was recorded."""
    reasons = {case: entry["reason"] for entry in now.lowerings for case in entry["cases"]}
    command = run.replay("check", "--against", revision)
    for case_id, old in earlier.cases.items():
        new = now.cases.get(case_id)
        if lost := losses(old, new):
            kind = FindingKind.LoweredFloor if new else FindingKind.DroppedCase
            reason = f" (recorded reason: {reasons[case_id]})" if case_id in reasons else ""
            yield Finding(FLOOR.name, case_id, kind, f"since {revision}: {lost}{reason}", command)


def narrowing_findings(
    run: GateRun, revision: str, earlier: Manifest, now: Manifest
) -> Iterator[Finding]:
    """Find the sources that execute fewer cases than at a revision, which no baseline shows."""
    before = {source.name: source.execute for source in earlier.sources}
    command = run.replay("check", "--against", revision)
    for source in now.sources:
        was = before.get(source.name, 0)
        if source.execute is not None and (was is None or source.execute < was):
            detail = f"{source.name} executes {source.execute} cases, not {was or 'all'}"
            yield Finding(
                FLOOR.name, "", FindingKind.LoweredFloor, f"since {revision}: {detail}", command
            )
