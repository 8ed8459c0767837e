"""A run as Markdown, for a pull request or GitHub's step summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Final

from m2v_gates.diffs.edits import DiffSummary
from m2v_gates.reports import profile_rates, rates, summaries
from m2v_gates.reports.finding_groups import short_notes
from m2v_gates.reports.terminal import counted, describe_findings, describe_verdict, some_of
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import Status
from metal2vulkan.files import printable

# GitHub drops a summary of more than 1 MiB, so lists and lines are cut short.
_SHOWN: Final = 20
_SHOWN_LINES: Final = 30
_SHOWN_RULES: Final = 5
_WIDTH: Final = 300


def code(text: object) -> str:
    """Any text as a code span, which stays text in a heading or a table's cell too."""
    shown = printable(str(text))[:_WIDTH]
    # Renderers disagree on how to read a backslash before a bar, so the bar is spelt out.
    shown = shown.replace("\\|", "\\\\x7c").replace("|", "\\|")
    fence = _fence(shown, 1)
    margin = " " * ("`" in shown or not shown)
    return f"{fence}{margin}{shown}{margin}{fence}"


def block(lines: Sequence[str], language: str = "text") -> str:
    """Make a fenced block of the first lines."""
    shown = [printable(line)[:_WIDTH] for line in lines[:_SHOWN_LINES]]
    text = "\n".join(shown + ["..."] * (len(lines) > _SHOWN_LINES))
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], names: int) -> str:
    """Make a table of Markdown cells. The first `names` columns hold text, and the rest figures."""
    rule = ["---" if index < names else "--:" for index in range(len(header))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def render(run: GateRun) -> str:
    return "\n\n".join(_parts(run)) + "\n\n"


def _fence(text: str, least: int) -> str:
    """Enough backticks to enclose a text that may itself hold some."""
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _parts(run: GateRun) -> Iterator[str]:
    yield f"### {describe_verdict(run)}"
    if run.error:
        yield block(run.error.splitlines())
    if run.notes:
        yield "\n".join(f"- Note: {code(note)}" for note in short_notes(run.notes)[:_SHOWN])
    if run.gates and run.ran_gates:
        yield table(("gate", "verdict"), summaries.gate_verdicts(run), 2)
    if run.findings and run.command != "diff":
        findings = describe_findings(run)
        yield _heading("Findings", findings)
        yield from (block(each.split("\n")) for each in findings[:_SHOWN])
    if run.diffs:
        yield from _diff_groups(run.diffs)
    elif run.command == "diff" and not run.error:
        yield "No differences."
    yield from _rate_tables(run)
    if sources := sorted({record.source for record in run.records if record.executions}):
        counts = (
            summaries.execution_counts(r for r in run.records if r.source == source).values()
            for source in sources
        )
        yield "#### Execution"
        rows = ((code(source), *row) for source, row in zip(sources, counts, strict=True))
        yield table(("source", *Status), rows, 1)
    if modules := summaries.bytes_run(run.records):
        yield "#### Which bytes ran where"
        kinds = ((code(device), code(kind), *numbers) for device, kind, *numbers in modules)
        yield table(("device", "module", "match", "mismatch"), kinds, 2)
    for title, groups in (
        (rates.LEFT_PRIMARY, rates.retry_groups(run.records)),
        (rates.NEED_CONSTANTS, rates.constant_groups(run.records)),
        profile_rates.failures(run),
        ("No match, by reason", summaries.execution_groups(run.records)),
    ):
        if groups:
            yield _heading(title, groups)
            cells = ((g.outcome, code(g.cause), code(g.example), g.count) for g in groups[:_SHOWN])
            yield table(("outcome", "cause", "smallest example", "cases"), cells, 3)


def _rate_tables(run: GateRun) -> Iterator[str]:
    by_source, by_publisher = rates.rates(run.records), rates.publisher_rates(run)
    if by_source:
        yield "#### Translation"
    for origin in dict.fromkeys(rate.origin for rate in by_source):
        yield f"Origin {code(origin)}"
        chosen = [rate for rate in by_source if rate.origin == origin]
        tables = [rates.source_table(chosen, run.command == "rate")]
        if publishers := [rate for rate in by_publisher if rate.origin == origin]:
            tables.append(rates.publisher_table(publishers))
        yield from map(_rate_table, tables)
    if by_source and run.profile and run.command == "rate":
        yield f"Under the profile {code(run.profile.name)}"
        yield _rate_table(profile_rates.table(run.records))


def _rate_table(given: rates.RateTable) -> str:
    header, rows, names = given
    cells = ((*(c and code(c) for c in row[:names]), *row[names:]) for row in rows)
    return table(header, cells, names)


def _diff_groups(groups: Sequence[DiffSummary]) -> Iterator[str]:
    yield _heading("Groups of differences", groups)
    for number, group in enumerate(groups[:_SHOWN], 1):
        classes, size = ", ".join(group["classes"]), counted(len(group["cases"]), "case")
        yield f"**Group {number}**, {classes}: {size}, such as {code(group['example'])}"
        if len(group["cases"]) > 1 and (rules := group.get("rules")):
            yield "\n".join(f"- Rule: {code(rule)}" for rule in rules[:_SHOWN_RULES])
        yield block(group["lines"], "diff")
        if others := [code(case) for case in group["cases"] if case != group["example"]]:
            yield f"Also {some_of(others, _SHOWN)}."
    if rest := groups[_SHOWN:]:
        cases = [code(case) for group in rest for case in group["cases"]]
        yield f"In the other {counted(len(rest), 'group')}: {some_of(cases, _SHOWN)}."


def _heading(title: str, items: Sequence[object]) -> str:
    cut = f" (the first {_SHOWN} of {len(items)})" if len(items) > _SHOWN else ""
    return f"#### {title}{cut}"
