"""Applies the gates to a measured run, which gives its findings and notes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.profiles import profile_of_tool
from m2v_gates.errors import GateError
from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import slipped
from m2v_gates.suites import EXECUTION, GATES, RETRY_TIER
from m2v_gates.suites.excuses import is_beyond_device, known_fault
from m2v_gates.suites.findings import Finding
from m2v_gates.suites.gate import Drivers
from m2v_gates.suites.lateness import late_in_case, report_late_work, without_late_translations
from m2v_gates.suites.run import NO_EXECUTION_VERDICT, GateRun
from m2v_gates.suites.standing import EarlierFloor, raised_needs_findings
from m2v_gates.verdicts import Status


def drivers(run: GateRun, baselines: Baselines) -> Drivers:
    return Drivers.named_in(run.tools, baselines.tools)


def judge_case(
    run: GateRun, gate: str, record: CaseRecord, baseline: Baseline, run_drivers: Drivers
) -> list[Finding]:
    """The findings of one gate on one case. What ran out of time gives none: see `lateness`."""
    record = without_late_translations(record)
    return [
        run.finding(gate, record, f) for f in GATES[gate].judge_case(record, baseline, run_drivers)
    ]


def judge(
    run: GateRun,
    baselines: Baselines,
    earlier: EarlierFloor | None = None,
    shards: Iterable[GateRun] = (),
) -> None:
    """Fill in the findings and notes of a measured run. Every way to run the gates ends here.

    In a run that is merged from `shards`, a case has only the excuses of its own shard's driver.
    """
    own = {record.id: drivers(shard, baselines) for shard in shards for record in shard.records}
    run_drivers = drivers(run, baselines)
    if earlier:
        run.standing += raised_needs_findings(run, earlier, baselines, run_drivers)
    run.findings = list(run.standing)
    run.out_of_time = []
    for gate in run.gates:
        for record in run.records:
            baseline = baselines.cases.get(record.id, Baseline())
            ran_on = own.get(record.id, run_drivers)
            run.findings += judge_case(run, gate, record, baseline, ran_on)
            run.out_of_time += late_in_case(run, gate, record, ran_on)
        # A profile may rule out a tier.
        is_whole = run.has_every_case and not (run.selection.profile and gate == RETRY_TIER.name)
        if is_whole and all(late.gate != gate for late in run.out_of_time):
            for violation in GATES[gate].judge_whole(run.records):
                command = run.replay("check", "--gate", gate)
                run.findings.append(Finding(gate, "", violation.kind, violation.detail, command))
    run.notes += _notes(run, baselines, run_drivers)
    conclude(run)


def conclude(run: GateRun) -> None:
    """Say why a judged run has no verdict, if so. Call it again when its findings have changed."""
    if not run.ran_gates:
        return
    # A regression is a verdict, and a shard leaves this question to `merge`.
    is_unjudged = run.is_execution_unjudged and not (run.findings or run.selection.shard)
    run.error = NO_EXECUTION_VERDICT if is_unjudged else ""
    report_late_work(run)


def require_comparable(run: GateRun, baselines: Baselines) -> None:
    """Refuse baselines that were made with another LLVM, whose passes shape the bytes."""
    recorded, now = baselines.tools.get("llvm"), run.tools["llvm"]
    if baselines.digest and recorded != now and not run.translator:
        raise GateError(
            f"the baselines were made with LLVM {recorded}, and this is LLVM {now}: install the "
            "llvmlite that they were made with, or refresh them all"
        )


def _notes(run: GateRun, baselines: Baselines, run_drivers: Drivers) -> Iterator[str]:
    """Yield what is worth saying but fails nothing: other tools, excused faults, gains."""
    for tool in ("validator", "driver", *filter(profile_of_tool, run.tools)):
        recorded, now = baselines.tools.get(tool), run.tools.get(tool)
        if recorded and now and recorded != now:
            yield f"the baselines were made with the {tool} {recorded}; this is {now}"
    for name, why in run.unchecked.items():
        yield f"no driver ran the cases under the profile {name}: {why}"
    if run.unrecorded:
        yield f"{run.unrecorded} cases have no baseline, and were not checked: `refresh --full`"
    gained = matched = beyond = 0
    for record in run.records:
        for evidence in {known_fault(record, n, run_drivers) for n in record.executions} - {""}:
            yield f"{record.id} is listed as a fault of the driver: {evidence}"
        extras = (verdict.extra for verdict in record.executions.values())
        for failure in sorted({f for extra in extras for f in extra.get("recipe_failures", ())}):
            yield f"{failure} ({record.id})"
        if baseline := baselines.cases.get(record.id):
            gained += bool(record.result and slipped(record.result.outcome, baseline.outcome))
            for name, verdict in record.executions.items():
                matched += verdict.status is Status.Match and name not in baseline.matches
                beyond += is_beyond_device(record, name, baseline, run_drivers)
    if gained or matched:
        yield f"{gained} outcomes and {matched} executions are better than recorded: refresh"
    if beyond:
        yield f"{beyond} recorded matches are beyond this device, and were not checked"
    statuses = (v.status for record in run.records for v in record.executions.values())
    if EXECUTION.name in run.gates and Status.Match not in statuses:
        yield "no execution matched, so nothing shows that these modules compute the right thing"
