"""The text form of what recorded matches needed of their device: one line a match."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Final
from urllib.parse import quote, unquote

from m2v_gates.baselines.ledger import Baseline, MatchNeeds, damaged_line, join_ledger, split_ledger
from metal2vulkan.options import SimdMode

NEEDS: Final = "needs"
"""The kind of this ledger."""
_COLUMNS: Final = ("execution", "driver", "simd", "needs")
_NEED: Final = r"[^\s,=]+(?:=[0-9]{1,40})?"
_LINE: Final = re.compile(
    rf"(\S+) (\S+) (recorded|other) (-|{'|'.join(SimdMode)}) ({_NEED}(?:,{_NEED})*)"
)


def format_needs(cases: Mapping[str, Baseline]) -> str:
    rows = []
    for case_id, baseline in sorted(cases.items()):
        for execution, match in sorted(baseline.needs.items()):
            driver = "other" if match.is_of_other_driver else "recorded"
            needs = (quote(name) + f"={n}" * (n != 1) for name, n in match.needs.items())
            rows.append((case_id, [execution, driver, match.simd, ",".join(needs)]))
    return join_ledger(NEEDS, _COLUMNS, rows, cases)


def parse_needs(text: str, where: object) -> Iterator[tuple[str, str, MatchNeeds]]:
    """Yield each line's case, execution and needs. `where` names the file in errors."""
    for number, line in split_ledger(NEEDS, text, where):
        if not (cells := _LINE.fullmatch(line)):
            raise damaged_line(where, number, line)
        case_id, execution, driver, simd, listed = cells.groups()
        pairs = (need.partition("=") for need in listed.split(",") if need != "-")
        needs = {unquote(name): int(amount or 1) for name, _, amount in pairs}
        mode = None if simd == "-" else SimdMode(simd)
        yield unquote(case_id), execution, MatchNeeds(mode, needs, driver == "other")
