"""The ledger's events, and their evidence."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, exists, func, or_, select

from factstore.records import LISTED, RULES, Event, Evidence, Status, Verb
from factstore.records.facts import status_at
from factstore.storage.batches import batches
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import events, evidence, facts, runs
from factstore.storage.tables.branches import in_view

_WITH_EVIDENCE = (evidence.c.scope == events.c.scope) & (evidence.c.event == events.c.id)
_FIELDS = [column.name for column in events.c if column.name not in ("id", "scope")]
_OF_A_ROW = attrgetter(*_FIELDS)
_EVIDENCE = [evidence.c[name] for name in ("message", "start", "quote", "role")]
_SAID_ON = evidence.c.branch.label("said_on")
_VERSION, _FACT, _OTHER = facts.alias(), facts.alias(), events.alias()
_FAMILY = select(_VERSION.c.id).where(
    _FACT.c.scope == bindparam("scope"),
    _FACT.c.id == bindparam("fact"),
    _VERSION.c.scope == _FACT.c.scope,
    _VERSION.c.family == _FACT.c.family,
)
_LAST_SAID = select(func.max(events.c.said_at)).where(
    events.c.scope == bindparam("scope"), events.c.subject.in_(_FAMILY), events.c.undone_by.is_(None)
)
_BRANCH_OR_EXPIRY = select(
    exists().where(
        events.c.scope == bindparam("scope"),
        events.c.subject.in_(_FAMILY),
        events.c.branch.is_not(None) | events.c.branch_id.is_not(None) | events.c.expires_at.is_not(None),
    )
)
_TAUGHT = (
    select(facts.c.id, facts.c.status, facts.c.superseded_by, evidence.c.message, facts.c.expires_at)
    .select_from(evidence)
    .join(events, _WITH_EVIDENCE)
    .join(facts, (facts.c.scope == events.c.scope) & (facts.c.id == events.c.subject))
    .where(evidence.c.scope == bindparam("scope"), events.c.verb == "state", events.c.undone_by.is_(None))
)
_TAUGHT_BY_MESSAGES = _TAUGHT.where(evidence.c.message.in_(bindparam("ids", expanding=True)))
_TAUGHT_BY_SESSION = _TAUGHT.where(
    events.c.scope == bindparam("scope"), events.c.session == bindparam("session")
)


class Taught(NamedTuple):
    """A fact that came from a message, and what has become of it."""

    fact: str
    status: Status
    superseded_by: str | None
    message: int


def _taught(tx: Tx, row: Row[Any]) -> Taught:
    return Taught(row.id, status_at(tx.clock(), row.status, row.expires_at), row.superseded_by, row.message)


def _event(row: Row[Any]) -> Event:
    proof = None
    if row.message is not None:
        proof = Evidence(row.quote, row.role, row.session, row.said_at, row.said_on, row.message, row.start)
    return Event(id=row.id, evidence=proof, **dict(zip(_FIELDS, _OF_A_ROW(row), strict=True)))


def _where(tx: Tx, *conditions: Condition) -> list[Event]:
    query = (
        tx.select(events, events, *_EVIDENCE, _SAID_ON).outerjoin(evidence, _WITH_EVIDENCE).where(*conditions)
    )
    return sorted(map(_event, tx.all(query)), key=lambda event: event.id)


def listed(tx: Tx) -> list[Event]:
    return _where(tx)


def about(tx: Tx, subjects: Collection[str]) -> list[Event]:
    return _where(tx, events.c.subject.in_(subjects))


def live(tx: Tx, subject: str, verb: Verb, session: str | None = None) -> list[Event]:
    """Return a fact's events of one verb that are not undone, from any session or from one."""
    in_session = [] if session is None else [events.c.session == session]
    return _where(
        tx, events.c.subject == subject, events.c.verb == verb, events.c.undone_by.is_(None), *in_session
    )


def of_session(tx: Tx, session: str) -> list[Event]:
    return _where(tx, events.c.session == session)


def taught_by_messages(tx: Tx, ids: Sequence[int]) -> dict[int, list[Taught]]:
    found = defaultdict(list)
    for row in tx.fetch(in_view(tx, _TAUGHT_BY_MESSAGES), ids=ids):
        if row.status in LISTED:
            found[row.message].append(_taught(tx, row))
    return found


def taught_by_session(tx: Tx, session: str) -> list[Taught]:
    rows = tx.fetch(in_view(tx, _TAUGHT_BY_SESSION), session=session)
    return [_taught(tx, row) for row in rows if row.status in LISTED]


def of_branches(tx: Tx, ids: Collection[str]) -> list[Event]:
    return _where(tx, events.c.branch_id.in_(ids))


def arrived_since(tx: Tx, time: datetime) -> list[Event]:
    """Return the events that this store got at that time or later, and that are not undone."""
    # An imported event keeps the time at which the other store recorded it.
    recent_runs = tx.select(runs, runs.c.id).where(runs.c.started_at >= time)
    is_recent = (~events.c.imported & (events.c.recorded_at >= time)) | events.c.run.in_(recent_runs)
    return _where(tx, is_recent, events.c.undone_by.is_(None))


def of_verb(tx: Tx, verb: Verb) -> list[Event]:
    return _where(tx, events.c.verb == verb)


def append(tx: Tx, event: Event) -> int:
    id = tx.insert(events, **{name: getattr(event, name) for name in _FIELDS})
    if event.evidence:
        add_evidence(tx, id, event.evidence)
    return id


def add_evidence(tx: Tx, event: int, proof: Evidence) -> None:
    """Store an event's quote. An imported quote has no message here, so it gets a unique negative number."""
    values = {column.name: getattr(proof, column.name) for column in _EVIDENCE} | {"branch": proof.branch}
    tx.insert(evidence, event=event, **values | {"message": proof.message or -event})


def first_said(tx: Tx) -> list[tuple[str, datetime]]:
    """Return each active fact's section, and when it was first said."""
    query = tx.select(events, facts.c.section, func.min(events.c.said_at))
    query = query.join(facts, (facts.c.scope == events.c.scope) & (facts.c.id == events.c.subject))
    stated = (events.c.verb == "state") & events.c.undone_by.is_(None) & (facts.c.status == "active")
    return tx.fetch(in_view(tx, query.where(stated).group_by(facts.c.id, facts.c.section)))


def _stated(spans: Collection[tuple[datetime, datetime]]) -> Condition:
    """The event states the fact within any of the spans."""
    within = or_(*(events.c.said_at.between(*span) for span in spans))
    of_fact = (events.c.scope == facts.c.scope) & (events.c.subject == facts.c.id)
    return of_fact & (events.c.verb == "state") & events.c.undone_by.is_(None) & within


def was_stated(spans: Collection[tuple[datetime, datetime]]) -> Condition:
    """Return a condition that holds for the facts that were said within any of the spans."""
    return exists().where(_stated(spans))


def stated_among(tx: Tx, spans: Collection[tuple[datetime, datetime]], numbers: Sequence[int]) -> set[int]:
    """Return those of the facts' numbers that were said within any of the spans."""
    query = tx.select(facts, facts.c.number).where(was_stated(spans))
    return {
        row.number for batch in batches(numbers) for row in tx.all(query.where(facts.c.number.in_(batch)))
    }


def stated_within(tx: Tx, spans: Collection[tuple[datetime, datetime]]) -> dict[int, str]:
    """Return the ids of the facts that were said within any of the spans, by their numbers."""
    return dict(tx.fetch(tx.select(events, facts.c.number, facts.c.id).join(facts, _stated(spans))))


def last_said_of_family(tx: Tx, fact: str) -> datetime | None:
    said_at: datetime | None = tx.fetch(_LAST_SAID, fact=fact)[0][0]
    return said_at


def family_has_branch_or_expiry(tx: Tx, fact: str) -> bool:
    return bool(tx.fetch(_BRANCH_OR_EXPIRY, fact=fact)[0][0])


def between(tx: Tx, first: int, last: int) -> list[Event]:
    return _where(tx, events.c.id.between(first, last))


def first_stated_by_models(tx: Tx, after: int) -> list[Event]:
    """Return the events after that one in which a model of this store was the first to state a fact."""
    earlier = exists().where(
        _OTHER.c.scope == events.c.scope, _OTHER.c.subject == events.c.subject, _OTHER.c.id < events.c.id
    )
    by_a_model = (
        evidence.c.message.is_not(None) & events.c.author.is_distinct_from(RULES) & ~events.c.imported
    )
    return _where(tx, events.c.id > after, events.c.verb == "state", by_a_model, ~earlier)


def last_id(tx: Tx) -> int:
    return tx.connection.scalar(tx.select(events, func.max(events.c.id))) or 0


def of_run(tx: Tx, run: str) -> list[Event]:
    return _where(tx, events.c.run == run)


def void(tx: Tx, ids: Collection[int], run: str) -> None:
    for id in ids:
        tx.update(events, events.c.id == id, undone_by=run)


def erase_details(tx: Tx, fact: str) -> None:
    tx.update(events, events.c.subject == fact, path=None, path_inferred=False, metadata={})


def set_metadata(tx: Tx, id: int, metadata: dict[str, Any]) -> None:
    tx.update(events, events.c.id == id, metadata=metadata)


def restore(tx: Tx, run: str) -> list[Event]:
    """Make the events that a run undid count again, and return them."""
    found = _where(tx, events.c.undone_by == run, events.c.run != run)
    tx.update(events, events.c.undone_by == run, events.c.run != run, undone_by=None)
    return found
