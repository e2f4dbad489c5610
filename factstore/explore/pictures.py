"""Lays out the graph and the growth chart. templates/pictures.html draws them as SVG."""

import math
import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from factstore.records import Edge, Fact, in_words
from factstore.records.frame_form import rows_as_frame
from factstore.records.html_form import macro, templates, with_style
from factstore.records.shown import results_of

_MOST_NODES = 120
_LINE_LENGTH, _MOST_LINES = 29, 3  # of a fact's text in its box
_COLOURS = 8  # style.css has a class for each; the last also serves unknown sections
_STEPS = 80  # along the growth chart's time axis
_LAST_STEPS = 4  # of them show the last moment, or the newest facts would be a hairline

# In pixels.
_BOX, _PLOT = (210, 54), (560, 220)  # width and height
_COLUMN, _ROW, _GROUP_GAP, _RIGHT_MARGIN = 330, 68, 16, 80
_BOW = 60  # how far an arrow between two boxes of one column bends out


@dataclass(frozen=True, slots=True)
class Picture:
    """A drawing that shows itself in a notebook. `html` holds it as inline SVG."""

    html: Markup
    _numbers: Callable[[], Any]

    def to_pandas(self) -> Any:
        """Return the numbers behind the picture: a row for each edge, or for each day with a column for each section.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
        return self._numbers()

    def _repr_html_(self) -> str:
        return with_style(self.html)

    def __repr__(self) -> str:
        return "<Picture: show it in a notebook, or use its .html or .to_pandas()>"


class Node(NamedTuple):
    fact: Fact
    x: float
    y: float
    lines: list[str]
    colour: int


def graph(
    facts: Mapping[str, Fact], edges: Sequence[Edge], sections: Sequence[str], around: str | None = None
) -> Picture:
    """Draw each group of connected facts as a tree, rooted at `around` or at its best connected fact."""
    near = defaultdict(list)
    for edge in edges:
        near[edge.source].append(edge.target)
        near[edge.target].append(edge.source)
    nodes: dict[str, Node] = {}
    top = 0.0
    for root in [around] if around else sorted(near, key=lambda id: -len(near[id])):
        levels: list[list[str]] = []
        level, seen = [] if root in nodes else [root], {root}
        while level := level[: max(0, _MOST_NODES - len(nodes) - sum(map(len, levels)))]:
            levels.append(level)
            level = [
                id for id in dict.fromkeys(other for id in level for other in near[id]) if id not in seen
            ]
            seen.update(level)
        height = max(map(len, levels), default=0) * _ROW
        for depth, ids in enumerate(levels):
            for n, id in enumerate(ids):
                lines = textwrap.wrap(
                    in_words(facts[id]), _LINE_LENGTH, max_lines=_MOST_LINES, placeholder="…"
                )
                y = top + (height - len(ids) * _ROW) / 2 + n * _ROW
                nodes[id] = Node(facts[id], depth * _COLUMN, y, lines, _colour(sections, facts[id].section))
        if levels:
            top += height + _GROUP_GAP
    arrows = [
        (edge, *_ends(nodes[edge.source], nodes[edge.target]))
        for edge in edges
        if {edge.source, edge.target} <= nodes.keys()
    ]
    size = max((node.x for node in nodes.values()), default=0) + _BOX[0] + _RIGHT_MARGIN, top
    html = _draw("graph", list(nodes.values()), arrows, size, _BOX, len(near.keys() - nodes.keys()))
    return Picture(html, partial(_edge_frame, facts, edges))


def _edge_frame(facts: Mapping[str, Fact], edges: Sequence[Edge]) -> Any:
    frame = results_of(Edge, edges).to_pandas()
    for end in ("source", "target"):
        frame[f"{end}_content"] = frame[end].map(lambda id: facts[id].content)
    return frame


def _draw(name: str, *arguments: object) -> Markup:
    macros = templates("factstore.explore").get_template("pictures.html").module
    return Markup(getattr(macros, name)(*arguments))


def _ends(source: Node, target: Node) -> tuple[float, float, float, float, float]:
    """Return where an arrow starts and ends, on the sides of the two boxes, and how far it bends out."""
    width, half = _BOX[0], _BOX[1] / 2
    x1 = source.x + width if source.x <= target.x else source.x
    x2 = target.x + width if target.x <= source.x else target.x
    return x1, source.y + half, x2, target.y + half, _BOW if source.x == target.x else 0


def _colour(sections: Sequence[str], section: str) -> int:
    return sections.index(section) % _COLOURS if section in sections else _COLOURS - 1


def growth(first_said: Sequence[tuple[str, datetime]], sections: Sequence[str]) -> Picture:
    """Draw a stacked chart of each section's active facts, by when each was first said."""
    times = defaultdict(list)
    for section, time in sorted(first_said, key=lambda pair: pair[1]):
        times[section].append(time)
    in_order = {name: times[name] for name in sorted(times, key=lambda name: (_colour(sections, name), name))}
    numbers = partial(_growth_frame, in_order)
    if not times:
        return Picture(macro("plain", "No facts yet."), numbers)
    start, end = min(time for _, time in first_said), max(time for _, time in first_said)
    step = 10 ** math.floor(math.log10(len(first_said))) // 10 or 1
    most = math.ceil(len(first_said) / step / 2) * step * 2  # a round, even top for the y axis
    moments = [start + (end - start) * min(n / (_STEPS - _LAST_STEPS), 1) for n in range(_STEPS + 1)]
    totals, bands = [0] * len(moments), []
    for section in in_order:
        totals = [
            total + bisect_right(times[section], moment)
            for total, moment in zip(totals, moments, strict=True)
        ]
        line = "".join(
            f"V{_PLOT[1] * (1 - total / most):.1f}H{_PLOT[0] * (n + 1) / len(totals):.1f}"
            for n, total in enumerate(totals)
        )
        bands.append(
            (section, len(times[section]), _colour(sections, section), f"M0 {_PLOT[1]}{line}V{_PLOT[1]}Z")
        )
    return Picture(_draw("growth", bands[::-1], most, [start, moments[_STEPS // 2], end], _PLOT), numbers)


def _growth_frame(times: Mapping[str, Sequence[datetime]]) -> Any:
    """Return how many facts each section had at the end of each day, in UTC, on which one grew."""
    days = sorted({_start_of_day(time) for said in times.values() for time in said})
    rows = [[bisect_right(said, day, key=_start_of_day) for said in times.values()] for day in days]
    index = rows_as_frame([[day] for day in days], {"day": datetime})["day"]
    return rows_as_frame(rows, dict.fromkeys(times, int)).set_index(index)


def _start_of_day(time: datetime) -> datetime:
    return time.replace(hour=0, minute=0, second=0, microsecond=0)
