"""Every column that can hold what someone said, for `forget` to search."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from sqlalchemy import Table

from factstore.storage import messages
from factstore.storage import schema as s
from factstore.storage.database import Condition, Tx

_PAGE = 500  # messages

Blank = Callable[[str], str]

_TEXTS: dict[Table, tuple[str, ...]] = {
    s.evidence: ("quote",),
    s.proposals: ("content", "quote", "reason"),
    s.episodes: ("title", "narrative"),
    s.edges: ("description",),
    s.notes: ("text",),
    s.messages: ("command",),
    s.work: ("error",),
    s.runs: ("errors",),
}


def _rows(tx: Tx, table: Table) -> Iterator[Any]:
    return chain.from_iterable(tx.pages(table))


def blank_everywhere(tx: Tx, pattern: re.Pattern[str], blank: Blank) -> set[str]:
    """Returns the sessions whose messages held a match."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        return value and pattern.sub(lambda found: blank(found[0]), value)

    for table, columns in _TEXTS.items():
        key = list(table.primary_key)[-1]
        for row in _rows(tx, table):
            if changes := {c: new for c in columns if (new := cleaned(getattr(row, c))) != getattr(row, c)}:
                tx.update(table, key == getattr(row, key.name), **changes)
    sessions = set()
    for row in _rows(tx, s.messages):
        if (text := cleaned(row.text)) != row.text:
            messages.blank(tx, row.id, text)
            sessions.add(row.session)
    return sessions


def blank_quotes(tx: Tx, message: int, start: int, end: int, blank: Blank) -> None:
    """A span of a message, there and in every quote that overlaps it."""

    def cut(text: str, at: int) -> str:
        first, last = max(0, start - at), max(0, end - at)
        return text[:first] + blank(text[first:last]) + text[last:]

    for row in tx.all(tx.select(s.messages).where(s.messages.c.id == message, ~s.messages.c.erased)):
        messages.blank(tx, message, cut(row.text, 0))
        for proposal in tx.all(tx.select(s.proposals).where(s.proposals.c.session == row.session)):
            if proposal.place and proposal.place["message"] == message:
                tx.update(
                    s.proposals,
                    s.proposals.c.id == proposal.id,
                    quote=cut(proposal.quote, proposal.place["start"]),
                )
    for row in tx.all(tx.select(s.evidence).where(s.evidence.c.message == message)):
        tx.update(s.evidence, s.evidence.c.event == row.event, quote=cut(row.quote, row.start))


def blank_errors(tx: Tx, session: str) -> None:
    """An error can quote a model's reply to the session."""
    gone = f"An error about session {session} was forgotten."
    tx.update(s.work, s.work.c.session == session, s.work.c.error.is_not(None), error=gone)
    for run in _rows(tx, s.runs):
        if (
            errors := [gone if f" session {session} " in error else error for error in run.errors]
        ) != run.errors:
            tx.update(s.runs, s.runs.c.id == run.id, errors=errors)


def erase_session(tx: Tx, session: str) -> None:
    """All but its messages' keys."""
    blank_errors(tx, session)
    of_session = s.messages.c.session == session
    erase_messages(tx, of_session)
    tx.update(s.messages, of_session, name=None, branch=None, files=None, message_id=None)
    its_events = tx.select(s.events, s.events.c.id).where(s.events.c.session == session)
    tx.update(s.evidence, s.evidence.c.event.in_(its_events), quote="", branch=None)
    for table in (s.proposals, s.episodes, s.work, s.windows):
        tx.delete(table, table.c.session == session)
    tx.delete(s.items, s.items.c.space == f"openai-agents {json.dumps(session)}")
    tx.delete(s.sessions, s.sessions.c.id == session)


def erase_messages(tx: Tx, *where: Condition) -> None:
    left = tx.select(s.messages, s.messages.c.id).where(~s.messages.c.erased, *where).limit(_PAGE)
    while ids := [row.id for row in tx.all(left)]:
        messages.erase(tx, ids)
