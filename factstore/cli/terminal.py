"""Lays text out for a terminal: within its width, and in colour. Every text gets here through `paint`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import click
import wcwidth

from factstore.text.escaping import printable

_GAP = "  "
_NARROWEST = 24  # a column that wraps to fewer cells is hard to read


def paint(text: object, **style: Any) -> str:
    """Return the text, made harmless, in a style of `click.style` unless the user wants no colour."""
    shown = printable(str(text)).replace("\t", " ")
    if not (shown and style) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return shown
    return "\n".join(click.style(line, **style) for line in shown.split("\n"))


def faint(text: object) -> str:
    return paint(text, dim=True)


def width() -> int:
    return shutil.get_terminal_size().columns


def wrap(painted: str, room: int, *, whole_words: bool = False) -> list[str]:
    """Return the lines of a text that may take `room` cells each. A wide character takes two, and a path is one word."""
    lines = []
    for line in painted.split("\n"):
        if wcwidth.width(line) <= room:
            lines.append(line)
        else:
            lines += wcwidth.wrap(
                line,
                max(room, 2),
                line_break="ascii",
                break_on_hyphens=False,
                break_long_words=not whole_words,
            )
    return lines or [""]


def hanging(start: str, painted: str, *, whole_words: bool = False) -> str:
    """Put a text after `start`, and its further lines under its first. If that leaves no room, put it below.

    Args:
        whole_words: Leave it to the terminal to break a long path or address, so that it can be copied.
    """
    margin = wcwidth.width(start)
    if margin > len(_GAP) and width() - margin < _NARROWEST:
        below = hanging(_GAP, painted, whole_words=whole_words)
        return "\n".join([*wrap(start.rstrip(), width()), below]) if start.strip() else below
    first, *rest = wrap(painted, width() - margin, whole_words=whole_words)
    return "\n".join([start + first, *(" " * margin + line for line in rest)])


def old_and_new(start: str, old: str, new: str) -> str:
    """Put two texts side by side after `start`, or one below the other if there is no room."""
    margin, arrow = wcwidth.width(start), "  →  "
    room = width() - margin - len(arrow)
    if room < 2 * _NARROWEST:
        return hanging(start, f"{old}\n{arrow.strip()} {new}")
    left = wrap(old, max(room // 2, room - wcwidth.width(new)))
    taken = max(map(wcwidth.width, left))
    return "\n".join(
        f"{start if n == 0 else ' ' * margin}{wcwidth.ljust(one, taken)}"
        f"{arrow if n == 0 else ' ' * len(arrow)}{other}".rstrip()
        for n, (one, other) in enumerate(zip_longest(left, wrap(new, room - taken), fillvalue=""))
    )


class Column(NamedTuple):
    title: str
    wraps: bool = False
    right: bool = False  # for numbers


def table(columns: Sequence[Column], rows: Sequence[Sequence[str]], *, labelled: bool = False) -> str:
    """Align painted cells under their titles. Where they cannot fit, give each row lines of its own.

    Args:
        labelled: Then show each cell after its column's title, since it means nothing without.
    """
    rows = [[paint(column.title, bold=True) for column in columns], *rows]
    needs = [
        max(wcwidth.width(line) for cell in cells for line in cell.split("\n"))
        for cells in zip(*rows, strict=True)
    ]
    if widths := _share_width(columns, needs):
        return "\n".join(line for row in rows for line in _aligned(columns, widths, row))
    if labelled:
        labels = [wcwidth.ljust(title, max(map(wcwidth.width, rows[0]))) + _GAP for title in rows[0]]
        return "\n\n".join("\n".join(map(hanging, labels, row)) for row in rows[1:] or [[""] * len(labels)])
    return "\n".join(line for row in rows[1:] for line in _stacked(columns, row))


def _share_width(columns: Sequence[Column], needs: Sequence[int]) -> list[int] | None:
    """Give the columns that wrap equal parts of what the others leave. Return None if that is too little."""
    widths = list(needs)
    wrapping = sorted((n for n, column in enumerate(columns) if column.wraps), key=needs.__getitem__)
    left = width() - len(_GAP) * (len(columns) - 1) - sum(needs) + sum(needs[n] for n in wrapping)
    for done, n in enumerate(wrapping):
        widths[n] = min(needs[n], left // (len(wrapping) - done))
        if widths[n] < min(needs[n], _NARROWEST):
            return None
        left -= widths[n]
    return widths if left >= 0 else None


def _aligned(columns: Sequence[Column], widths: Sequence[int], row: Sequence[str]) -> Iterator[str]:
    cells = list(map(wrap, row, widths))
    for n in range(max(map(len, cells))):
        yield _GAP.join(
            (wcwidth.rjust if column.right else wcwidth.ljust)("".join(lines[n : n + 1]), room)
            for column, room, lines in zip(columns, widths, cells, strict=True)
        ).rstrip()


def _stacked(columns: Sequence[Column], row: Sequence[str]) -> Iterator[str]:
    filled = [(column, cell) for column, cell in zip(columns, row, strict=True) if cell]
    yield from wrap(_GAP.join(cell for column, cell in filled if not column.wraps), width())
    yield from (hanging(_GAP, cell) for column, cell in filled if column.wraps)
