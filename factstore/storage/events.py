from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Row, func

from factstore.records import Event, Evidence, Verb, now
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import events, evidence

_WITH_EVIDENCE = (evidence.c.scope == events.c.scope) & (evidence.c.event == events.c.id)
_EVIDENCE = [evidence.c[name] for name in ("message", "start", "quote", "role", "branch")]


def _event(row: Row[Any]) -> Event:
    proof = None
    if row.message is not None:
        proof = Evidence(row.quote, row.role, row.session, row.said_at, row.branch, row.message, row.start)
    return Event(
        row.id,
        row.run,
        row.verb,
        row.subject,
        row.object,
        row.author,
        row.session,
        row.said_at,
        row.recorded_at,
        proof,
        row.undone_by,
    )


def _where(tx: Tx, *conditions: Condition) -> list[Event]:
    query = tx.select(events, events, *_EVIDENCE).outerjoin(evidence, _WITH_EVIDENCE).where(*conditions)
    return sorted(map(_event, tx.all(query)), key=lambda event: event.id)


def about(tx: Tx, subjects: Collection[str]) -> list[Event]:
    return _where(tx, events.c.subject.in_(subjects))


def of_session(tx: Tx, session: str) -> list[Event]:
    return _where(tx, events.c.session == session)


def of_verb(tx: Tx, verb: Verb) -> list[Event]:
    return _where(tx, events.c.verb == verb)


def append(tx: Tx, proof: Evidence | None, said_at: datetime, **event: str | None) -> None:
    id = tx.insert(events, said_at=said_at, recorded_at=now(), **event)
    if proof:
        tx.insert(evidence, event=id, **{column.name: getattr(proof, column.name) for column in _EVIDENCE})


def between(tx: Tx, first: int, last: int) -> list[Event]:
    return _where(tx, events.c.id.between(first, last))


def last_id(tx: Tx) -> int:
    return tx.connection.scalar(tx.select(events, func.max(events.c.id))) or 0


def of_run(tx: Tx, run: str) -> list[Event]:
    return _where(tx, events.c.run == run)


def void(tx: Tx, ids: Collection[int], run: str) -> None:
    for id in ids:
        tx.update(events, events.c.id == id, undone_by=run)
