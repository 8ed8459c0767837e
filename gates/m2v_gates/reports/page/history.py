"""The history of the rate and the matches as one HTML page, with charts and with no script."""

from __future__ import annotations

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from m2v_gates.history.trends import RateHistory, Trend
from m2v_gates.reports import history as tables
from m2v_gates.reports.page.chart import ChartLine, add, add_chart


def render(history: RateHistory) -> str:
    page = Element("html", lang="en")
    head, body = add(page, "head"), add(page, "body")
    add(head, "meta", charset="utf-8")
    add(head, "title", tables.describe(history))
    add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    add(head, "meta", http_equiv="Content-Security-Policy", content=policy)
    sheets = (files(__package__).joinpath(f"{name}.css") for name in ("page", "history"))
    add(head, "style").text = "".join(sheet.read_text("utf-8") for sheet in sheets)

    header, main = add(body, "header"), add(body, "main")
    add(header, "h1", tables.describe(history))
    links = add(header, "nav")
    add(main, "p", f"{history.corpus}: the cases that its baselines record", class_="faint")
    if history.error:
        add(main, "pre", history.error, class_="bad")
    for note in history.notes:
        add(main, "p", f"Note: {note}", class_="warn")
    for number, trend in enumerate(history.trends):
        add(links, "a", trend.source, href=f"#source-{number}")
        _add_source(add(main, "section", id=f"source-{number}"), history, trend)
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n"


def _add_source(section: Element, history: RateHistory, trend: Trend) -> None:
    def line(name: str, style: str, figure: str) -> ChartLine:
        return ChartLine(name, style, {c: getattr(each, figure) for c, each in trend.points})

    add(section, "h2", f"{trend.source}: {tables.describe_origin(trend)}")
    charts, last = add(section, "div", class_="charts"), trend.points[-1][1]
    rate = f"Primary-valid: {last.percent}% of {last.total:,} cases"
    add_chart(charts, rate, history.revisions, [line("primary-valid", "all", "percent")], "%")
    matches = [
        line("anywhere", "all", "matching"),
        line("on a driver", "driver", "matching_on_driver"),
        line("in strict", "strict", "matching_in_strict"),
    ]
    add_chart(charts, f"Cases that match: {last.matching:,}", history.revisions, matches, "")

    details = add(section, "details")
    add(details, "summary", "The revisions that changed these figures")
    table = add(add(details, "div", class_="scrolls"), "table")
    for tag, cells in [("th", tables.HEADER), *(("td", row) for row in tables.rows(trend))]:
        row = add(table, "tr")
        for index, cell in enumerate(cells):
            add(row, tag, cell, class_="figure" * (index >= tables.TEXT_COLUMNS))
