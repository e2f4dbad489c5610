"""The runs: one for each write from outside."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func

from factstore.errors import NotFoundError
from factstore.records import Results, Run
from factstore.records.shown import check_page
from factstore.storage.database import Tx
from factstore.storage.schema import runs
from factstore.text.ids import new_id
from factstore.text.normalise import storable

_MOST_LISTED = 10**9  # a larger limit could overflow the database's integers


def start(tx: Tx, id: str, kind: str, holder: str) -> None:
    """Begin a run that spans transactions, and must be finished."""
    tx.insert(runs, id=id, kind=kind, holder=holder, started_at=tx.clock(), errors=[])


def single(tx: Tx, kind: str) -> str:
    """Record a run that begins and ends in this transaction, and return its id."""
    id, time = new_id(), tx.clock()
    tx.insert(runs, id=id, kind=kind, started_at=time, finished_at=time, errors=[])
    return id


def exists(tx: Tx, id: str) -> bool:
    return bool(tx.count(runs, runs.c.id == id))


def extend(tx: Tx, id: str, kind: str) -> None:
    """Record that a run reaches up to this transaction. Between two of them it counts as finished."""
    time = tx.clock()
    if exists(tx, id):
        tx.update(runs, runs.c.id == id, finished_at=time)
    else:
        tx.insert(runs, id=id, kind=kind, started_at=time, finished_at=time, errors=[])


def finish(tx: Tx, id: str, **outcome: Any) -> None:
    tx.update(runs, runs.c.id == id, finished_at=tx.clock(), holder=None, **outcome)


def unfinished(tx: Tx) -> list[tuple[str, str, datetime]]:
    """Return the id, process and start time of each run that has not finished."""
    return tx.all(
        tx.select(runs, runs.c.id, runs.c.holder, runs.c.started_at).where(
            runs.c.kind.in_(("extract", "prune")), runs.c.finished_at.is_(None)
        )
    )


def _select(tx: Tx) -> Select[Any]:
    return tx.select(runs, *(runs.c[field.name] for field in fields(Run))).order_by(runs.c.started_at.desc())


def get(tx: Tx, id: str) -> Run:
    if row := tx.first(_select(tx).where(runs.c.id == storable(str(id)))):
        return Run(*row)
    raise NotFoundError(f"There is no run {id!r}. `runs` lists them.")


def listed(tx: Tx, limit: int, offset: int = 0) -> Results[Run]:
    check_page(limit, offset)
    query = _select(tx).order_by(runs.c.id).limit(min(limit, _MOST_LISTED)).offset(min(offset, _MOST_LISTED))
    page = Results(Run(*row) for row in tx.all(query))
    page.total = tx.count(runs)
    return page


def started_since(tx: Tx, time: datetime) -> dict[str, datetime]:
    """Return when each run began that was still at work at that time, or later."""
    recent = func.coalesce(runs.c.finished_at, runs.c.started_at) >= time
    return dict(tx.fetch(tx.select(runs, runs.c.id, runs.c.started_at).where(recent)))


def latest(tx: Tx, kind: str) -> Run | None:
    row = tx.first(_select(tx).where(runs.c.kind == kind).limit(1))
    return Run(*row) if row else None


def latest_with_calls(tx: Tx, kind: str) -> Run | None:
    row = tx.first(_select(tx).where(runs.c.kind == kind, runs.c.model_calls > 0).limit(1))
    return Run(*row) if row else None


def mark_undone(tx: Tx, id: str, by: str) -> None:
    tx.update(runs, runs.c.id == id, runs.c.undone_by.is_(None), undone_by=by)


def undone(tx: Tx, kind: str) -> set[str]:
    return {
        row.id
        for row in tx.all(
            tx.select(runs, runs.c.id).where(runs.c.kind == kind, runs.c.undone_by.is_not(None))
        )
    }
