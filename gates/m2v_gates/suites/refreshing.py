"""Turns a measured run into changes to the baselines, and says what stands in their way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Final

from m2v_gates.baselines.changes import Change, new_excuses, orphans
from m2v_gates.baselines.ledger import Baseline, MatchNeeds
from m2v_gates.baselines.moves import after_moves, carried, find_moves, selected_moves
from m2v_gates.baselines.store import Baselines, Lowering
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.profiles import profile_of_tool
from m2v_gates.corpus.rules import MISMATCH
from m2v_gates.executions import STRICT_EXECUTOR, is_strict, variant
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites import FLOOR, RETRY_TIER
from m2v_gates.suites.excuses import (
    has_recorded_reflection,
    is_beyond_device,
    known_fault,
)
from m2v_gates.suites.findings import Finding, FindingKind
from m2v_gates.suites.gate import Drivers
from m2v_gates.suites.judging import drivers, judge_case
from m2v_gates.suites.lateness import late_in_case, report_late_work
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import Status
from metal2vulkan.options import SimdMode

_RECORDED_TOOLS: Final = ("llvm", "validator", "driver")
_PRUNED: Final = "pruned: no longer in the corpus or its sample"


@dataclass(frozen=True)
class Permissions:
    """What the command line allows a refresh to give up."""

    lower_floor: str = ""
    """The reason, if the floor may be lowered."""
    prune: bool = False


def with_standing_excuses(old: Baselines, corpus: Sequence[Case]) -> Baselines:
    """Take the corpus's excuses as accepted, if the baselines are from before those were listed.

    An excuse that goes against what the baselines record must be newer than they are.
    """
    if old.lists_excuses:
        return old
    cases = dict(old.cases)
    for case in corpus:
        if case.expect and (baseline := cases.get(case.id)):
            standing = {baseline.outcome or ""}
            if not (baseline.matches and case.expect.driver in old.tools.get("driver", "")):
                standing.add(MISMATCH)
            excuses = {name: text for name, text in case.expect.excuses.items() if name in standing}
            cases[case.id] = replace(baseline, excuses=excuses)
    return replace(old, cases=cases)


def plan_refresh(
    run: GateRun, corpus: Sequence[Case], old: Baselines, allowed: Permissions
) -> list[Change]:
    """Return the changes that may be made. Each that may not becomes a finding of the run.

    A case is recorded only if `check` would then pass it, so no refresh can clear invalid or
    nondeterministic output, a crash, a mismatch or a broken expectation. A case that ran out of
    time keeps its baseline, whatever is allowed.
    """
    run_drivers = drivers(run, old)
    cases = {case.id: case for case in corpus}
    all_moves = find_moves(old.cases, corpus)
    moves = selected_moves(all_moves, corpus, run.selection)
    stored = after_moves(old.cases, all_moves)
    orphaned = orphans(corpus, run.selection, replace(old, cases=stored))
    changes = {}
    for case_id, kept in orphaned.items():
        if allowed.prune:
            changes[case_id] = Change(case_id, stored[case_id], kept, "", moves.get(case_id, ""))
        else:
            detail = "it left the corpus or the sample: pass --prune"
            run.findings.append(Finding(FLOOR.name, case_id, FindingKind.OrphanedBaseline, detail))

    def propose(change: Change, faults: Sequence[Finding] = ()) -> None:
        """Take a change, which starts from what pruning has left, unless anything is against it."""
        if change.loss and not faults and not allowed.lower_floor:
            detail = f"{change.loss}: pass --lower-floor REASON to accept this"
            command = run.replay("check", "--case", change.case, "--full")
            faults = [
                Finding(FLOOR.name, change.case, FindingKind.WouldLowerFloor, detail, command)
            ]
        run.findings += faults
        if not faults and (change.new != change.old or change.moved_from):
            changes[change.case] = replace(change, old=stored.get(change.case))

    records = {record.id: record for record in run.records}
    for case_id in sorted(records.keys() | moves.keys()):
        if case_id in orphaned and not allowed.prune:
            continue
        case, moved_from = cases[case_id], moves.get(case_id, "")
        before = orphaned.get(case_id) or stored.get(case_id)
        if before and moved_from:  # The digest of a renamed entry point is new, but not its input.
            before = replace(before, input=case.input_digest())
        if (record := records.get(case_id)) is None:
            assert before is not None
            propose(Change(case_id, before, carried(before, case), "", moved_from))
            continue
        new = carried(_new_baseline(run, record, before or Baseline(), run_drivers), case)
        faults = [f for gate in run.gates for f in judge_case(run, gate, record, new, run_drivers)]
        if late := [f for gate in run.gates for f in late_in_case(run, gate, record, run_drivers)]:
            run.out_of_time += late
            run.findings += faults
            continue
        # The first baselines of a corpus have no floor to lower.
        excused = new_excuses(new.excuses, (before or Baseline()).excuses) if old.digest else ""
        propose(Change(case_id, before, new, excused, moved_from), faults)
    report_late_work(run)
    return [changes[case_id] for case_id in sorted(changes)]


def apply_changes(
    run: GateRun,
    corpus: Sequence[Case],
    old: Baselines,
    changes: Sequence[Change],
    allowed: Permissions,
) -> Baselines:
    """The baselines after these changes, with a reason on record for whatever they give up."""
    vacated = {change.moved_from for change in changes}
    cases = {case_id: each for case_id, each in old.cases.items() if case_id not in vacated}
    lost = {}
    for change in changes:
        if change.new is None:
            del cases[change.case]
        else:
            cases[change.case] = change.new
        if change.loss:
            lost[change.case] = change.loss
    for case in corpus:
        if case.sampled and case.id in cases:
            cases[case.id] = carried(cases[case.id], case)
    lowerings = list(old.lowerings)
    if lost:
        number = 1 + max((each["number"] for each in lowerings), default=0)
        lowerings.append(Lowering(number=number, reason=allowed.lower_floor or _PRUNED, cases=lost))
    tools = _recorded_tools(run, old)
    cases = _with_drivers(run, cases, drivers(run, old), Drivers.named_in(tools, {}))
    return Baselines(cases, tools, lowerings, lists_excuses=True)


def _recorded_tools(run: GateRun, old: Baselines) -> dict[str, str]:
    """A run replaces a recorded tool only if it took every case that the tool is recorded for."""
    names = (*_RECORDED_TOOLS, *sorted(filter(profile_of_tool, run.tools)))
    tools = {n: run.tools[n] for n in names if run.tools.get(n, STRICT_EXECUTOR) != STRICT_EXECUTOR}
    if not run.has_every_case:
        return {**tools, **old.tools}
    own = run.selection.profile
    whole = {n: tool for n, tool in tools.items() if not own or profile_of_tool(n) == own}
    return {**tools, **old.tools, **whole}


def _with_drivers(
    run: GateRun, cases: dict[str, Baseline], run_drivers: Drivers, to_name: Drivers
) -> dict[str, Baseline]:
    """Mark the matches that were last seen on another driver than the one `to_name` has now."""
    matched = {
        (record.id, name)
        for record in run.records
        for name, verdict in record.executions.items()
        if verdict.status is Status.Match
    }

    def marked(case_id: str, baseline: Baseline) -> Iterator[tuple[str, MatchNeeds]]:
        named, own = to_name.of(case_id).now, run_drivers.of(case_id)
        for name, match in baseline.needs.items():
            if (case_id, name) in matched:
                is_other = own.now != named
            else:
                is_other = match.is_of_other_driver or own.recorded != named
            yield name, replace(match, is_of_other_driver=is_other)

    return {i: replace(each, needs=dict(marked(i, each))) for i, each in cases.items()}


def _new_baseline(
    run: GateRun, record: CaseRecord, old: Baseline, run_drivers: Drivers
) -> Baseline:
    """Make the baseline of a record. What this run did not measure is kept from `old`."""
    result = record.result
    assert result is not None
    # A case that is refused with its function constants open can still match with them given.
    newly_fails = result.failed and result.outcome != old.outcome
    matches = set() if newly_fails else set(old.matches)
    refused = {tier for tier, forced in record.forced.items() if forced.failed}
    matches = {name for name in matches if variant(name) not in refused}
    excuses = record.expect.excuses if record.expect else {}
    for name, verdict in record.executions.items():
        # The fault of some drivers leaves the match to the others. That of all leaves none.
        matches_elsewhere = known_fault(record, name, run_drivers) and excuses[MISMATCH]
        if verdict.status is Status.Match:
            matches.add(name)
        elif not (matches_elsewhere or is_beyond_device(record, name, old, run_drivers)):
            matches.discard(name)
    needs = {
        name: match
        for name in sorted(filterfalse(is_strict, matches))
        if (match := _match_needs(record, name, old))
    }
    new = Baseline(
        record.input, result.outcome, tuple(sorted(matches)), needs=needs, excuses=excuses
    )
    if not record.sampled:
        return new
    forced = tuple(tier for tier, each in record.forced.items() if not each.failed)
    return replace(
        new,
        spirv=result.fingerprint,
        reflection=result.reflection,
        forced=forced if RETRY_TIER.name in run.gates or newly_fails else old.forced,
        disassembly=result.disassembly,
        reflection_json=result.reflection_json,
    )


def _match_needs(record: CaseRecord, execution: str, old: Baseline) -> MatchNeeds | None:
    """What to record as the needs of a match. Only a match in this run changes recorded ones."""
    kept, verdict = old.needs.get(execution), record.executions.get(execution)
    by_mode = verdict.extra.get("needs", {}) if verdict else {}
    if verdict and verdict.status is Status.Match and by_mode:
        mode = min(by_mode)
        return MatchNeeds(mode, by_mode[mode], bool(kept and kept.is_of_other_driver))
    if record.input != old.input or not (kept or has_recorded_reflection(record, old)):
        return MatchNeeds(None, {})  # Else the new input or reflection would vouch for it.
    if kept is None and by_mode:  # It is beyond this device, and its reflection vouched for it.
        return MatchNeeds(SimdMode.Emulate, by_mode[SimdMode.Emulate])
    return kept
