"""A bisection, on the terminal and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Final

from m2v_gates.bisection.inquiry import Bisection
from m2v_gates.bisection.search import Culprit, Mark, Reading
from m2v_gates.history.repository import Commit
from m2v_gates.reports.terminal import say

OPENING: Final = rb'\{\s*"format":\s*"m2v-gates bisection"'
_WIDTH: Final = 200


def show_step(commit: Commit, reading: Reading) -> None:
    say(f"{reading.mark:8}{commit.name}  {_line(reading)}", "dim")


def show(result: Bisection) -> None:
    print()
    for note in _notes(result):
        say(f"note: {note}", "yellow")
    if (found := result.culprit) is None:
        return
    if found.unjudged:
        say(f"one of these commits broke {result.case}:", "bold")
        for commit in (*found.unjudged, found.commit):
            say(f"    {commit}")
    else:
        say(_headline(result.case, found), "bold")
    if found.commit.id and not found.unjudged:
        say(f"    commit:  {found.commit.id}\n    author:  {found.commit.author}")
        say(f"    date:    {found.commit.date}\n    subject: {found.commit.subject}")
    say(f"    before:  {_line(found.judge.read(found.before))}")
    say(f"    after:   {_line(found.judge.read(found.commit))}")
    if result.changed:
        say(f"    changed: {', '.join(result.changed)}")


def to_json(result: Bisection) -> str:
    found = result.culprit
    plain = {
        "format": "m2v-gates bisection",
        "version": 1,
        "case": result.case,
        "symptom": result.symptom if found else None,
        "commit": found.commit.id if found and not found.unjudged else None,
        "candidates": [each.id for each in (*found.unjudged, found.commit)] if found else [],
        "before": found and found.judge.read(found.before).text,
        "after": found and found.judge.read(found.commit).text,
        "changed": result.changed,
        "merges": [each.id for each in found.merges] if found else [],
        "later": [each.id for each in found.later] if found else [],
        "steps": [{"commit": c.id, "mark": r.mark, "seen": r.text} for c, r in result.steps],
        "notes": list(_notes(result)),
        "error": result.error,
    }
    return json.dumps(plain, indent=1) + "\n"


def _headline(case: str, found: Culprit) -> str:
    who = found.commit.name if found.commit.id else "an uncommitted change"
    if found.judge.read(found.before).mark is Mark.Absent:
        return f"{who} added {case}, which was broken from the start"
    return f"{who} broke {case}"


def _notes(result: Bisection) -> Iterator[str]:
    yield from dict.fromkeys(result.notes)
    if skipped := {c.name: None for c, reading in result.steps if reading.mark is Mark.Skipped}:
        yield f"skipped, since they cannot be judged: {', '.join(skipped)}"
    if found := result.culprit:
        if len(found.commit.parents) > 1 and not found.unjudged:
            yield "the culprit is a merge, and no commit of its branch breaks the case alone"
        yield from (f"it came in with the merge {each}" for each in found.merges)
        yield from (f"{each} then changed the case again" for each in found.later)


def _line(reading: Reading) -> str:
    return " ".join(reading.text.split())[:_WIDTH]
