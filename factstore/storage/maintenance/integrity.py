"""Whether the tables and the index agree with each other, over all scopes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import Column, Select, exists, func, select, true

from factstore.storage import schema as s
from factstore.storage.backends.base import Corpus
from factstore.storage.database import Condition, Tx
from factstore.storage.tables import facts, fulltext, messages, scopes
from factstore.text.normalise import counted

# A column, the one that it refers to, and the rows for which that must hold.
_REFERENCES: list[tuple[Column[Any], Column[Any], Condition]] = [
    (s.events.c.subject, s.facts.c.id, (s.events.c.verb != "connect") & (s.events.c.subject != "")),
    (s.events.c.subject, s.edges.c.id, s.events.c.verb == "connect"),
    (s.events.c.object, s.facts.c.id, true()),
    (s.events.c.run, s.runs.c.id, true()),
    (s.evidence.c.event, s.events.c.id, true()),
    (s.edges.c.source, s.facts.c.id, true()),
    (s.edges.c.target, s.facts.c.id, true()),
    (s.facts.c.superseded_by, s.facts.c.id, true()),
    (s.messages.c.session, s.sessions.c.id, ~s.messages.c.erased),
    (s.episodes.c.session, s.sessions.c.id, true()),
    (s.outcomes.c.session, s.sessions.c.id, true()),
    (s.outcomes.c.run, s.runs.c.id, true()),
    (s.work.c.session, s.sessions.c.id, s.work.c.kind != "promotion"),
    (s.windows.c.run, s.runs.c.id, true()),
    (s.proposals.c.run, s.runs.c.id, true()),
    (s.notes.c.run, s.runs.c.id, true()),
    (s.vectors.c.number, s.facts.c.number, s.vectors.c.corpus == "facts"),
    (s.vectors.c.number, s.messages.c.id, s.vectors.c.corpus == "messages"),
    (s.vectors.c.number, s.items.c.id, s.vectors.c.corpus == "items"),
]
_QUOTES = s.evidence.c.message, s.messages.c.id, s.evidence.c.message > 0


@cache
def _count_of_broken(column: Column[Any], target: Column[Any], which: Condition) -> Select[Any]:
    """Return the query. In a small store, building it takes longer than running it."""
    other = target.table.alias()
    found = exists().where(other.c.scope == column.table.c.scope, other.c[target.name] == column)
    return select(func.count()).select_from(column.table).where(which, column.is_not(None), ~found)


def broken_references(tx: Tx) -> Iterator[str]:
    """Yield a message for each column that refers to rows which do not exist."""
    # The messages that the global store quotes are in the projects' stores.
    for column, target, which in _REFERENCES if tx.backend.is_global else [*_REFERENCES, _QUOTES]:
        if count := tx.connection.scalar(_count_of_broken(column, target, which)):
            yield f"{counted(count, 'row')} of {column.table.name}: `{column.name}` is not in {target.table.name}."


def stale_index(tx: Tx) -> Iterator[str]:
    """Yield a message for each full-text index that differs from its table."""
    corpora: dict[Corpus, Any] = {"facts": facts.indexed, "messages": messages.indexed}
    for corpus, indexed in corpora.items():
        pages = (
            page
            for name in scopes.every(tx)
            for page in replace(tx, scope=name).pages(s.metadata.tables[corpus])
        )
        if count := fulltext.index(tx, corpus).differences(row for page in pages for row in indexed(page)):
            yield f"The index of {corpus} is wrong about {counted(count, 'row')}."
