"""The JSON files of baselines: the index, and one file for each lowering of the floor.

A lowering has a file to itself, so that those of two branches never conflict. Version 1 kept them
in the index, and the accepted excuses too.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, TypedDict
from urllib.parse import unquote

from m2v_gates.baselines.braces import contract, expand, runs_of
from m2v_gates.baselines.ids import quote_id
from m2v_gates.baselines.shared_lines import MANY_CASES
from m2v_gates.errors import GateError
from m2v_gates.storage import check_version, digest
from m2v_gates.typed_json import from_json

BASELINES_VERSION: Final = 2
INDEX: Final = "index.json"
LOWERINGS: Final = "_lowerings"
"""The folder of lowerings. No source can have this name."""
_NUMBERED: Final = re.compile(rf"{LOWERINGS}/([0-9]{{1,9}})-")


class Lowering(TypedDict):
    """One refresh that lowered the floor."""

    number: int
    """One more than that of any lowering before it. Those of two branches may share one."""
    reason: str
    cases: dict[str, str]
    """What each case lost, by its id."""


@dataclass(frozen=True)
class BaselineIndex:
    version: int
    tools: Mapping[str, str]
    lowerings: Sequence[Lowering]
    excuses: Mapping[str, dict[str, str]] | None
    """Those that it lists itself, by case. None if it is from before excuses were recorded."""


def parse_index(text: str, where: object) -> BaselineIndex:
    try:
        index = json.loads(text)
        check_version(index.get("version"), BASELINES_VERSION, where)
        is_first = index["version"] == 1
        listed = index["lowerings"] if is_first else index.get("lowerings", ())
        excuses = from_json(dict[str, dict[str, str]], index.get("excuses", {}))
        return BaselineIndex(
            index["version"],
            dict(index["tools"]),
            [_lowering(number, entry) for number, entry in enumerate(listed, 1)],
            None if is_first and "excuses" not in index else excuses,
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GateError(f"{where} is damaged: {error!r}") from None


def format_index(tools: Mapping[str, str]) -> str:
    return json.dumps({"version": BASELINES_VERSION, "tools": tools}, indent=2) + "\n"


def parse_lowering(name: str, text: str, where: object) -> Lowering:
    numbered = _NUMBERED.match(name)
    try:
        return _lowering(int(numbered[1]) if numbered else 0, json.loads(text))
    except (ValueError, KeyError, TypeError) as error:
        raise GateError(f"{where} is damaged: {error!r}") from None


def format_lowering(lowering: Lowering) -> tuple[str, str]:
    """The path of a lowering's file, and its text.

    A large one, as a new release of a library may cause, lists patterns of ids under each loss.
    """
    stored: dict[str, object] = {"reason": lowering["reason"]}
    if len(lowering["cases"]) < MANY_CASES:
        stored["cases"] = lowering["cases"]
    else:
        losers = defaultdict(list)
        for case_id, loss in lowering["cases"].items():
            losers[loss].append(quote_id(case_id))
        stored["losses"] = {loss: [*map(contract, runs_of(ids))] for loss, ids in losers.items()}
    return _lowering_path(lowering), json.dumps(stored, indent=2) + "\n"


def _lowering_path(lowering: Lowering) -> str:
    plain = {"reason": lowering["reason"], "cases": lowering["cases"]}
    return f"{LOWERINGS}/{lowering['number']:04}-{digest(plain, length=8)}.json"


def in_order(lowerings: Iterable[Lowering]) -> list[Lowering]:
    """Each lowering once, the oldest first."""
    named = {_lowering_path(each): each for each in lowerings}
    return sorted((named[name] for name in sorted(named)), key=lambda each: each["number"])


def _lowering(number: int, entry: Mapping[str, object]) -> Lowering:
    if "losses" in entry:
        losses = from_json(dict[str, list[str]], entry["losses"]).items()
        patterns = ((pattern, loss) for loss, listed in losses for pattern in listed)
        cases = {unquote(quoted): loss for pattern, loss in patterns for quoted in expand(pattern)}
    else:
        cases = from_json(dict[str, str], entry["cases"])
    return Lowering(number=number, reason=from_json(str, entry["reason"]), cases=cases)
