"""Shows groups of changes, and asks which of them to record."""

from __future__ import annotations

import sys
from collections.abc import Generator, Iterator, Sequence, Set
from enum import StrEnum
from typing import Final

from m2v_gates.diffs.edits import EditClass
from m2v_gates.diffs.groups import DiffGroup
from m2v_gates.errors import GateError
from m2v_gates.reports.terminal import counted, say, some_of

_SHOWN_LINES: Final = 40
_SHOWN_CASES: Final = 5
_STYLES: Final = {"+": "green", "-": "red", "~": "yellow"}
_SHOWN_RULES: Final = 8
_RULE_WIDTH: Final = 200


class _Answer(StrEnum):
    Accept = "[a]ccept"
    Reject = "[r]eject"
    Cases = "[c]ase by case"
    Show = "[s]how all"
    Rest = "[t] accept the rest"
    Quit = "[q]uit"


_WORDS: Final = {
    _Answer.Accept: ("a", "accept", "y", "yes"),
    _Answer.Reject: ("r", "reject", "n", "no"),
    _Answer.Cases: ("c", "case by case"),
    _Answer.Show: ("s", "show all"),
    _Answer.Rest: ("t", "accept the rest", "rest"),
    _Answer.Quit: ("q", "quit"),
}


def show_group(groups: Sequence[DiffGroup], index: int, *, everything: bool = False) -> None:
    group = groups[index]
    size = counted(len(group.edits), "case")
    say(f"group {index + 1} of {len(groups)}: {', '.join(group.classes)}; {size}", "bold")
    if included := sorted(frozenset().union(*group.includes.values())):
        numbers = some_of([str(each + 1) for each in included], _SHOWN_RULES)
        say(f"  has the rules of group{'s' * (len(included) > 1)} {numbers}", "dim")
    # One case speaks for itself, unless a rule or two are what sets it apart from other groups.
    is_set_apart = len(groups) > 1 and bool(included or len(group.rules) <= 2)
    if (len(group.edits) > 1 or is_set_apart) and group.classes != [EditClass.Outcome]:
        for rule in group.rules[: None if everything else _SHOWN_RULES]:
            say(f"  rule: {rule[: None if everything else _RULE_WIDTH]}")
        if not everything and len(group.rules) > _SHOWN_RULES:
            say(f"  and {counted(len(group.rules) - _SHOWN_RULES, 'more rule')}", "dim")
    for case in group.edits if everything else [group.example]:
        _show_case(group, case, everything)
    if not everything and (others := sorted(group.edits.keys() - {group.example})):
        for case in others[:_SHOWN_CASES]:
            say(f"  also {case}", "dim")
        if len(others) > _SHOWN_CASES:
            say(f"  and {len(others) - _SHOWN_CASES} more", "dim")
    say("")


def review(groups: Sequence[DiffGroup]) -> Iterator[str]:
    """Ask about each group, and yield the accepted cases. To quit rejects all that are left.

    Neither the rest nor a group of combinations lets in a case with the rules of a rejected group.
    """
    rejected: set[int] = set()
    answer = None
    for index, group in enumerate(groups):
        if answer is not _Answer.Rest:
            show_group(groups, index)
            while (answer := _ask("this group", list(_Answer))) is _Answer.Show:
                show_group(groups, index, everything=True)
        if answer is _Answer.Reject:
            rejected.add(index)
        elif answer is _Answer.Cases:
            answer = yield from _review_cases(group, rejected)
        elif answer is _Answer.Accept and not group.is_combination:
            yield from group.edits
        elif answer is not _Answer.Quit:
            yield from _without_rejected(group, list(group.edits), rejected)
        if answer is _Answer.Quit:
            return


def _review_cases(group: DiffGroup, rejected: Set[int]) -> Generator[str, None, _Answer]:
    """Ask about each case, yield the accepted ones, and return the last answer."""
    cases = sorted(group.edits)
    choices = [each for each in _Answer if each is not _Answer.Cases]
    for index, case in enumerate(cases):
        _show_case(group, case, everything=False)
        while (answer := _ask("this case", choices)) is _Answer.Show:
            _show_case(group, case, everything=True)
        if answer is _Answer.Accept:
            yield case
        elif answer is _Answer.Rest:
            yield from _without_rejected(group, cases[index:], rejected)
        if answer in (_Answer.Rest, _Answer.Quit):
            break
    return answer


def _without_rejected(group: DiffGroup, cases: Sequence[str], rejected: Set[int]) -> list[str]:
    if held := [case for case in cases if group.includes[case] & rejected]:
        say(f"not accepted, for the rules of a rejected group: {some_of(held)}", "yellow")
    return [case for case in cases if not group.includes[case] & rejected]


def _show_case(group: DiffGroup, case: str, everything: bool) -> None:
    say(f"  {case}")
    for line in group.lines(case) if everything else group.excerpt(case, _SHOWN_LINES):
        say(f"    {line}", _STYLES.get(line[0], "dim"))


def _ask(what: str, choices: Sequence[_Answer]) -> _Answer:
    answers = {word: answer for answer in choices for word in _WORDS[answer]}
    while True:
        print(f"{what}: {', '.join(choices)}? ", end="", flush=True)
        if not (line := sys.stdin.readline()):
            raise GateError("the input ended before the review did; nothing was written")
        if not sys.stdin.isatty():
            print()
        if answer := answers.get(line.strip().lower()):
            return answer
