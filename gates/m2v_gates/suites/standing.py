"""The findings that no gate makes: moved and orphaned baselines, and a floor that was lowered."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from m2v_gates.baselines.changes import Change, new_excuses, orphans
from m2v_gates.baselines.ids import split_id
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.moves import after_moves, carried, find_moves, selected_moves
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Manifest, Origin
from m2v_gates.corpus.profiles import profile_of
from m2v_gates.corpus.rules import Expectation
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, FLOOR
from m2v_gates.suites.excuses import added_needs, is_at_device_limit, is_beyond_device
from m2v_gates.suites.findings import Finding, FindingKind
from m2v_gates.suites.gate import Drivers
from m2v_gates.suites.run import GateRun


@dataclass(frozen=True)
class EarlierFloor:
    """What was asked of the corpus at the revision of `--against`."""

    revision: str
    baselines: Baselines
    """Under the ids that their cases have now."""
    manifest: Manifest | None
    expectations: Mapping[str, Expectation | None]
    """What the manifest and the sidecars then expected of each case that has an excuse now."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """The id at that revision of each case that has moved since."""


def follow_moves(run: GateRun, corpus: Sequence[Case], baselines: Baselines) -> Baselines:
    """Put the baselines of moved cases under their new ids, where the gates hold the cases to them.

    Each move is a finding too, until a refresh has recorded it.
    """
    moves = find_moves(baselines.cases, corpus)
    moved = replace(baselines, cases=after_moves(baselines.cases, moves))
    gate = FLOOR.name if FLOOR.name in run.gates else run.gates[0]
    command = run.replay("check")
    for target, source in selected_moves(moves, corpus, run.selection).items():
        detail = f"from {source}, with the same input: `m2v-gates refresh` records the move"
        run.standing.append(Finding(gate, target, FindingKind.Moved, detail, command))
        kept = moved.cases[target]
        run.changes.append(Change(target, kept, kept, moved_from=source).summary())
    return moved


def orphan_findings(
    run: GateRun, corpus: Sequence[Case], baselines: Baselines
) -> Iterator[Finding]:
    """Find the baselines that belong to no case, as when a case has been removed.

    A case that is not there has passed no gate. So it fails the first of the run's gates, where
    the one that owns its baseline does not run.
    """
    command = run.replay("check")
    if run.selection.profile is None:
        taken = {"", *(profile_of(case.id) for case in corpus)}
        for name in sorted(set(map(profile_of, baselines.cases)) - taken):
            run.notes.append(
                f"the manifest has no profile {name}, so only --profile checks its floor"
            )
    has_bytes = BYTE_BASELINE.name in run.gates
    for case_id, kept in orphans(corpus, run.selection, baselines).items():
        if kept is None:
            owner, detail = FLOOR.name, "the case is gone"
        elif has_bytes or not run.selection.full:
            owner, detail = BYTE_BASELINE.name, "the case has left the sample"
        else:
            continue
        gate = owner if owner in run.gates else run.gates[0]
        yield Finding(gate, case_id, FindingKind.OrphanedBaseline, detail, command)
    if has_bytes and not run.selection.is_filtered:
        for name in baselines.strays:
            detail = f"{name} belongs to no case, as after a merge: `m2v-gates refresh` removes it"
            yield Finding(BYTE_BASELINE.name, "", FindingKind.OrphanedBaseline, detail, command)


def lowering_findings(
    run: GateRun, earlier: EarlierFloor, corpus: Sequence[Case], now: Baselines
) -> Iterator[Finding]:
    """Find what the cases have given up since a revision, whatever reason was recorded."""
    reasons = {case: entry["reason"] for entry in now.lowerings for case in entry["cases"]}
    recorded = earlier.baselines.cases
    lost = {i: Change(i, old, now.cases.get(i)).loss for i, old in recorded.items()}
    for case in corpus:
        if (source := earlier.moves.get(case.id)) and case.id in now.cases:
            kept = carried(now.cases[case.id], case)
            lost[case.id] = Change(case.id, recorded[case.id], kept, moved_from=source).loss
        if case.expect and case.expect.excuses:
            stated = earlier.expectations[case.id] or Expectation()
            accepted = recorded.get(case.id, Baseline())
            excused = new_excuses(case.expect.excuses, stated.excuses, accepted.excuses)
            lost[case.id] = "; ".join(filter(None, (lost.get(case.id), excused)))
    for case_id, loss in lost.items():
        if loss:
            is_dropped = case_id in recorded and case_id not in now.cases
            kind = FindingKind.DroppedCase if is_dropped else FindingKind.LoweredFloor
            reason = f" (recorded reason: {reasons[case_id]})" if case_id in reasons else ""
            move = f"moved from {earlier.moves[case_id]}, and " if case_id in earlier.moves else ""
            yield _since(run, earlier, FLOOR.name, case_id, move + loss + reason, kind)


def narrowing_findings(run: GateRun, earlier: EarlierFloor, now: Manifest) -> Iterator[Finding]:
    """Find the sources and profiles that execute less than at a revision. No baseline shows it."""
    before = {each.name: each for each in earlier.manifest.sources} if earlier.manifest else {}
    names = {source.name for source in now.sources}
    pairs = ((split_id(new).source, split_id(old).source) for new, old in earlier.moves.items())
    renamed = {new: old for new, old in pairs if new not in before and old not in names}
    for source in now.sources:
        if (was := before.get(renamed.get(source.name, source.name))) is None:
            continue
        if source.execute is not None and (was.execute is None or source.execute < was.execute):
            detail = f"{source.name} executes {source.execute} cases, not {was.execute or 'all'}"
            yield _since(run, earlier, FLOOR.name, "", detail)
        if was.origin is Origin.Project and source.origin is not Origin.Project:
            detail = f"{source.name} is no longer the project's, so it runs in fewer tiers"
            yield _since(run, earlier, FLOOR.name, "", detail)
    for detail in _narrowed_profiles(earlier.manifest, now) if earlier.manifest else ():
        yield _since(run, earlier, FLOOR.name, "", detail)


def _narrowed_profiles(before: Manifest, now: Manifest) -> Iterator[str]:
    floors = {floor.name: floor for floor in now.profiles}
    sources = {source.name: source for source in now.sources}
    for was in before.profiles:
        if (floor := floors.get(was.name)) is None:
            yield f"the profile {was.name} is no longer declared"
            continue
        if was.device and floor.device != was.device:
            yield f"the profile {was.name} no longer runs on {was.device}"
        for source in (each for each in before.sources if each.name in sources):
            old = was.execute.get(source.name, source.execute)
            new = floor.execute.get(source.name, sources[source.name].execute)
            if new is not None and (old is None or new < old):
                yield f"{source.name}@{was.name} executes {new} cases, not {old or 'all'}"


def raised_needs_findings(
    run: GateRun, earlier: EarlierFloor, now: Baselines, drivers: Drivers
) -> Iterator[Finding]:
    """Find the measured cases that the device excuses only by needs recorded since a revision.

    A refresh on a device that can meet higher needs records them without complaint.
    """
    for record in run.records:
        old, new = (each.cases.get(record.id, Baseline()) for each in (earlier.baselines, now))
        for name in record.executions:
            if (
                is_beyond_device(record, name, new, drivers)
                and is_at_device_limit(record, name, old)
                and (added := added_needs(record, name, old))
            ):
                detail = f"{name} is beyond this device, and {added}"
                yield _since(run, earlier, EXECUTION.name, record.id, detail)


def _since(
    run: GateRun,
    earlier: EarlierFloor,
    gate: str,
    case_id: str,
    detail: str,
    kind: FindingKind = FindingKind.LoweredFloor,
) -> Finding:
    command = run.replay("check", "--against", earlier.revision)
    return Finding(gate, case_id, kind, f"since {earlier.revision}: {detail}", command)
