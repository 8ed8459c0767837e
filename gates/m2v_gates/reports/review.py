"""Shows groups of changes, and asks which of them to record."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from m2v_gates.diffs.groups import DiffGroup
from m2v_gates.errors import GateError
from m2v_gates.reports.terminal import say

_SHOWN_LINES: Final = 40
_SHOWN_CASES: Final = 5
_STYLES: Final = {"+": "green", "-": "red", "~": "yellow"}
_FOR_CASE: Final = {"a": "accept", "r": "reject", "s": "show all", "q": "quit"}
_FOR_GROUP: Final = {"a": "accept", "r": "reject", "c": "case by case"} | _FOR_CASE
_SYNONYMS: Final = {"y": "a", "yes": "a", "n": "r", "no": "r"}


def show_group(groups: Sequence[DiffGroup], index: int, *, everything: bool = False) -> None:
    group = groups[index]
    count = len(group.edits)
    size = f"{count} case{'s' * (count != 1)}"
    say(f"group {index + 1} of {len(groups)}: {', '.join(group.classes)}; {size}", "bold")
    for case in group.edits if everything else [group.example]:
        _show_case(group, case, everything)
    if not everything and (others := sorted(group.edits.keys() - {group.example})):
        for case in others[:_SHOWN_CASES]:
            say(f"  also {case}", "dim")
        if len(others) > _SHOWN_CASES:
            say(f"  and {len(others) - _SHOWN_CASES} more", "dim")
    say("")


def review(groups: Sequence[DiffGroup]) -> Iterator[str]:
    """Ask about each group, and yield the accepted cases. To quit rejects all that are left."""
    for index, group in enumerate(groups):
        show_group(groups, index)
        while (answer := _ask("this group", _FOR_GROUP)) == "s":
            show_group(groups, index, everything=True)
        if answer == "a":
            yield from group.edits
        for case in sorted(group.edits) if answer == "c" else ():
            _show_case(group, case, everything=False)
            while (answer := _ask("this case", _FOR_CASE)) == "s":
                _show_case(group, case, everything=True)
            if answer == "a":
                yield case
            elif answer == "q":
                break
        if answer == "q":
            return


def _show_case(group: DiffGroup, case: str, everything: bool) -> None:
    say(f"  {case}")
    for line in group.lines(case) if everything else group.excerpt(case, _SHOWN_LINES):
        say(f"    {line}", _STYLES.get(line[0], "dim"))


def _ask(what: str, choices: Mapping[str, str]) -> str:
    listed = ", ".join(f"[{key}]{word[1:]}" for key, word in choices.items())
    words = _SYNONYMS | {word: key for key, word in choices.items()}
    while True:
        print(f"{what}: {listed}? ", end="", flush=True)
        if not (line := sys.stdin.readline()):
            raise GateError("the input ended before the review did; nothing was written")
        if not sys.stdin.isatty():
            print()
        answer = line.strip().lower()
        if (answer := words.get(answer, answer)) in choices:
            return answer
