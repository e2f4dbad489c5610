"""A throwaway copy of some of a scope's sessions, for a dry run to write to."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Table, func, select

from factstore.storage import schema
from factstore.storage.backends.sqlite_memory import Memory
from factstore.storage.backends.stems import FTS5
from factstore.storage.batches import batches
from factstore.storage.database import Database, Tx
from factstore.storage.tables import bookmarks, fulltext, lists, messages

# What has been learned. It grows with the store, and a dry run reads what it needs of it in place.
_LEFT_OUT = (
    "facts",
    "edges",
    "events",
    "evidence",
    "proposals",
    "runs",
    "windows",
    "vectors",
    "notes",
    "items",
)
_PAGE = 500  # rows


@contextmanager
def scratch_copy(db: Database, sessions: Collection[str]) -> Iterator[Database]:
    """Copy the sessions, with their pending work and the scope's record of what it has read.

    The copy lasts as long as the block, and has no file that a kill could leave behind.
    """
    with closing(Memory(wait=db.backend.wait, copy_of=db.backend.location)) as backend:
        scratch = replace(db, backend=backend)
        with scratch.write() as target:
            schema.metadata.create_all(target.connection)  # far quicker than the migrations
            for corpus in ("facts", "messages"):
                backend.driver.execute(f"CREATE VIRTUAL TABLE {corpus}_terms USING {FTS5}")
            for table, rows in _pages(db, sorted(sessions)):
                target.insert_all(table, [row._asdict() for row in rows])
                if table is schema.messages:
                    fulltext.add(target, "messages", messages.indexed(rows))
            with db.read() as tx:  # so that new messages get the ids that they would get in the store
                last_id = tx.connection.scalar(select(func.max(schema.messages.c.id))) or 0
            backend.driver.execute("DELETE FROM sqlite_sequence WHERE name = 'messages'")
            backend.driver.execute("INSERT INTO sqlite_sequence VALUES ('messages', ?)", [last_id])
        yield scratch


def _pages(db: Database, sessions: list[str]) -> Iterator[tuple[Table, list[Any]]]:
    with db.read() as tx:
        for table in schema.metadata.sorted_tables:
            if table.name in _LEFT_OUT:
                continue
            session = table.c.id if table is schema.sessions else table.c.get("session")
            whole = tx.select(table)
            for query in (
                [whole] if session is None else (whole.where(session.in_(s)) for s in batches(sessions))
            ):
                for rows in tx.connection.execute(query.execution_options(yield_per=_PAGE)).partitions():
                    yield table, list(rows)


def _sessions_of(tx: Tx, table: Table, *where: Any) -> set[str]:
    return {row.session for row in tx.all(tx.select(table, table.c.session).where(*where))}


def all_sessions(tx: Tx) -> set[str]:
    """Forgotten sessions are among them, since their keys keep their messages from coming back."""
    return {row.session for row in tx.all(tx.select(schema.messages, schema.messages.c.session).distinct())}


def pending_sessions(tx: Tx) -> set[str]:
    """Return the sessions that have work in the queue, or messages that no report has counted."""
    is_new = schema.messages.c.id > bookmarks.get(tx).reported
    return _sessions_of(tx, schema.work) | _sessions_of(tx, schema.messages, is_new)


def sessions_related_to(tx: Tx, incoming: Tx) -> set[str]:
    """Return the sessions that the messages in `incoming` may continue, repeat or have been forked from."""
    rows = incoming.all(incoming.select(schema.messages, *schema.messages.c["session", "key"]))
    related = {row.session for row in rows}
    for keys in batches([row.key for row in rows]):
        related |= {known.session for known in messages.known(tx, keys).values()}
    for mark in {row.key.partition(":")[0] for row in rows if row.session.startswith(lists.UNNAMED)}:
        related |= lists.unnamed_sessions_with(tx, mark)
    return related
