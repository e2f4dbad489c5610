"""A store's rows, moved to another store of either kind."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from factstore.errors import FactStoreError
from factstore.locations import Location
from factstore.storage import facts, fulltext, messages, scopes
from factstore.storage.database import Database, Tx, open_backend
from factstore.storage.schema import metadata
from factstore.storage.sqlite import SQLite, new_file


def copy(db: Database, target: Location) -> dict[str, int]:
    """Every scope, as of one moment, whole or not at all. Returns the rows of each table."""
    with db.read() as tx:
        db.backend.check(tx.connection)
    if not isinstance(target, Path):
        return _copy_rows(db, target, every_scope=True)
    with new_file(target) as draft:
        return _copy_to_file(db, draft, every_scope=True)


@contextmanager
def scratch_copy(db: Database) -> Iterator[Database]:
    """Of one scope at least. It lasts as long as the block."""
    with tempfile.TemporaryDirectory(prefix="factstore-") as folder:
        _copy_to_file(db, Path(folder, "copy.db"), every_scope=False)
        with closing(open_backend(Path(folder, "copy.db"))) as backend:
            yield replace(db, backend=backend)


def _copy_to_file(db: Database, target: Path, *, every_scope: bool) -> dict[str, int]:
    if not isinstance(db.backend, SQLite):
        return _copy_rows(db, target, every_scope=every_scope)
    db.backend.copy_file(target)
    with closing(open_backend(target)) as backend, backend.transaction(write=False) as connection:
        return _counts(connection)


def _copy_rows(db: Database, target: Location, *, every_scope: bool) -> dict[str, int]:
    with (
        closing(open_backend(target, wait=db.backend.wait)) as backend,
        backend.transaction(write=True) as into,
    ):
        if any(_counts(into).values()):
            raise FactStoreError(
                f"{target} holds a store, and a copy never overwrites. Name another ?schema=."
            )
        expected: dict[str, int] = {}
        with closing(_pages(db, every_scope, expected)) as pages:
            for scope, table, rows in pages:
                tx = Tx(into, backend, scope, db.redact, db.decays)
                tx.insert_all(table, [row._asdict() for row in rows])
                if table.name == "facts":
                    fulltext.add(tx, "facts", facts.indexed(rows))
                elif table.name == "messages":
                    fulltext.add(tx, "messages", messages.indexed(rows))
        backend.filled(into)
        if (counts := _counts(into)) != expected and every_scope:
            raise FactStoreError(f"The copy has {counts} rows, and the store {expected}. Nothing was copied.")
        return counts


def _pages(
    db: Database, every_scope: bool, counts: dict[str, int]
) -> Generator[tuple[str, Table, list[Any]], None, None]:
    """A generator, so that each of the two transactions explains only its own errors."""
    with db.read() as tx:
        counts |= _counts(tx.connection) if every_scope else {}
        for scope in scopes.every(tx) if every_scope else [db.scope]:
            for table in metadata.sorted_tables:
                for rows in replace(tx, scope=scope).pages(table):
                    yield scope, table, rows


def _counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
        for table in metadata.sorted_tables
    }
