"""What has to be measured for a set of gates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from m2v_gates.corpus.cases import DEFAULT, RETRY_TIERS, Case
from m2v_gates.measure.session import Session
from m2v_gates.suites import DETERMINISM, EXECUTION, RETRY_TIER
from m2v_gates.suites.run import Run


def measure(session: Session, run: Run, cases: Sequence[Case]) -> None:
    """Translate each case once for all gates, and once more for determinism."""
    session.translate(cases, fresh=True)
    if DETERMINISM.name in run.gates:
        session.repeat(cases)
    if RETRY_TIER.name in run.gates:
        session.force([case for case in cases if case.sampled])
    if EXECUTION.name in run.gates:
        session.execute([_with_executions(session, run, case) for case in cases])


def collect(session: Session, run: Run) -> None:
    """Move what a session has measured into the run."""
    run.tools = session.tools
    run.records = sorted(session.records.values(), key=lambda record: record.id)
    run.cache = dict(session.cache.counts)
    if session.cache.trouble:
        run.notes.append(session.cache.trouble)


def _with_executions(session: Session, run: Run, case: Case) -> Case:
    """A tier is executed only where it gave a module; an outside translator has no tiers."""
    record = session.records[case.id]
    names = case.executions or ((DEFAULT,) if run.selection.full else ())
    if record.result and record.result.outcome in ("crashed", "timed-out"):
        names = ()
    absent = RETRY_TIERS if run.translator else [t for t, r in record.forced.items() if r.failed]
    return replace(case, executions=tuple(name for name in names if name not in absent))
