"""The queue of all that is pending."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Select, case, exists, func

from factstore.records import Trouble
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import messages, sessions, work
from factstore.storage.tables.messages import SHOWN, last_id

KindName = Literal["window", "episode", "promotion"]

_TOO_OLD = "Older than --since."  # the error of a job that is parked for its age, and has not failed

ENOUGH = 12_000  # characters of speech that are worth a run: about one window

_WITHIN = (
    (messages.c.scope == work.c.scope)
    & (messages.c.session == work.c.session)
    & messages.c.id.between(work.c.first, work.c.last)
)


@dataclass(frozen=True, slots=True)
class Job:
    """A row of the `work` table. schema.py explains the fields."""

    id: int
    kind: KindName
    session: str
    first: int
    start: int
    last: int
    stop: int | None
    covered: int
    queued_at: datetime
    grown_at: datetime
    size: int
    tries: int
    error: str | None
    parked: bool
    run: str | None
    holder: str | None
    held_until: datetime | None


def _select(tx: Tx, *where: Condition) -> Select[Any]:
    return tx.select(work, *(work.c[field.name] for field in fields(Job))).where(*where)


def _jobs(tx: Tx, *where: Condition) -> list[Job]:
    return [Job(*row) for row in tx.all(_select(tx, *where).order_by(work.c.first, work.c.start, work.c.id))]


def enqueue(tx: Tx, session: str, first: int, last: int, *, after: int | None, spoken: int) -> None:
    """Queue new messages. They join the untouched tail that ends at message `after`, if there is one."""
    mine = work.c.session == session
    tail = (work.c.last == after) & work.c.stop.is_(None) & (work.c.tries == 0) & work.c.holder.is_(None)
    tail &= ~work.c.parked
    covered = case((work.c.covered < first, work.c.covered), else_=first - 1)  # a message may have grown
    grown = {"last": last, "covered": covered, "grown_at": tx.now(), "size": work.c.size + spoken}
    joined = tx.update(work, mine, work.c.kind == "window", tail, **grown)
    if not spoken:
        return
    if not joined:
        add(tx, "window", session, first, last, size=spoken)
    enqueue_episode(tx, session, last_id(tx, session))


def add(
    tx: Tx,
    kind: KindName,
    session: str,
    first: int,
    last: int,
    start: int = 0,
    stop: int | None = None,
    size: int = 0,
) -> None:
    span = {"first": first, "start": start, "last": last, "stop": stop, "size": size}
    times = dict.fromkeys(("queued_at", "grown_at"), tx.now())
    tx.insert(work, kind=kind, session=session, covered=0, tries=0, parked=False, **span, **times)


def enqueue_episode(tx: Tx, session: str, last: int) -> None:
    again = {"covered": 0, "tries": 0, "parked": False, "error": None}
    if not tx.update(work, work.c.session == session, work.c.kind == "episode", last=last, **again):
        add(tx, "episode", session, 0, last)


def enqueue_promotion(tx: Tx, first: int, last: int) -> None:
    """Queue promotion. Its `first` and `last` are events, not messages."""
    if not tx.update(work, work.c.kind == "promotion", ~work.c.parked, last=last):
        add(tx, "promotion", "", first, last)


def get(tx: Tx, id: int) -> Job | None:
    return next(iter(_jobs(tx, work.c.id == id)), None)


def of_session(tx: Tx, session: str) -> list[Job]:
    return _jobs(tx, work.c.session == session)


def of_kind(tx: Tx, kind: KindName) -> list[Job]:
    return _jobs(tx, work.c.kind == kind)


def claimed(tx: Tx) -> list[Job]:
    return _jobs(tx, work.c.holder.is_not(None))


def uncovered(tx: Tx, kind: KindName) -> list[Job]:
    """Return the jobs with messages that the rules or the template have not seen."""
    return _jobs(tx, work.c.kind == kind, work.c.covered < work.c.last)


def waiting(tx: Tx, kind: KindName) -> list[tuple[str, int]]:
    """Return the sessions that have this kind of work, oldest first, each with a rough count of its messages."""
    query = (
        tx.select(work, work.c.session, func.sum(work.c.last - work.c.first + 1))
        .join(sessions, (sessions.c.scope == work.c.scope) & (sessions.c.id == work.c.session))
        .where(work.c.kind == kind, ~work.c.parked)
        .group_by(work.c.session, sessions.c.ended_at)
        .order_by(sessions.c.ended_at, func.min(work.c.id))
    )
    return [(session, size) for session, size in tx.all(query)]


def pending_messages(tx: Tx) -> dict[str, int]:
    """Count the messages that wait for a model, by session."""
    query = tx.select(work, work.c.session, func.count(messages.c.id.distinct())).join(messages, _WITHIN)
    return dict(tx.all(query.where(work.c.kind == "window", SHOWN).group_by(work.c.session)))


def pending_branches(tx: Tx) -> list[str]:
    """Return the names of the git branches on which the pending messages were said."""
    query = tx.select(work, messages.c.branch).join(messages, _WITHIN).distinct()
    return [row.branch for row in tx.all(query.where(work.c.kind == "window")) if row.branch]


def unread_characters(tx: Tx) -> int:
    """Return the length of the messages that wait for a model, without the parked ones."""
    begin = case((messages.c.id == work.c.first, work.c.start), else_=0)
    length = func.length(messages.c.text)
    end = case((messages.c.id == work.c.last, func.coalesce(work.c.stop, length)), else_=length)
    query = tx.select(work, func.sum(end - begin)).join(messages, _WITHIN)
    return tx.connection.scalar(query.where(work.c.kind == "window", ~work.c.parked, SHOWN)) or 0


def queued_since(time: datetime) -> Condition:
    """Return a condition that holds for the messages that were queued after `time`."""
    return exists().where(_WITHIN, work.c.kind == "window", work.c.queued_at > time)


def _is_claimed(tx: Tx) -> Condition:
    return work.c.holder.is_not(None) & (work.c.held_until > tx.now())


def being_read(tx: Tx) -> Condition:
    """Return a condition that holds for the messages of any window or episode that a run has claimed."""
    return exists().where(_WITHIN, work.c.kind != "promotion", _is_claimed(tx))


def waiting_since(tx: Tx) -> datetime | None:
    query = tx.select(work, func.min(work.c.queued_at)).where(work.c.kind == "window", ~work.c.parked)
    since: datetime | None = tx.connection.scalar(query)
    return since


def remove_empty(tx: Tx) -> None:
    tx.delete(work, work.c.kind != "promotion", ~_is_claimed(tx), ~exists().where(_WITHIN, SHOWN))


def pending(tx: Tx) -> int:
    return tx.count(work, work.c.kind == "window")


def parked(tx: Tx) -> int:
    return tx.count(work, work.c.kind == "window", work.c.parked)


def troubles(tx: Tx) -> list[Trouble]:
    failed = _jobs(tx, work.c.error != _TOO_OLD)
    return [Trouble(job.session, job.kind, job.tries, job.parked, job.error or "") for job in failed]


def change(tx: Tx, id: int, **values: Any) -> None:
    tx.update(work, work.c.id == id, **values)


def record_failure(tx: Tx, id: int, error: str, **values: Any) -> None:
    change(tx, id, error=tx.redact(error), **values)


def split(tx: Tx, job: Job, message: int, offset: int) -> None:
    """End the job before character `offset` of `message`, and queue the rest as a job of its own."""
    rest = {**asdict(job), "first": message, "start": offset, "holder": None, "held_until": None}
    del rest["id"]
    tx.insert(work, **rest)
    change(tx, job.id, last=message if offset else message - 1, stop=offset or None, size=0)


def remove(tx: Tx, id: int) -> None:
    tx.delete(work, work.c.id == id)


def unpark(tx: Tx, session: str | None = None) -> None:
    chosen = [work.c.session == session] if session else [work.c.error.is_distinct_from(_TOO_OLD)]
    tx.update(work, work.c.parked, *chosen, parked=False, tries=0)


def _of_sessions_before(tx: Tx, time: datetime) -> Condition:
    return work.c.session.in_(tx.select(sessions, sessions.c.id).where(sessions.c.ended_at < time))


def park_older(tx: Tx, time: datetime) -> None:
    """Keep the sessions that ended before `time` from any model."""
    waits = ~work.c.parked & work.c.holder.is_(None)
    tx.update(work, waits, _of_sessions_before(tx, time), parked=True, error=_TOO_OLD)


def unpark_newer(tx: Tx, time: datetime) -> None:
    """Take back `park_older` for the sessions that ended at or after `time`."""
    tx.update(work, work.c.error == _TOO_OLD, ~_of_sessions_before(tx, time), parked=False, error=None)
