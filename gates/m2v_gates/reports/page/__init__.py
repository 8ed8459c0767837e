"""A run as one HTML page that needs no other file.

The page holds its data as JSON, and its script shows every string as a text node. Its security
policy lets only that script run, and nothing load.
"""

from __future__ import annotations

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files
from string import Template

from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import OUTCOMES
from m2v_gates.reports import rates, summaries
from m2v_gates.reports.terminal import describe_verdict
from m2v_gates.suites.run import GateRun
from m2v_gates.typed_json import Json
from m2v_gates.verdicts import describe_run
from metal2vulkan.files import printable

_Row = rates.Rate | rates.PublisherRate | summaries.FamilyCounts | summaries.CauseGroup


def render(run: GateRun) -> str:
    page, style, script = (
        files(__name__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    data = json.dumps(_escaped(_data(run)), separators=(",", ":")).replace("<", "\\u003c")
    return Template(page).substitute(
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data,
        verdict=describe_verdict(run),
    )


def _data(run: GateRun) -> dict[str, object]:
    findings = defaultdict(list)
    for finding in run.findings:
        findings[finding.case].append(f"{finding.gate}: {finding.kind}")
    groups: dict[str, Sequence[_Row]] = {
        "rates": rates.rates(run.records),
        "publishers": rates.publisher_rates(run),
        "retries": rates.retry_groups(run.records),
        "needing": rates.constant_groups(run.records),
        "families": summaries.families(run.records),
        "failures": summaries.failure_groups(run.records),
        "unmatched": summaries.execution_groups(run.records),
    }
    return {
        "status": run.status,
        "corpus": run.corpus,
        "error": run.error,
        "notes": run.notes,
        "tools": {
            k: v for k, v in run.tools.items() if k.startswith(("llvm", "validator", "driver"))
        },
        "gates": summaries.gate_verdicts(run) if run.ran_gates else [],
        "outcomes": OUTCOMES,
        "findings": [finding.to_json() for finding in run.findings if run.command != "diff"],
        "diffs": run.diffs,
        **{name: [asdict(row) for row in rows] for name, rows in groups.items()},
        "cases": [_case(record, findings[record.id]) for record in run.records],
    }


def _case(record: CaseRecord, findings: list[str]) -> dict[str, Json]:
    """A case's row in the page's data."""
    result, baked = record.result, record.baked
    executions = [
        _without_empty(name=name, status=v.status.value, reason=v.reason, detail=v.detail)
        | _without_empty(
            coverage=v.coverage and round(v.coverage, 2),
            pictures=v.extra.get("pictures"),
            modules="; ".join(describe_run(v)),
        )
        for name, v in record.executions.items()
    ]
    return _without_empty(
        id=record.id,
        stage=record.stage,
        family=record.family,
        size=record.size,
        outcome=result.outcome if result else None,
        cause=result.cause if result else None,
        detail=result.detail if result else None,
        attempts=result.attempts if result else None,
        left=rates.why_not_primary(result)[0] if result and not result.failed else None,
        needs=(baked.result if baked else result).outcome if result and result.constants else None,
        baked=f"with {' '.join(baked.constants)}: {baked.result.outcome}" if baked else None,
        forced=[f"{t}: {r.message if r.failed else 'valid'}" for t, r in record.forced.items()],
        executions=executions,
        findings=findings,
    )


def _without_empty(**values: Json) -> dict[str, Json]:
    return {name: value for name, value in values.items() if value}


def _escaped(value: object) -> object:
    """Escape, in every string of a value, what a browser would hide or reorder."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    if isinstance(value, str) and not value.isprintable():
        return "\n".join(map(printable, value.split("\n")))
    return value
