"""Each session's title and narrative."""

from collections import defaultdict
from collections.abc import Callable, Container
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, select

from factstore.records import BLANK, TEMPLATE, Episode, Results
from factstore.storage.database import Tx
from factstore.storage.schema import declined_episodes, episodes, events, messages, sessions
from factstore.text.ids import as_id
from factstore.text.normalise import digest

_ITS_SESSION = (sessions.c.scope == episodes.c.scope) & (sessions.c.id == episodes.c.session)
_STORIES = (
    select(*episodes.c["session", "title", "narrative", "author"], sessions.c.ended_at)
    .join(sessions, _ITS_SESSION)
    .where(episodes.c.scope == bindparam("scope"))
)
_LATEST = _STORIES.order_by(sessions.c.ended_at.desc(), sessions.c.id).limit(bindparam("most"))
_OF_SESSION = _STORIES.where(episodes.c.session == bindparam("session"))


class Story(NamedTuple):
    """An episode without its facts, which take time to find."""

    session: str
    title: str
    narrative: str
    author: str
    ended_at: datetime


def listed(tx: Tx) -> Results[Episode]:
    """Return the episodes, newest first, each with the facts that its session gave evidence for."""
    taught: dict[str, dict[str, None]] = defaultdict(dict)
    stated = tx.select(events, events.c.session, events.c.subject).where(
        events.c.verb == "state", events.c.undone_by.is_(None)
    )
    for session, fact in tx.all(stated.where(events.c.session.is_not(None)).order_by(events.c.id)):
        taught[session][fact] = None
    query = (
        tx.select(episodes, episodes, sessions.c.started_at, sessions.c.ended_at)
        .join(sessions, _ITS_SESSION)
        .order_by(sessions.c.ended_at.desc(), sessions.c.id)
    )
    return Results(
        Episode(r.session, r.title, r.narrative, r.author, r.started_at, r.ended_at, list(taught[r.session]))
        for r in tx.all(query)
    )


def count(tx: Tx) -> int:
    return tx.count(episodes)


def narrated(tx: Tx, session: str) -> int:
    """Return how many of the session's spoken messages a model's episode covers."""
    by_model = (episodes.c.session == session) & (episodes.c.author != TEMPLATE)
    row = tx.first(tx.select(episodes, episodes.c.covers).where(by_model))
    return row.covers if row else 0


def put(
    tx: Tx, session: str, *, title: str, narrative: str, author: str, covers: int, run: str | None
) -> None:
    tx.delete(episodes, episodes.c.session == session)
    tx.insert(
        episodes,
        session=session,
        title=tx.redact(title),
        narrative=tx.redact(narrative),
        author=author,
        covers=covers,
        run=run,
    )


def written_by(tx: Tx, run: str) -> list[str]:
    return [
        row.session for row in tx.all(tx.select(episodes, episodes.c.session).where(episodes.c.run == run))
    ]


def latest(tx: Tx, count: int) -> list[Story]:
    return [Story(*row) for row in tx.fetch(_LATEST, most=count)]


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
            (episodes.c.title + episodes.c.narrative).contains(BLANK)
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
