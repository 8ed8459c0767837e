"""The text form of baselines: one sorted line a case, in two ledgers a source."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Final, TypedDict, cast
from urllib.parse import quote, unquote

from m2v_gates.errors import GateError
from m2v_gates.outcomes import OUTCOMES, RETRY_TIERS, Outcome, parse_outcome
from m2v_gates.storage import check_version
from m2v_gates.verdicts import Needs
from metal2vulkan.options import SimdMode

LEDGER_VERSION: Final = 1
COLUMNS: Final = {
    "floor": ("input", "outcome", "matches"),
    "bytes": ("spirv", "reflection", "forced"),
}
"""The fields of `Baseline` that each kind of ledger holds."""
_LISTS: Final = ("matches", "forced")


class OnDriver(StrEnum):
    """How much of a sampled case `check` runs on the driver, from the least to the most."""

    Never = "never"
    OwnTier = "own-tier"
    """And perhaps in one more, which its id chooses."""
    EveryTier = "every-tier"

    @staticmethod
    def of(executions: Sequence[str]) -> OnDriver:
        if not executions:
            return OnDriver.Never
        return OnDriver.EveryTier if set(RETRY_TIERS) <= set(executions) else OnDriver.OwnTier

    @property
    def rank(self) -> int:
        return list(OnDriver).index(self)


@dataclass(frozen=True, slots=True)
class MatchNeeds:
    """What a recorded match needed of its device."""

    simd: SimdMode | None
    """The mode that it ran in. None if what it needed is not known."""
    needs: Needs
    is_of_other_driver: bool = False
    """It was last seen on another driver than the one that the baselines name."""


@dataclass(frozen=True, slots=True)
class Baseline:
    """What is stored about one case. A field is empty where nothing is."""

    input: str = ""
    """A digest of the AIR, the options and the sidecar."""
    outcome: Outcome | None = None
    matches: tuple[str, ...] = ()
    """The executions that matched, by the names in `m2v_gates.executions`."""
    spirv: str = ""
    """A digest of the primary bytes; for a case with no module, of the failure's cause."""
    reflection: str = ""
    forced: tuple[str, ...] = ()
    """The tiers that validated when forced."""
    disassembly: str = ""
    reflection_json: str = ""
    needs: Mapping[str, MatchNeeds] = field(default_factory=dict)
    """By execution, for those of `matches` that ran on a driver."""
    excuses: Mapping[str, str] = field(default_factory=dict)
    """The `Expectation.excuses` that a refresh has accepted."""
    on_driver: OnDriver | None = field(default=None, compare=False)
    """It follows from the id and the manifest, and is kept to tell what a move gives up."""

    def floor_only(self) -> Baseline:
        """What remains of this when its case leaves the sample."""
        return replace(
            self,
            spirv="",
            reflection="",
            forced=(),
            disassembly="",
            reflection_json="",
            on_driver=None,
        )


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
    needs: dict[str, MatchNeeds]
    excuses: dict[str, str]


def format_ledger(kind: str, cases: Mapping[str, Baseline]) -> str:
    """Write a ledger of the cases that have an entry of this kind. With none, the text is empty."""
    rows = []
    for case_id, baseline in sorted(cases.items()):
        values = [getattr(baseline, column) for column in COLUMNS[kind]]
        if values[0]:
            rows.append((case_id, [",".join(v) if isinstance(v, tuple) else v for v in values]))
    return join_ledger(kind, COLUMNS[kind], rows)


def join_ledger(
    kind: str, columns: Sequence[str], rows: Iterable[tuple[str, Sequence[str | None]]]
) -> str:
    """Put a header above these rows, each a case's id and its cells. With no row, it is empty."""
    lines = [
        " ".join([quote(case_id, "/:@"), *(cell or "-" for cell in cells)]) + "\n"
        for case_id, cells in rows
    ]
    header = f"# m2v-gates {kind} ledger, version {LEDGER_VERSION}: case {' '.join(columns)}"
    return "".join([header + "\n", *lines]) if lines else ""


def split_ledger(kind: str, text: str, where: object) -> list[tuple[int, str]]:
    """Check a ledger's header, and return the other lines that hold text, with their numbers."""
    first, *lines = text.splitlines() or [""]
    header = re.match(rf"# m2v-gates {kind} ledger, version ([0-9]{{1,9}})\b", first)
    if not header:
        raise GateError(f"{where} is not a {kind} ledger")
    check_version(int(header[1]), LEDGER_VERSION, where)
    return [(number, line) for number, line in enumerate(lines, 2) if line.strip()]


def parse_ledger(kind: str, text: str, where: object) -> Iterator[tuple[str, LedgerRow]]:
    """Read a ledger, and yield each case's id with its fields. `where` names the file in errors."""
    seen = set()
    for number, line in split_ledger(kind, text, where):
        cells = line.split()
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
