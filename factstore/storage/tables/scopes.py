"""The few statements that look across scopes, and the erasing of one."""

from datetime import datetime

from sqlalchemy import case, func, select, union

from factstore.storage import schema as s
from factstore.storage.database import Tx
from factstore.storage.maintenance import traces
from factstore.storage.tables import facts


def listed(tx: Tx) -> list[str]:
    query = union(*(select(table.c.scope) for table in (s.facts, s.sessions, s.notes, s.items)))
    return sorted(tx.connection.scalars(query))


def every(tx: Tx) -> list[str]:
    """Return each scope that has a row in any table, even if `listed` leaves it out."""
    return sorted(
        tx.connection.scalars(union(*(select(table.c.scope) for table in s.metadata.sorted_tables)))
    )


def waiting(tx: Tx) -> list[tuple[str, str, int, datetime]]:
    """Return each session with pending messages or a pending episode: its scope, its name, their size, and when it last grew."""
    work = s.work
    size = func.sum(case((work.c.kind == "window", work.c.size), else_=0))
    query = select(work.c.scope, work.c.session, size, func.max(work.c.grown_at))
    return tx.all(
        query.where(work.c.kind != "promotion", ~work.c.parked).group_by(work.c.scope, work.c.session)
    )


def last_message_at(tx: Tx) -> datetime | None:
    time: datetime | None = tx.connection.scalar(tx.select(s.sessions, func.max(s.sessions.c.ended_at)))
    return time


def erase(tx: Tx) -> None:
    """Delete all of the scope. Facts and messages go first, since the index needs their text to remove them."""
    for row in tx.all(tx.select(s.facts, s.facts.c.id)):
        facts.erase(tx, row.id)
    traces.erase_messages(tx)
    for table in s.metadata.sorted_tables:
        tx.delete(table)
