"""The text form of baselines: one line a case, laid out so that git can merge two refreshes.

Git takes two changes for a conflict unless an unchanged line stands between them. So a blank line
parts the cases. And the files of a folder are dealt into numbered slots by a hash of their paths,
so that two new files seldom land in one place, however alike their names are. Only the lines of
cases mean anything to a reader, and their order does not.

Version 3 differs from version 2 only in that cases may share a line. A ledger in which none does
is written as version 2.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import groupby
from typing import Final, TypedDict, cast
from urllib.parse import quote, unquote
from zlib import crc32

from m2v_gates.baselines.ids import quote_id, split_id
from m2v_gates.baselines.shared_lines import MANY_CASES, separate_lines, shared_lines
from m2v_gates.errors import GateError
from m2v_gates.outcomes import RETRY_TIERS, Outcome, parse_outcome
from m2v_gates.storage import check_version
from m2v_gates.verdicts import Needs
from metal2vulkan.options import SimdMode

LEDGER_VERSION: Final = 3
_UNSHARED_VERSION: Final = 2
COLUMNS: Final = {
    "floor": ("input", "outcome", "matches", "excuses"),
    "bytes": ("spirv", "reflection", "forced", "on_driver"),
}
"""The fields of `Baseline` that each kind of ledger holds. Version 1 lacks the last of each."""
HEADER: Final = "# m2v-gates "
"""How the first line of every ledger starts."""
_SLOTS: Final = 256
_SLOT_MARK: Final = re.compile(r"# [a-z]+ [0-9a-f]{2}")
"""It names the kind, so that git never takes a ledger for a renamed one of another kind."""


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
    on_driver: OnDriver


def format_ledger(kind: str, cases: Mapping[str, Baseline]) -> str:
    """Write a ledger of the cases that have an entry of this kind. With none, the text is empty."""
    rows = []
    for case_id, baseline in sorted(cases.items()):
        *cells, last = (_cell(getattr(baseline, column)) for column in COLUMNS[kind])
        if cells[0]:
            rows.append((case_id, [*cells, last] if last else cells))
    return join_ledger(kind, COLUMNS[kind], rows, cases)


def join_ledger(
    kind: str,
    columns: Sequence[str],
    rows: Iterable[tuple[str, Sequence[str | None]]],
    cases: Mapping[str, Baseline],
) -> str:
    """Put a header above these rows, each the id of one of `cases` and its cells. With no row, it
    is empty.

    A sampled case never shares a line, since nearly every refresh is of samples.
    """
    slots: dict[int | None, dict[str, list[str]]] = defaultdict(dict)
    unsampled = set()
    for case_id, own in groupby(rows, key=lambda row: row[0]):
        file, quoted = split_id(case_id).file, quote_id(case_id)
        slot = crc32(quote(file).encode()) % _SLOTS if file else None
        slots[slot][quoted] = [" ".join(cell or "-" for cell in cells) for _, cells in own]
        if not cases[case_id].spirv:
            unsampled.add(quoted)
    if not slots:
        return ""
    is_large = len(unsampled) >= MANY_CASES

    def paragraphs(cells: Mapping[str, Sequence[str]]) -> Iterator[str]:
        if is_large:
            return (f"{line}\n" for line in shared_lines(cells, unsampled))
        return ("".join(f"{quoted} {text}\n" for text in own) for quoted, own in cells.items())

    version = LEDGER_VERSION if is_large else _UNSHARED_VERSION
    header = f"{HEADER}{kind} ledger, version {version}: case {' '.join(columns)}"
    lines = [header, *paragraphs(slots.pop(None, {}))]
    for slot in range(_SLOTS) if slots else ():
        lines += (f"# {kind} {slot:02x}", *paragraphs(slots[slot]))
    return "\n".join(lines).rstrip() + "\n"


def split_ledger(kind: str, text: str, where: object) -> Iterator[tuple[int, str]]:
    """Check a ledger's header, and yield its lines with their numbers, a shared one for each of
    its cases.
    """
    first, *lines = text.splitlines() or [""]
    header = re.match(rf"{HEADER}{kind} ledger, version ([0-9]{{1,9}})\b", first)
    if not header:
        raise GateError(f"{where} is not a {kind} ledger")
    check_version(int(header[1]), LEDGER_VERSION, where)
    for number, line in enumerate(map(str.strip, lines), 2):
        if line and not _SLOT_MARK.fullmatch(line):
            try:
                separate = separate_lines(line)
            except ValueError:
                raise damaged_line(where, number, line) from None
            yield from ((number, each) for each in separate)


def damaged_line(where: object, number: int, line: str) -> GateError:
    return GateError(f"{where}:{number} is damaged: {line[:80]!r}")


def parse_ledger(kind: str, text: str, where: object) -> Iterator[tuple[str, LedgerRow]]:
    """Read a ledger, and yield each line's case and fields. `where` names the file in errors."""
    columns = COLUMNS[kind]
    for number, line in split_ledger(kind, text, where):
        quoted, *cells = line.split()
        try:
            if not 0 <= len(columns) - len(cells) <= 1 or cells[0] == "-":
                raise ValueError(line)
            pairs = zip(columns, cells, strict=False)
            row = {name: _value(name, cell) for name, cell in pairs if cell != "-"}
            if kind == "floor" and not row.get("outcome"):
                raise ValueError(line)
        except ValueError:
            raise damaged_line(where, number, line) from None
        yield unquote(quoted), cast(LedgerRow, row)


def _cell(value: str | tuple[str, ...] | Mapping[str, str] | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return ",".join(value)
    return ",".join(f"{quote(key)}={quote(text)}" for key, text in sorted(value.items()))


def _value(column: str, cell: str) -> object:
    """The inverse of `_cell`. Raises `ValueError` for a cell that does not fit its column."""
    match column:
        case "outcome":
            return parse_outcome(cell)
        case "matches" | "forced":
            return tuple(cell.split(","))
        case "excuses":
            pairs = (item.split("=") for item in cell.split(","))
            return {unquote(failure): unquote(text) for failure, text in pairs}
        case "on_driver":
            return OnDriver(cell)
    return cell
