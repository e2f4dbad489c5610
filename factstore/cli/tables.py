"""How results look at a terminal. In a pipe they keep their text form, which scripts can read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from numbers import Number
from textwrap import dedent
from typing import Any

from factstore.cli.terminal import Column, faint, hanging, old_and_new, paint, table
from factstore.records import Edge, Episode, Fact, Report, Run, RunDiff, Session, StoreStatus, Table, Why
from factstore.records.changes import FactChange, change_marks
from factstore.records.curation import ToReview
from factstore.records.facts import fact_marks
from factstore.records.messages import session_details
from factstore.records.runs import run_details
from factstore.records.text_form import as_text, heading, lines, remarks
from factstore.text.normalise import one_line

_COLOURS = {"added": "green", "restored": "green", "replaced": "blue", "archived": "red", "held": "yellow"}
_PROSE = (Fact, Why, Episode, Report, RunDiff, StoreStatus)  # their text form is only wrapped
_MARGIN = re.compile(r"(?:.{0,22}?\S(?=  ))? *")  # the indent, or a label and the gap after it


def for_the_screen(result: object) -> str | None:
    """Return the result laid out for the terminal, or None if its text is to be printed as it is."""
    first = result[0] if isinstance(result, list) and result else result
    if isinstance(result, Table):
        return _sql(result)
    if isinstance(result, list) and type(first) in _TABLES:
        return _TABLES[type(first)](result)
    is_a_dry_run = isinstance(first, Report) and not first.run  # it shows exactly what would be sent
    if isinstance(first, _PROSE) and not is_a_dry_run:
        return "\n".join(map(_wrapped, paint(as_text(result)).split("\n")))
    return None


def _wrapped(line: str) -> str:
    margin = found.end() if (found := _MARGIN.match(line)) else 0
    return hanging(line[:margin], line[margin:], whole_words=True)


def an_id(id: object) -> str:
    return paint(id, fg="cyan")


def _facts(facts: Sequence[Fact]) -> str:
    return table(
        [Column("ID"), Column("SECTION"), Column("FACT", wraps=True)],
        [[an_id(f.id), paint(f.section), paint(f.content) + faint(fact_marks(f))] for f in facts],
    )


def _edges(edges: Sequence[Edge]) -> str:
    return table(
        [Column("SOURCE"), Column("RELATION"), Column("TARGET"), Column("DESCRIPTION", wraps=True)],
        [
            [
                an_id(e.source),
                paint(e.relation),
                an_id(e.target),
                (paint(e.description) + faint(remarks(e.reinforcements > 1 and f"×{e.reinforcements}"))),
            ]
            for e in edges
        ],
    )


def _runs(runs: Sequence[Run]) -> str:
    return table(
        [Column("RUN"), Column("STARTED (UTC)"), Column("KIND"), Column("DETAILS", wraps=True)],
        [
            [an_id(r.id), f"{r.started_at:%Y-%m-%d %H:%M}", paint(r.kind), paint(run_details(r).strip())]
            for r in runs
        ],
    )


def _sessions(sessions: Sequence[Session]) -> str:
    return table(
        [Column("SESSION"), Column("ENDED (UTC)"), Column("AGENT"), Column("WORK", wraps=True)],
        [
            [an_id(s.id), f"{s.ended_at:%Y-%m-%d %H:%M}", paint(s.agent), paint(session_details(s))]
            for s in sessions
        ],
    )


def _why(item: ToReview) -> str:
    return dedent(as_text(replace(item, content="")).partition("\n")[2])


def _to_review(items: Sequence[ToReview]) -> str:
    return table(
        [Column("ID"), Column("KIND"), Column("ITEM", wraps=True)],
        [[an_id(i.id), paint(i.kind, fg="yellow"), lines(paint(i.content), faint(_why(i)))] for i in items],
    )


def _changes(changes: Sequence[FactChange]) -> str:
    return "\n\n".join(
        lines(hanging("", paint(title, bold=True)), *map(_change, group))
        for title, group in groupby(changes, heading)
    )


def _change(change: FactChange) -> str:
    start = f"  {paint(f'{change.kind:<8}', fg=_COLOURS.get(change.kind))}  {an_id(f'{change.id:<10}')}  "
    text = paint(change.new or change.old) + faint(change_marks(change))
    return old_and_new(start, faint(change.old), text) if change.old and change.new else hanging(start, text)


def _sql(result: Table) -> str:
    def is_numeric(n: int) -> bool:
        return all(row[n] is None or isinstance(row[n], Number) for row in result.rows)

    columns = [
        Column(one_line(name), wraps=not is_numeric(n), right=is_numeric(n))
        for n, name in enumerate(result.columns)
    ]
    rows = [[paint("" if value is None else one_line(str(value))) for value in row] for row in result.rows]
    return lines(table(columns, rows, labelled=True), result.cut_short and faint("More rows were left out."))


_TABLES: dict[type, Callable[[Any], str]] = {
    Fact: _facts,
    Edge: _edges,
    Run: _runs,
    Session: _sessions,
    ToReview: _to_review,
    FactChange: _changes,
}
