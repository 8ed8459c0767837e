"""The text form of baselines: one sorted line a case, in two ledgers a source."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Final, TypedDict, cast
from urllib.parse import quote, unquote

from m2v_gates.errors import GateError
from m2v_gates.outcomes import OUTCOMES, Outcome, parse_outcome
from m2v_gates.storage import check_version

LEDGER_VERSION: Final = 1
COLUMNS: Final = {
    "floor": ("input", "outcome", "matches"),
    "bytes": ("spirv", "reflection", "forced"),
}
"""The fields of `Baseline` that each kind of ledger holds."""
_LISTS: Final = ("matches", "forced")


@dataclass(frozen=True, slots=True)
class Baseline:
    """What is stored about one case. A field is empty where nothing is."""

    input: str = ""
    """A digest of the AIR, the options and the sidecar."""
    outcome: Outcome | None = None
    matches: tuple[str, ...] = ()
    """The executions that matched: `default`, and forced tiers."""
    spirv: str = ""
    """A digest of the primary bytes; for a case with no module, of the failure's cause."""
    reflection: str = ""
    forced: tuple[str, ...] = ()
    """The tiers that validated when forced."""
    disassembly: str = ""
    reflection_json: str = ""


class LedgerRow(TypedDict, total=False):
    """The fields of a `Baseline` that have been read so far."""

    input: str
    outcome: Outcome
    matches: tuple[str, ...]
    spirv: str
    reflection: str
    forced: tuple[str, ...]
    disassembly: str
    reflection_json: str


def format_ledger(kind: str, cases: Mapping[str, Baseline]) -> str:
    """Write a ledger of the cases that have an entry of this kind. With none, the text is empty."""
    lines = []
    for case_id, baseline in sorted(cases.items()):
        values = [getattr(baseline, column) for column in COLUMNS[kind]]
        if values[0]:
            cells = (",".join(v) if isinstance(v, tuple) else v for v in values)
            lines.append(" ".join([quote(case_id, "/:@"), *(cell or "-" for cell in cells)]) + "\n")
    header = f"# m2v-gates {kind} ledger, version {LEDGER_VERSION}: case {' '.join(COLUMNS[kind])}"
    return "".join([header + "\n", *lines]) if lines else ""


def parse_ledger(kind: str, text: str, where: object) -> Iterator[tuple[str, LedgerRow]]:
    """Read a ledger, and yield each case's id with its fields. `where` names the file in errors."""
    first, *lines = text.splitlines() or [""]
    header = re.match(rf"# m2v-gates {kind} ledger, version ([0-9]{{1,9}})\b", first)
    if not header:
        raise GateError(f"{where} is not a {kind} ledger")
    check_version(int(header[1]), LEDGER_VERSION, where)
    seen = set()
    for number, line in enumerate(lines, 2):
        if not (cells := line.split()):
            continue
        case_id = unquote(cells[0])
        if len(cells) != 4 or cells[1] == "-" or (kind == "floor" and cells[2] not in OUTCOMES):
            raise GateError(f"{where}:{number} is damaged: {line[:80]!r}")
        if case_id in seen:
            raise GateError(f"{where}:{number} lists {case_id!r} a second time")
        seen.add(case_id)
        row: dict[str, object] = {}
        for column, cell in zip(COLUMNS[kind], cells[1:], strict=True):
            if column == "outcome":
                row[column] = parse_outcome(cell)
            elif cell != "-":
                row[column] = tuple(cell.split(",")) if column in _LISTS else cell
        yield case_id, cast(LedgerRow, row)
