"""A step chart in SVG, over a sequence of revisions."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Final
from xml.etree.ElementTree import Element, SubElement

from m2v_gates.history.repository import Commit
from metal2vulkan.files import printable

_WIDTH: Final = 560
_HEIGHT: Final = 190
_LEFT: Final = 52
_RIGHT: Final = _WIDTH - 12
_TOP: Final = 10
_BOTTOM: Final = _HEIGHT - 36
_MOST_LABELS: Final = 5
_MOST_TICKS: Final = 5


@dataclass(frozen=True)
class ChartLine:
    name: str
    style: str
    """Its class in `history.css`."""
    values: Mapping[Commit, float]
    """A revision that is not here leaves a gap."""


def add(parent: Element, tag: str, text: str = "", **attributes: object) -> Element:
    """Append an element. Its text stays text, and `class_` is the attribute `class`."""
    named = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    child = SubElement(parent, tag, named)
    child.text = printable(text)
    return child


def add_chart(
    parent: Element, title: str, revisions: Sequence[Commit], lines: Sequence[ChartLine], unit: str
) -> None:
    """Append a figure. Each revision gets an equal share of its width, and the axis starts at 0."""
    figure = add(parent, "figure")
    caption = add(figure, "figcaption", title)
    for line in lines if len(lines) > 1 else ():
        add(caption, "span", line.name, class_=f"key {line.style}")
    svg = add(figure, "svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=title)
    highest = max(value for line in lines for value in line.values.values())
    ticks = _ticks(100 if unit == "%" else highest)
    share = (_RIGHT - _LEFT) / len(revisions)

    def x(index: float) -> float:
        return round(_LEFT + index * share, 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / ticks[-1], 1)

    for tick in ticks:
        add(svg, "path", d=f"M{_LEFT} {y(tick)}H{_RIGHT}", class_="grid")
        add(svg, "text", f"{tick:,}{unit}", x=_LEFT - 6, y=y(tick) + 4, text_anchor="end")
    for index in range(len(revisions) - 1, -1, -math.ceil(len(revisions) / _MOST_LABELS)):
        commit, middle = revisions[index], min(x(index + 0.5), _WIDTH - 36)
        for row, text in enumerate((commit.id[:7] or "uncommitted", commit.date[:10])):
            add(svg, "text", text, x=middle, y=_BOTTOM + 16 + 14 * row, text_anchor="middle")
    for line in lines:
        group = add(svg, "g", class_=line.style)
        values = enumerate(map(line.values.get, revisions))
        for is_gap, run in groupby(values, lambda each: each[1] is None):
            if not is_gap:
                corners = (f"{x(i + side)},{y(v or 0)}" for i, v in run for side in (0, 1))
                add(group, "polyline", points=" ".join(corners))
    for index, commit in enumerate(revisions):
        said = [f"{n.name}: {n.values[commit]:,}{unit}" for n in lines if commit in n.values]
        column = add(svg, "rect", x=x(index), y=_TOP, width=round(share, 1), height=_BOTTOM - _TOP)
        add(column, "title", f"{commit}: {', '.join(said) or 'no figures'}")


def _ticks(highest: float) -> range:
    """Round whole numbers from 0, the last of which is at least `highest`."""
    steps = (factor * 10**power for power in range(12) for factor in (1, 2, 5))
    step = next(each for each in steps if each * _MOST_TICKS >= highest)
    return range(0, step * max(math.ceil(highest / step), 1) + 1, step)
