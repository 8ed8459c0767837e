"""The history of the rate and the matches: on the terminal, as JSON and as Markdown."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Final

from m2v_gates.corpus.manifest import Origin
from m2v_gates.history.trends import RateHistory, Trend
from m2v_gates.reports import terminal
from m2v_gates.reports.markdown import block, code, table

FORMAT: Final = "m2v-gates history"
HISTORY_VERSION: Final = 1
HEADER: Final = (
    *("commit", "date", "subject"),
    *("primary-valid", "rate", "cases that match", "on a driver", "in strict"),
)
TEXT_COLUMNS: Final = 3
_ORIGINS: Final = {
    Origin.Compiler: "real compiler output",
    Origin.Project: "AIR written for the project",
    Origin.Unstated: "of no stated origin",
}
_SUBJECT_WIDTH: Final = 40
_MARKDOWN_ROWS: Final = 50
"""GitHub drops a summary of more than 1 MiB."""


def describe(history: RateHistory) -> str:
    """The report's title, and the terminal's last line."""
    if history.error:
        return "m2v-gates rate: no history"
    count = len(history.revisions) - len(history.unreadable)
    partial = " (partial: filtered)" * history.is_partial
    return f"m2v-gates rate: the baselines of {count} revision{'s' * (count != 1)}{partial}"


def describe_origin(trend: Trend) -> str:
    return _ORIGINS[trend.origin]


def rows(trend: Trend) -> list[list[str]]:
    """The cells under `HEADER`, for each revision that changed the source's figures."""
    return [
        [
            commit.name,
            commit.date[:10],
            commit.subject[:_SUBJECT_WIDTH] + "..." * (len(commit.subject) > _SUBJECT_WIDTH),
            f"{each.primary_valid}/{each.total}",
            f"{each.percent}%",
            *map(str, (each.matching, each.matching_on_driver, each.matching_in_strict)),
        ]
        for commit, each in trend.changes()
    ]


def show(history: RateHistory) -> None:
    for trend in history.trends:
        title = f"{trend.source}: {describe_origin(trend)}"
        terminal.show_table(title, HEADER, rows(trend), TEXT_COLUMNS)
    for note in history.notes:
        terminal.say(f"note: {note}", "yellow")
    terminal.say(describe(history), "bold green")


def to_json(history: RateHistory) -> str:
    plain = {
        "format": FORMAT,
        "version": HISTORY_VERSION,
        "corpus": history.corpus,
        "partial": history.is_partial,
        "error": history.error,
        "notes": history.notes,
        "revisions": [
            {
                "commit": commit.id,
                "date": commit.date,
                "subject": commit.subject,
                "unreadable": history.unreadable.get(commit, ""),
            }
            for commit in history.revisions
        ],
        "sources": [
            {
                "source": trend.source,
                "origin": trend.origin,
                "points": [{"commit": c.id, **asdict(figures)} for c, figures in trend.points],
            }
            for trend in history.trends
        ],
    }
    return json.dumps(plain, indent=1) + "\n"


def to_markdown(history: RateHistory) -> str:
    return "\n\n".join(_parts(history)) + "\n\n"


def _parts(history: RateHistory) -> Iterator[str]:
    yield f"### {describe(history)}"
    if history.error:
        yield block(history.error.splitlines())
    if history.notes:
        yield "\n".join(f"- Note: {code(note)}" for note in history.notes[:_MARKDOWN_ROWS])
    for trend in history.trends:
        cells = [[*row[:2], row[2] and code(row[2]), *row[3:]] for row in rows(trend)]
        cut = f" (the last {_MARKDOWN_ROWS} of {len(cells)})" * (len(cells) > _MARKDOWN_ROWS)
        yield f"#### {code(trend.source)}: {describe_origin(trend)}{cut}"
        yield table(HEADER, cells[-_MARKDOWN_ROWS:], TEXT_COLUMNS)
