"""Tables, findings and progress on the terminal. Text from a shader is never markup."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Final

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from m2v_gates.corpus.manifest import Origin
from m2v_gates.reports import profile_rates, rates, summaries
from m2v_gates.reports.finding_groups import FEW, FindingGroup, group_findings, short_notes
from m2v_gates.suites.findings import Finding
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import Status
from metal2vulkan.files import printable

_ORIGINS: Final = {
    Origin.Compiler: "real compiler output",
    Origin.Project: "AIR written for the project",
    Origin.Unstated: "the corpus",
}
_SHOWN_GROUPS: Final = 40
_SHOWN_CASES: Final = 3
_DETAIL_LINES: Final = 6
_DETAIL_WIDTH: Final = 300
_QUIET_SECONDS: Final = 30


def _console() -> Console:
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def say(text: str, style: str = "") -> None:
    """Print lines as they are: not wrapped, and with control characters escaped."""
    lines = "\n".join(map(printable, text.split("\n")))
    if style and sys.stdout.isatty():
        _console().print(Text(lines, style), soft_wrap=True)
    else:
        print(lines)


def show_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], names: int
) -> None:
    """Print a table. The first `names` columns hold text, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < names else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    say(title, "bold")
    _console().print(table)
    print()


@contextmanager
def progress(name: str, total: int) -> Iterator[Callable[[], None]]:
    """Show progress: a bar on a terminal, and elsewhere a line now and then."""
    if sys.stderr.isatty():
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task(name, total=total)
            yield lambda: bar.advance(task)
        return
    done, last = 0, time.monotonic()

    def step() -> None:
        nonlocal done, last
        done += 1
        if time.monotonic() - last > _QUIET_SECONDS:
            last = time.monotonic()
            print(f"m2v-gates: {name}, {done} of {total}", file=sys.stderr)

    yield step


def show_rates(run: GateRun) -> None:
    by_source, by_publisher = rates.rates(run.records), rates.publisher_rates(run)
    for origin, title in _ORIGINS.items():
        if chosen := [rate for rate in by_source if rate.origin == origin]:
            table = rates.source_table(chosen, run.command == "rate")
            show_table(f"Translation of {title}", *table)
        if publishers := [rate for rate in by_publisher if rate.origin == origin]:
            show_table(f"Translation of {title}, by publisher", *rates.publisher_table(publishers))
    if run.profile and run.command == "rate":
        show_table(f"Under the profile {run.profile.name}", *profile_rates.table(run.records))


def show_executions(run: GateRun, by_family: bool) -> None:
    families = summaries.families(run.records)
    for origin, title in _ORIGINS.items():
        rows: list[Sequence[object]] = []
        for source in dict.fromkeys(row.source for row in families if row.origin == origin):
            members = [row for row in families if row.source == source]
            for row in members if by_family else ():
                share = "" if row.coverage is None else f"{row.coverage:.0%}"
                rows.append((source, row.family, *row.counts.values(), share))
            if len(members) > 1 or not by_family:
                totals = (sum(row.counts[status] for row in members) for status in Status)
                rows.append((source, "(all)", *totals, ""))
        if rows:
            header = ("source", "family", *Status, "blocks run" if by_family else "")
            show_table(f"Execution of {title}", header, rows, 2)
    if modules := summaries.bytes_run(run.records):
        show_table("Which bytes ran where", ("device", "module", "match", "mismatch"), modules, 2)


def show_groups(title: str, groups: Sequence[summaries.CauseGroup]) -> None:
    if groups:
        say(f"{title}, each with its smallest example", "bold")
        for group in groups[:_SHOWN_GROUPS]:
            say(f"{group.count:7}  {group.outcome}: {group.cause}")
            detail = " ".join(group.detail.split())[:200]
            say(f"{'':9}{group.example}  {detail}".rstrip(), "dim")
        if rest := groups[_SHOWN_GROUPS:]:
            say(f"{sum(group.count for group in rest):7}  in {len(rest)} more groups (see --json)")
        print()


def show_gates(run: GateRun) -> None:
    show_table("Gates", ("gate", "verdict"), summaries.gate_verdicts(run), 2)


def describe_finding(finding: Finding) -> str:
    lines = [f"FAIL {finding.gate}: {finding.case or 'the whole run'}: {finding.kind}"]
    lines += (f"    {line}" for line in finding.detail.splitlines())
    if finding.command:
        lines.append(f"    $ {finding.command}")
    return "\n".join(map(printable, lines))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def some_of(names: Sequence[str], shown: int = _SHOWN_CASES) -> str:
    """The first of these names, and how many more there are."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def describe_findings(run: GateRun, everything: bool = False) -> list[str]:
    """Describe each finding if they are few, and else each group of them."""
    if everything or len(run.findings) <= FEW:
        return list(map(describe_finding, run.findings))
    return list(map(_describe_group, group_findings(run)))


def _describe_group(group: FindingGroup) -> str:
    first, cases = group.findings[0], group.cases
    kinds = ", ".join(dict.fromkeys(str(finding.kind) for finding in group.findings))
    size = counted(len(cases), "case") if cases else counted(len(group.findings), "finding")
    if group.causes > 1:
        lines = [f"FAIL {first.gate}: {size} in {group.causes} more groups: {kinds}"]
        return "\n".join(map(printable, [*lines, *[f"    {some_of(cases)}"] * bool(cases)]))
    detail = first.detail.splitlines()
    if group.diff and len(cases) > 1:
        rules = group.diff.get("rules", ())
        detail = [*(f"rule: {rule}" for rule in rules[: _DETAIL_LINES // 2]), *detail]
    detail = [line[:_DETAIL_WIDTH] for line in detail]
    detail[_DETAIL_LINES:] = ["..."] * (len(detail) > _DETAIL_LINES)
    if len(group.findings) == 1:
        return describe_finding(replace(first, detail="\n".join(detail)))
    lines = [f"FAIL {first.gate}: {size}: {kinds}", *[f"    {some_of(cases)}"] * bool(cases)]
    lines += [f"    {line}" for line in detail] + [f"    $ {first.command}"] * bool(first.command)
    return "\n".join(map(printable, lines))


def show_findings(run: GateRun, everything: bool = False) -> None:
    for text in describe_findings(run, everything):
        headline, _, rest = text.partition("\n")
        say(headline, "red")
        if rest:
            say(rest)
    if not everything and len(run.findings) > FEW:
        flag = "--all" if run.command in ("check", "merge") else "--json F"
        say(
            f"each group shows its first case; {flag} lists all {len(run.findings)} findings", "dim"
        )
    if run.findings:
        print()


def describe_verdict(run: GateRun) -> str:
    """The run's last line."""
    verdict = ("PASS", f"FAIL, {len(run.findings)} findings", "NO VERDICT")[run.exit_code]
    if run.command == "rate" and not (run.gates or run.error):
        verdict = "measured"
    elif run.command == "diff" and run.findings and not run.error:
        verdict = f"{counted(len(run.diffs), 'group')} of differences"
    parts = ["filtered"] * run.selection.is_filtered + [f"{gate} skipped" for gate in run.skipped]
    parts += (f"no driver for {name}" for name in run.unchecked)
    if run.recorded_only:
        parts.append("only what is recorded")
    if run.selection.shard:
        parts.append("shard {}/{}".format(*run.selection.shard))
    partial = f" (partial run: {', '.join(parts)})" if run.is_partial else ""
    cache = ", ".join(f"{count} {name}" for name, count in run.cache.items())
    count = len(run.records) or (run.planned if run.command == "diff" else 0)
    figures = f"{count} cases in {run.seconds:.1f} s{cache and f'; cache: {cache}'}"
    under = f" under {run.profile.name}" if run.profile else ""
    return f"m2v-gates {run.command}: {verdict}{under}{partial}; {figures}"


def show_verdict(run: GateRun, everything: bool = False) -> None:
    for note in run.notes if everything else short_notes(run.notes):
        say(f"note: {note}", "yellow")
    if run.error:
        say(run.error, "red")
    say(describe_verdict(run), "bold red" if run.exit_code else "bold green")
