"""Each session's title, narrative, lessons and outcome."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, select

from factstore.records import BLANK, TEMPLATE, Episode, Outcome, Results
from factstore.storage.database import Tx
from factstore.storage.schema import declined_episodes, episodes, events, evidence, messages, sessions
from factstore.storage.tables import outcomes
from factstore.text.ids import as_id
from factstore.text.normalise import digest, one_line

_ITS_SESSION = (sessions.c.scope == episodes.c.scope) & (sessions.c.id == episodes.c.session)
_OUTCOME = func.coalesce(outcomes.of_episode("outcome"), episodes.c.outcome)
_STORIES = (
    select(*episodes.c["session", "title", "narrative", "author", "lessons"], _OUTCOME, sessions.c.ended_at)
    .join(sessions, _ITS_SESSION)
    .where(episodes.c.scope == bindparam("scope"))
)
_LATEST = _STORIES.order_by(sessions.c.ended_at.desc(), sessions.c.id).limit(bindparam("most"))
_LATEST_WITH_LESSONS = _LATEST.where(episodes.c.lessons != "")
_OF_SESSION = _STORIES.where(episodes.c.session == bindparam("session"))
_FAILED = select(episodes.c.session).where(
    episodes.c.scope == bindparam("scope"),
    episodes.c.session.in_(bindparam("sessions", expanding=True)),
    _OUTCOME == "failed",
)
_IS_A_FAILED_CLAIM = (evidence.c.role == "assistant") & (_OUTCOME == "failed")
_FAILED_CLAIMS = (
    select(events.c.subject)
    .outerjoin(evidence, (evidence.c.scope == events.c.scope) & (evidence.c.event == events.c.id))
    .outerjoin(episodes, (episodes.c.scope == events.c.scope) & (episodes.c.session == events.c.session))
    .where(events.c.scope == bindparam("scope"), events.c.subject.in_(bindparam("ids", expanding=True)))
    .where(events.c.verb == "state", events.c.undone_by.is_(None))
    .group_by(events.c.subject)
    .having(func.min(case((_IS_A_FAILED_CLAIM, 1), else_=0)) == 1)
)


class Story(NamedTuple):
    """An episode without its facts, which take time to find."""

    session: str
    title: str
    narrative: str
    author: str
    lessons: str  # one on each line
    outcome: Outcome
    ended_at: datetime


def listed(tx: Tx, only: str | None = None) -> Results[Episode]:
    """Return the episodes, newest first, each with the facts that its session gave evidence for."""
    taught: dict[str, dict[str, None]] = defaultdict(dict)
    stated = tx.select(events, events.c.session, events.c.subject).where(
        events.c.verb == "state",
        events.c.undone_by.is_(None),
        events.c.session.is_not(None) if only is None else events.c.session == only,
    )
    for session, fact in tx.all(stated.order_by(events.c.id)):
        taught[session][fact] = None
    query = (
        tx.select(episodes, *episodes.c["session", "title", "narrative", "author"])
        .add_columns(sessions.c.started_at, sessions.c.ended_at)
        .add_columns(_OUTCOME, outcomes.of_episode("set_at"), episodes.c.lessons)
        .join(sessions, _ITS_SESSION)
        .where(*[] if only is None else [episodes.c.session == only])
        .order_by(sessions.c.ended_at.desc(), sessions.c.id)
    )
    return Results(
        Episode(
            session, title, text, author, start, end, list(taught[session]), outcome, at, lessons.splitlines()
        )
        for session, title, text, author, start, end, outcome, at, lessons in tx.all(query)
    )


def titles(tx: Tx) -> dict[str, str]:
    return dict(tx.fetch(tx.select(episodes, episodes.c.session, episodes.c.title)))


def count(tx: Tx) -> int:
    return tx.count(episodes)


def narrated(tx: Tx, session: str) -> int:
    """Return how many of the session's spoken messages a model's episode covers."""
    by_model = (episodes.c.session == session) & (episodes.c.author != TEMPLATE)
    row = tx.first(tx.select(episodes, episodes.c.covers).where(by_model))
    return row.covers if row else 0


def put(
    tx: Tx,
    session: str,
    *,
    title: str,
    narrative: str,
    author: str,
    outcome: Outcome = "unknown",
    lessons: Sequence[str] = (),
    covers: int,
    run: str | None,
) -> None:
    tx.delete(episodes, episodes.c.session == session)
    tx.insert(
        episodes,
        session=session,
        title=tx.redact(title),
        narrative=tx.redact(narrative),
        author=author,
        outcome=outcome,
        lessons=_joined(tx, lessons),
        covers=covers,
        run=run,
    )


def put_lessons(tx: Tx, session: str, lessons: Sequence[str]) -> None:
    tx.update(episodes, episodes.c.session == session, lessons=_joined(tx, lessons))


def _joined(tx: Tx, lessons: Sequence[str]) -> str:
    return "\n".join(one_line(tx.redact(lesson)) for lesson in lessons)


def failed(tx: Tx, among: Collection[str]) -> set[str]:
    """Return those of the sessions whose outcome is "failed"."""
    return {row.session for row in tx.fetch(_FAILED, sessions=list(among))} if among else set()


def claims_of_failed_runs(tx: Tx, ids: Collection[str]) -> set[str]:
    """Return those of the facts that rest only on what the assistant said in sessions that failed."""
    return {row.subject for row in tx.fetch(_FAILED_CLAIMS, ids=list(ids))} if ids else set()


def written_by(tx: Tx, run: str) -> list[str]:
    return [
        row.session for row in tx.all(tx.select(episodes, episodes.c.session).where(episodes.c.run == run))
    ]


def latest(tx: Tx, count: int) -> list[Story]:
    return [Story(*row) for row in tx.fetch(_LATEST, most=count)]


def latest_with_lessons(tx: Tx, count: int) -> list[Story]:
    return [Story(*row) for row in tx.fetch(_LATEST_WITH_LESSONS, most=count)]


def of_session(tx: Tx, session: str) -> list[Story]:
    return [Story(*row) for row in tx.fetch(_OF_SESSION, session=session)]


def decline(tx: Tx, session: str) -> None:
    """Remove the session's episode, and let no import bring it back."""
    tx.delete(episodes, episodes.c.session == session)
    if not tx.count(declined_episodes, declined_episodes.c.session_digest == digest(session)):
        tx.insert(declined_episodes, session_digest=digest(session))


def withdrawn(tx: Tx) -> Callable[[str], bool]:
    """Return a function that tells whether a session was forgotten, here or in another clone."""
    uids = {row.uid for row in tx.all(tx.select(events, events.c.uid).where(events.c.subject == ""))}
    return lambda session: as_id("episode", session) in uids


def touched_by_forget(tx: Tx) -> set[str]:
    """Return the sessions whose episode may mention something that was forgotten here."""
    forgotten = tx.select(events, events.c.subject).where(events.c.verb == "forget", ~events.c.imported)
    if not tx.first(forgotten):
        return set()
    queries = [
        tx.select(events, events.c.session).where(events.c.subject.in_(forgotten.correlate(None))),
        tx.select(messages, messages.c.session).where(messages.c.text.contains(BLANK)),
        tx.select(episodes, episodes.c.session).where(
            (episodes.c.title + episodes.c.narrative + episodes.c.lessons).contains(BLANK)
        ),
    ]
    return {row.session for query in queries for row in tx.all(query.distinct())}


@dataclass(frozen=True, slots=True)
class _SessionsByDigest:
    digests: set[str]

    def __contains__(self, session: object) -> bool:
        return digest(session) in self.digests


def declined(tx: Tx) -> Container[str]:
    """Return the sessions that `decline` was called for. Their names can be tested, but not listed."""
    return _SessionsByDigest({row.session_digest for row in tx.all(tx.select(declined_episodes))})
