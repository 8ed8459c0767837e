"""A run as JSON: what `--json` writes and `merge` reads."""

from __future__ import annotations

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Final

from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.measure.records import CaseRecord
from m2v_gates.reports import summaries
from m2v_gates.storage import check_version, read_text
from m2v_gates.suites import GATES
from m2v_gates.suites.gate import Finding
from m2v_gates.suites.run import GateRun

FORMAT: Final = "m2v-gates run"
RESULTS_VERSION: Final = 1


def render(run: GateRun) -> str:
    """One case a line, after the verdict and the summaries."""
    stored = {each.name: getattr(run, each.name) for each in fields(run) if each.name != "records"}
    head = {
        "format": FORMAT,
        "version": RESULTS_VERSION,
        "status": ("pass", "fail", "error")[run.exit_code],
        "exit_code": run.exit_code,
        "partial": run.is_partial,
        "counts": summaries.execution_counts(run.records),
        **stored,
        "rates": summaries.rates(run.records),
        "failure_groups": summaries.failure_groups(run.records),
        "families": summaries.families(run.records),
        "execution_groups": summaries.execution_groups(run.records),
    }
    cases = ",\n".join(json.dumps(record.to_json()) for record in run.records)
    opening = json.dumps(head, indent=1, default=asdict).removesuffix("\n}")
    return f'{opening},\n "cases": [\n{cases}\n]}}\n'


def read_run(path: Path) -> GateRun:
    try:
        plain = json.loads(read_text(path))
        if plain["format"] != FORMAT:
            raise ValueError(f"its format is {plain['format']!r}")
        check_version(plain.get("version"), RESULTS_VERSION, path)
        return _parse(plain)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise GateError(f"{path} is not a whole result of m2v-gates: {error!r}") from None


def _parse(plain: dict[str, Any]) -> GateRun:
    plain = {"diffs": [], **plain}
    stored = {each.name: plain[each.name] for each in fields(GateRun) if each.name != "records"}
    selection: dict[str, Any] = {
        k: tuple(v) if isinstance(v, list) else v for k, v in plain["selection"].items()
    }
    stored["selection"] = Selection(**selection)
    for name in ("findings", "standing"):
        stored[name] = [Finding(**finding) for finding in plain[name]]
    if unknown := set(plain["gates"]) - GATES.keys():
        raise ValueError(f"no gate is called {unknown.pop()}")
    return GateRun(**stored, records=[CaseRecord.from_json(case) for case in plain["cases"]])
