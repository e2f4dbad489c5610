"""The outcomes that a person or a program has set. The latest of a session holds, unless its run was undone."""

from datetime import datetime
from typing import Any

from sqlalchemy import ScalarSelect, select

from factstore.records import Outcome
from factstore.storage.database import Tx
from factstore.storage.schema import episodes, outcomes, runs


def of_episode(column: str) -> ScalarSelect[Any]:
    """Return a column of the outcome that was set, or NULL, for a query over the episodes."""
    c = outcomes.c
    return (
        select(c[column])
        .join(runs, (runs.c.scope == c.scope) & (runs.c.id == c.run))
        .where(c.scope == episodes.c.scope, c.session == episodes.c.session, runs.c.undone_by.is_(None))
        .order_by(c.set_at.desc(), c.outcome)
        .limit(1)
        .correlate(episodes)
        .scalar_subquery()
    )


def last_set(tx: Tx, session: str) -> datetime | None:
    query = tx.select(outcomes, outcomes.c.set_at).where(outcomes.c.session == session)
    row = tx.first(query.order_by(outcomes.c.set_at.desc()).limit(1))
    return row.set_at if row else None


def add(tx: Tx, run: str, session: str, outcome: Outcome, set_at: datetime) -> bool:
    """Return whether it is new. One that was undone is not, so that no import brings it back."""
    c = outcomes.c
    is_new = not tx.count(outcomes, c.session == session, c.outcome == outcome, c.set_at == set_at)
    if is_new:
        tx.insert(outcomes, run=run, session=session, outcome=outcome, set_at=set_at)
    return is_new
