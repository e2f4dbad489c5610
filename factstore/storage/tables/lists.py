"""Reads and writes what is known of a session whose messages come as lists. All of it outlives `forget`.

Such a message's key is `fingerprint:session:n`. A fingerprint is called a mark for short.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import func

from factstore.storage.database import Condition, Tx
from factstore.storage.schema import lists, messages, sessions

UNNAMED = "chat-"  # begins the id of a session that the caller did not name


class Stored(NamedTuple):
    """A stored message, without its text."""

    id: int
    key: str
    kind: str
    size: int
    message_id: str | None
    earlier_marks: str | None
    replaced: bool
    stamped_at: datetime  # the time that it came with
    forgotten: bool

    @property
    def mark(self) -> str:
        return self.key.partition(":")[0]

    @property
    def shorter_marks(self) -> list[str]:
        """The marks that it had before text was added at its end."""
        return (self.earlier_marks or "").split()


@dataclass(frozen=True)
class History:
    """What a session holds, and how it has arrived."""

    stored: list[Stored]  # in order, without injected text, which callers rewrite from turn to turn
    last_call: list[str]  # the marks of the last list that added something; empty if it is not known
    overlapped: bool | None  # false if the session is fed turn by turn, and None until that is known

    @cached_property
    def marks(self) -> list[str]:
        return [message.mark for message in self.stored]

    @cached_property
    def counts(self) -> Counter[str]:
        """How many stored messages have each mark."""
        return Counter(self.marks)

    @cached_property
    def _grown(self) -> dict[str, str]:
        return {shorter: message.mark for message in self.stored for shorter in message.shorter_marks}

    def current_mark(self, mark: str) -> str:
        """Return the mark as it is now: a late copy of a message that has grown since is still that message."""
        return mark if mark in self.counts else self._grown.get(mark, mark)


def history(tx: Tx, session: str) -> History:
    c = messages.c
    began = tx.connection.scalar(tx.select(sessions, sessions.c.started_at).where(sessions.c.id == session))
    # Retention erases too, but only `forget` blanks part of a message or deletes its session's row.
    forgotten = c.sealed if began is None else c.sealed & (~c.erased | (c.said_at < began))
    stamped_at = func.coalesce(c.stamped_at, c.said_at)
    query = tx.select(messages, *c[Stored._fields[:-2]], stamped_at, forgotten.label("forgotten"))
    rows = tx.all(query.where(c.session == session, c.kind != "injected").order_by(c.id))
    stored = [Stored(*row) for row in rows]
    noted = tx.first(tx.select(lists).where(lists.c.session == session))
    if noted is None:
        return History(stored, [], None)
    count, *last_call = noted.last_call.split()
    # If the counts differ, a call that was cut off, appended or still running has stored messages since.
    return History(stored, last_call if int(count) == len(stored) else [], noted.overlapped)


def note_call(tx: Tx, session: str, marks: Sequence[str], *, count: int, overlapped: bool | None) -> None:
    """Remember a call's marks. `count` is how many messages the session has after the call."""
    values = {"last_call": " ".join([str(count), *marks]), "overlapped": overlapped}
    if not tx.update(lists, lists.c.session == session, **values):
        tx.insert(lists, session=session, **values)


def _unnamed_with(mark: str) -> Condition:
    return messages.c.key.between(f"{mark}:", f"{mark}:~") & messages.c.session.startswith(UNNAMED)


def unnamed_sessions_with(tx: Tx, mark: str) -> set[str]:
    return {row.session for row in tx.all(tx.select(messages, messages.c.session).where(_unnamed_with(mark)))}


def last_prompts(tx: Tx, mark: str) -> dict[str, tuple[str, int]]:
    """Return the mark and the size of the last prompt of each unnamed session that has `mark`."""
    c = messages.c
    chosen = tx.select(messages, c.session).where(_unnamed_with(mark)).correlate(None)
    last = tx.select(messages, func.max(c.id)).where(c.session.in_(chosen), c.kind == "prompt")
    query = tx.select(messages, c.session, c.key, c.size)
    rows = tx.all(query.where(c.id.in_(last.group_by(c.session).correlate(None))))
    return {session: (key.partition(":")[0], size) for session, key, size in rows}
