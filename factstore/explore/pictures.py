"""The two pictures, laid out here and drawn as SVG by the templates."""

import math
import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup

from factstore.records import Edge, Fact
from factstore.records.html_form import framed, macro

_MOST_NODES = 120
_BOX, _COLUMN, _ROW = (210, 54), 330, 68  # pixels
_PLOT, _STEPS = (560, 220), 80


@dataclass(frozen=True, slots=True)
class Picture:
    html: Markup

    def _repr_html_(self) -> str:
        return framed(self.html)

    def __repr__(self) -> str:
        return "<Picture: show it in a notebook, or use its .html>"


class Node(NamedTuple):
    fact: Fact
    x: float
    y: float
    lines: list[str]
    colour: int


def graph(
    facts: Mapping[str, Fact], edges: Sequence[Edge], sections: Sequence[str], around: str | None = None
) -> Picture:
    """Each connected group is a tree that grows to the right, from `around` or from its best connected fact."""
    near = defaultdict(list)
    for edge in edges:
        near[edge.source].append(edge.target)
        near[edge.target].append(edge.source)
    nodes: dict[str, Node] = {}
    top = 0.0
    for root in [around] if around else sorted(near, key=lambda id: -len(near[id])):
        levels: list[list[str]] = []
        level, seen = [root] * (root not in nodes), {root}
        while level := level[: max(0, _MOST_NODES - len(nodes) - sum(map(len, levels)))]:
            levels.append(level)
            level = [
                id for id in dict.fromkeys(other for id in level for other in near[id]) if id not in seen
            ]
            seen.update(level)
        height = max(map(len, levels), default=0) * _ROW
        for depth, ids in enumerate(levels):
            for n, id in enumerate(ids):
                lines = textwrap.wrap(facts[id].content, 29, max_lines=3, placeholder="…")
                y = top + (height - len(ids) * _ROW) / 2 + n * _ROW
                nodes[id] = Node(facts[id], depth * _COLUMN, y, lines, _colour(sections, facts[id].section))
        top += height + 16 * bool(levels)
    arrows = [
        (edge, *_ends(nodes[edge.source], nodes[edge.target]))
        for edge in edges
        if {edge.source, edge.target} <= nodes.keys()
    ]
    size = max((node.x for node in nodes.values()), default=0) + _BOX[0] + 80, top
    return Picture(macro("graph", list(nodes.values()), arrows, size, _BOX, len(near.keys() - nodes.keys())))


def _ends(source: Node, target: Node) -> tuple[float, float, float, float, float]:
    """From side to side of two boxes, and how far the line bows out where they are in one column."""
    width, half = _BOX[0], _BOX[1] / 2
    x1, x2 = source.x + width * (source.x <= target.x), target.x + width * (target.x <= source.x)
    return x1, source.y + half, x2, target.y + half, 60 * (source.x == target.x)


def _colour(sections: Sequence[str], section: str) -> int:
    return sections.index(section) % 8 if section in sections else 7


def growth(first_said: Sequence[tuple[str, datetime]], sections: Sequence[str]) -> Picture:
    """The active facts of each section, stacked, by when each was first said."""
    times = defaultdict(list)
    for section, time in sorted(first_said, key=lambda pair: pair[1]):
        times[section].append(time)
    if not times:
        return Picture(macro("plain", "No facts yet."))
    start, end = min(time for _, time in first_said), max(time for _, time in first_said)
    step = 10 ** math.floor(math.log10(len(first_said))) // 10 or 1
    most = math.ceil(len(first_said) / step / 2) * step * 2
    moments = [start + (end - start) * n / _STEPS for n in range(_STEPS + 1)]
    totals, bands = [0] * len(moments), []
    for section in sorted(times, key=lambda name: (_colour(sections, name), name)):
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
    return Picture(macro("growth", bands[::-1], most, [start, moments[_STEPS // 2], end], _PLOT))
