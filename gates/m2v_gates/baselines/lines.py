"""Gathers the lines of all ledgers into one baseline for each case."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from m2v_gates.baselines.conflicts import Sides, merge_lines
from m2v_gates.baselines.folder import DISASSEMBLY, REFLECTION
from m2v_gates.baselines.ids import ledger_stem, readable_stem
from m2v_gates.baselines.ledger import (
    COLUMNS,
    HEADER,
    Baseline,
    LedgerRow,
    MatchNeeds,
    parse_ledger,
)
from m2v_gates.baselines.merging import least_needs, strongest
from m2v_gates.baselines.needs import NEEDS, parse_needs
from m2v_gates.baselines.stable_names import with_numbers


class LedgerLines:
    """The lines of all ledgers, by case. Only a merge gives a case several of one kind."""

    def __init__(self) -> None:
        self.causes: dict[str, str] = {}
        """What shows a conflict, by the name of its ledger."""
        self.contested: set[str] = set()
        """The cases with a line that only one side of a merge has."""
        self._rows: dict[str, dict[str, list[LedgerRow]]] = {kind: {} for kind in COLUMNS}
        self._needs: dict[str, dict[str, MatchNeeds]] = defaultdict(dict)

    def read(self, name: str, text: str | Sides, where: Path) -> None:
        """Add the lines of one ledger, or of both sides of one."""
        source, kind, _ = name.rsplit(".", 2)
        if isinstance(text, Sides):
            text = self._merged(text)
        if kind == NEEDS:
            for case_id, execution, match in parse_needs(text, where):
                if (earlier := self._needs[case_id].setdefault(execution, match)) != match:
                    self._needs[case_id][execution] = least_needs(earlier, match)
                    self._contest(name, case_id, "a second time")
            return
        for case_id, row in parse_ledger(kind, text, where):
            rows = self._rows[kind].setdefault(case_id, [])
            if ledger_stem(case_id) != source:  # Git took the file for a renamed one.
                self._contest(name, case_id, "though it is of another source")
            elif rows:
                self._contest(name, case_id, "a second time")
            rows.append(row)

    def baselines(
        self, readable: dict[str, str], excuses: Sequence[Mapping[str, dict[str, str]]]
    ) -> Iterator[tuple[str, Baseline]]:
        """Yield each case's baseline, with the files that it takes out of `readable`.

        `excuses` are those that an index of version 1 lists.
        """
        floors, hashes = self._rows["floor"], self._rows["bytes"]
        for case_id in sorted(floors | hashes):
            lines = [*floors.get(case_id, ()), *hashes.get(case_id, ())]
            lines += (LedgerRow(excuses=listed[case_id]) for listed in excuses if case_id in listed)
            row = LedgerRow()
            for line in reversed(lines):
                row |= line
            if readable and case_id in hashes:
                stem = readable_stem(case_id)
                row["disassembly"] = with_numbers(readable.pop(stem + DISASSEMBLY, ""))
                row["reflection_json"] = readable.pop(stem + REFLECTION, "")
            baseline = Baseline(**row)
            if case_id in self.contested:
                baseline = strongest([baseline, *(Baseline(**line) for line in lines)])
            if listed := self._needs.get(case_id):
                needs = {name: each for name, each in listed.items() if name in baseline.matches}
                baseline = replace(baseline, needs=needs)
            yield case_id, baseline

    def rival_floors(self) -> dict[str, list[Baseline]]:
        floors = ((case_id, self._rows["floor"].get(case_id, ())) for case_id in self.contested)
        return {i: [Baseline(**row) for row in rows] for i, rows in floors if len(rows) > 1}

    def rival_bytes(self) -> list[str]:
        return sorted(case_id for case_id, rows in self._rows["bytes"].items() if len(rows) > 1)

    def _merged(self, sides: Sides) -> str:
        """Make one ledger of two, under the newer header. A case may be in it twice."""
        shared, added = merge_lines(sides)
        self.contested.update(unquote(line.split()[0]) for line in added if line and line[0] != "#")
        headers = (line for side in sides for line in side.splitlines() if line.startswith(HEADER))
        lines = (line for line in (*shared, *added) if not line.startswith("#"))
        return "\n".join([max(headers, default=""), *lines])

    def _contest(self, name: str, case_id: str, how: str) -> None:
        self.causes.setdefault(name, f"lists {case_id!r} {how}")
        self.contested.add(case_id)
