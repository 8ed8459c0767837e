"""A run as JSON: what `--json` writes and `merge` reads."""

from __future__ import annotations

import json
from dataclasses import fields
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError
from m2v_gates.measure.records import CaseRecord
from m2v_gates.reports import profile_rates, rates, summaries
from m2v_gates.storage import check_version, read_text
from m2v_gates.suites import GATES
from m2v_gates.suites.findings import Finding
from m2v_gates.suites.run import GateRun
from m2v_gates.typed_json import from_json

FORMAT: Final = "m2v-gates run"
RESULTS_VERSION: Final = 1
_OPTIONAL: Final[dict[str, object]] = {
    "recorded_only": False,
    "unrecorded": 0,
    "draw": None,
    "publication": {},
    "profile": None,
    "unchecked": {},
}
"""The keys that a file leaves out while they have these values."""
_FIRST_RATE_KEYS: Final = ("origin", "source", "stage", "total", "primary_valid", "outcomes")


def render(run: GateRun) -> str:
    """Write a run as JSON: the verdict and the summaries, and then one case a line."""
    stored = {each.name: getattr(run, each.name) for each in fields(run) if each.name != "records"}
    stored = {key: value for key, value in stored.items() if (key, value) not in _OPTIONAL.items()}
    head = {
        "format": FORMAT,
        "version": RESULTS_VERSION,
        "status": run.status,
        "exit_code": run.exit_code,
        "partial": run.is_partial,
        "counts": summaries.execution_counts(run.records),
        **stored,
        **_rates(run),
        "failure_groups": summaries.failure_groups(run.records),
        "families": summaries.families(run.records),
        "execution_groups": summaries.execution_groups(run.records),
    }
    cases = ",\n".join(json.dumps(record.to_json()) for record in run.records)
    opening = json.dumps(head, indent=1, default=_to_json).removesuffix("\n}")
    return f'{opening},\n "cases": [\n{cases}\n]}}\n'


def _rates(run: GateRun) -> dict[str, object]:
    """Other commands than `rate` leave out the summaries that the first release did not have, so
    that its files are written back as they were."""
    by_source, needing = rates.rates(run.records), rates.constant_groups(run.records)
    if run.command != "rate":
        rows = [{key: getattr(rate, key) for key in _FIRST_RATE_KEYS} for rate in by_source]
        return {"rates": rows, **({"constant_groups": needing} if needing else {})}
    under_profile: dict[str, object] = {}
    if run.profile:
        under_profile = {
            "profile_rates": profile_rates.profile_rates(run.records),
            "profile_groups": profile_rates.failure_groups(run.records),
        }
    return {
        **under_profile,
        "rates": by_source,
        "publishers": rates.publisher_rates(run),
        "retry_groups": rates.retry_groups(run.records),
        "constant_groups": needing,
    }


def _to_json(value: object) -> object:
    if isinstance(value, Finding):
        return value.to_json()
    return {key: each for key, each in vars(value).items() if (key, each) not in _OPTIONAL.items()}


def read_run(path: Path) -> GateRun:
    """Read what `render` wrote. The summaries are not read, since they follow from the rest."""
    try:
        plain = json.loads(read_text(path))
        plain = _OPTIONAL | plain
        if plain["format"] != FORMAT:
            raise ValueError(f"its format is {plain['format']!r}")
        check_version(plain.get("version"), RESULTS_VERSION, path)
        plain.setdefault("diffs", [])
        names = {each.name for each in fields(GateRun)} - {"records", "findings", "standing"}
        run = from_json(GateRun, {name: plain[name] for name in names})
        run.findings = list(map(Finding.from_json, plain["findings"]))
        run.standing = list(map(Finding.from_json, plain["standing"]))
        run.records = list(map(CaseRecord.from_json, plain["cases"]))
        if unknown := set(run.gates) - GATES.keys():
            raise ValueError(f"no gate is called {unknown.pop()}")
        return run
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise GateError(f"{path} is not a whole result of m2v-gates: {error!r}") from None
