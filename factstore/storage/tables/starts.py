"""Looks facts and runs up by the start of their id."""

from sqlalchemy import Table

from factstore.storage.database import Tx
from factstore.storage.schema import facts, runs


def _ids(tx: Tx, table: Table, start: str, limit: int) -> list[str]:
    query = tx.select(table, table.c.id)
    if tx.first(query.where(table.c.id == start)):
        return [start]
    found = query.where(table.c.id.startswith(start.lower(), autoescape=True))
    return [row.id for row in tx.all(found.order_by(table.c.id).limit(limit))]


def of_facts(tx: Tx, start: str, limit: int) -> list[str]:
    """Return the ids that begin so, or only the one that is the same."""
    return _ids(tx, facts, start, limit)


def of_runs(tx: Tx, start: str, limit: int) -> list[str]:
    return _ids(tx, runs, start, limit)
