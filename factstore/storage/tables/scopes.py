"""The few statements that look across scopes, and the erasing of one."""

from datetime import datetime

from sqlalchemy import func, select, union

from factstore.storage import schema as s
from factstore.storage.database import Tx
from factstore.storage.maintenance import traces
from factstore.storage.tables import facts


def listed(tx: Tx) -> list[str]:
    query = union(*(select(table.c.scope) for table in (s.facts, s.sessions, s.notes, s.items)))
    return sorted(tx.connection.scalars(query))


def every(tx: Tx) -> list[str]:
    """Also those that have only a run or a setting left."""
    return sorted(
        tx.connection.scalars(union(*(select(table.c.scope) for table in s.metadata.sorted_tables)))
    )


def waiting(tx: Tx) -> list[tuple[str, str, int, datetime]]:
    """Each session with unread talk: its scope, its name, the characters that gathered, and when it last grew."""
    work = s.work
    query = select(work.c.scope, work.c.session, func.sum(work.c.size), func.max(work.c.grown_at))
    return tx.all(query.where(work.c.kind == "window", ~work.c.parked).group_by(work.c.scope, work.c.session))


def erase(tx: Tx) -> None:
    """The index must be told each text that leaves it."""
    for row in tx.all(tx.select(s.facts, s.facts.c.id)):
        facts.erase(tx, row.id)
    traces.erase_messages(tx)
    for table in s.metadata.sorted_tables:
        tx.delete(table)
