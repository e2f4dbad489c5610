"""A store's rows, moved to another store of either kind."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, func, select

from factstore.errors import BadInputError, FactStoreError
from factstore.project.locations import Location
from factstore.storage.backends.sqlite import SQLite
from factstore.storage.backends.sqlite_file import copy_to_file, new_file
from factstore.storage.database import Database, Tx, open_backend
from factstore.storage.schema import metadata
from factstore.storage.tables import facts, fulltext, messages, scopes


def copy(db: Database, target: Location) -> dict[str, int]:
    """Copy a snapshot of every scope, whole or not at all. Return the number of rows in each table."""
    with db.read() as tx:
        db.backend.check(tx.connection)
    if not isinstance(target, Path):
        return _copy_rows(db, target)
    with new_file(target) as draft:
        if not isinstance(db.backend, SQLite):
            return _copy_rows(db, draft)
        copy_to_file(db.backend, draft)
        with closing(open_backend(draft)) as backend, backend.transaction(write=False) as connection:
            return _counts(connection)


def _copy_rows(db: Database, target: Location) -> dict[str, int]:
    with (
        closing(open_backend(target, wait=db.backend.wait)) as backend,
        backend.transaction(write=True) as into,
    ):
        if any(_counts(into).values()):
            raise BadInputError(
                f"{backend.location} holds a store, and a copy never overwrites. Name another ?schema=."
            )
        expected: dict[str, int] = {}
        with closing(_pages(db, expected)) as pages:
            for scope, table, rows in pages:
                tx = Tx(into, backend, scope, db.redact, db.decays)
                tx.insert_all(table, [row._asdict() for row in rows])
                if table.name == "facts":
                    fulltext.add(tx, "facts", facts.indexed(rows))
                elif table.name == "messages":
                    fulltext.add(tx, "messages", messages.indexed(rows))
        backend.finish_copy(into)
        if (counts := _counts(into)) != expected:
            raise FactStoreError(f"The copy has {counts} rows, and the store {expected}. Nothing was copied.")
        return counts


def _pages(db: Database, counts: dict[str, int]) -> Generator[tuple[str, Table, list[Any]], None, None]:
    """Yield the source's rows. As a generator, it keeps the target's errors out of the source's transaction."""
    with db.read() as tx:
        counts |= _counts(tx.connection)
        for scope in scopes.every(tx):
            for table in metadata.sorted_tables:
                for rows in replace(tx, scope=scope).pages(table):
                    yield scope, table, rows


def _counts(connection: Connection) -> dict[str, int]:
    return {
        table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
        for table in metadata.sorted_tables
    }
