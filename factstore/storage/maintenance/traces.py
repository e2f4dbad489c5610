"""Every column that can hold what someone said, for `forget` and `scrub` to search."""

import json
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from sqlalchemy import Table

from factstore.records import BLANK
from factstore.storage import schema as s
from factstore.storage.database import Condition, Tx
from factstore.storage.tables import events, facts, items, messages, metadata_index, proposals, vectors
from factstore.text.metadata import texts_in
from factstore.text.normalise import map_texts

_PAGE = 500  # messages

Rewrite = Callable[[str], str]

# All but the texts of facts and messages, which are indexed.
_TEXTS: dict[Table, tuple[str, ...]] = {
    s.evidence: ("quote",),
    s.proposals: ("content", "quote", "reason"),
    s.episodes: ("title", "narrative", "lessons"),
    s.edges: ("description",),
    s.notes: ("text",),
    s.messages: ("command",),
    s.work: ("error",),
    s.runs: ("errors",),
}
_WITH_METADATA = (s.events, s.facts, s.branch_facts, s.messages)


def _rows(tx: Tx, table: Table) -> Iterator[Any]:
    return chain.from_iterable(tx.pages(table))


def every_text(tx: Tx) -> Iterator[tuple[str, str]]:
    """Yield each text with the name of its table. What frameworks stored is left out."""
    for table, columns in (_TEXTS | {s.messages: ("text", "command"), s.facts: ("content",)}).items():
        for value in (getattr(row, column) for row in _rows(tx, table) for column in columns):
            yield from (
                (table.name, text) for text in (value if isinstance(value, list) else [value]) if text
            )
    for table in _WITH_METADATA:
        yield from (
            (table.name, text) for row in _with_metadata(tx, table) for text in texts_in(row.metadata)
        )


def _with_metadata(tx: Tx, table: Table) -> list[Any]:
    return tx.all(tx.select(table, *table.primary_key, table.c.metadata).where(table.c.metadata.is_not(None)))


def _rewrite_metadata(tx: Tx, rewrite: Rewrite) -> None:
    for table in _WITH_METADATA:
        for row in _with_metadata(tx, table):
            if (new := map_texts(row.metadata, rewrite)) == row.metadata:
                continue
            tx.update(table, *(key == row._mapping[key] for key in table.primary_key), metadata=new)
            if table is s.messages:
                metadata_index.drop(tx, "messages", [row.id])
                metadata_index.add(tx, "messages", {row.id: [new]})
            elif table is s.events:
                subject = events.between(tx, row.id, row.id)[0].subject
                facts.index_metadata(tx, [subject], events.about(tx, [subject]))


def rewrite_notes(tx: Tx, rewrite: Rewrite) -> None:
    """Rewrite the quotes, proposals, episodes, edges, notes, commands, errors and metadata."""
    _rewrite_metadata(tx, rewrite)
    for table, columns in _TEXTS.items():
        key = list(table.primary_key)[-1]
        for row in _rows(tx, table):
            old = {column: getattr(row, column) for column in columns}
            if (new := map_texts(old, rewrite)) != old:
                new |= proposals.NOT_HELD if table is s.proposals else {}
                tx.update(table, key == getattr(row, key.name), **new)


def rewrite_items(tx: Tx, rewrite: Rewrite) -> None:
    """Rewrite the texts within the values that frameworks stored."""
    for row in _rows(tx, s.items):
        if (value := json.dumps(map_texts(json.loads(row.value), rewrite))) != row.value:
            tx.update(s.items, s.items.c.id == row.id, value=value)
            vectors.drop(tx, "items", [row.id])


def rewrite_messages(tx: Tx, rewrite: Rewrite, *, seal: bool) -> set[str]:
    """Rewrite the messages, and return the sessions that changed. With `seal`, ingest never updates them again."""
    sessions = set()
    for row in _rows(tx, s.messages):
        if (text := rewrite(row.text)) != row.text:
            messages.rewrite(tx, row.id, text=text, sealed=seal or row.sealed)
            sessions.add(row.session)
    return sessions


def blank_quotes(tx: Tx, message: int, start: int, end: int) -> None:
    """Blank a span of a message, and the same span in every quote that overlaps it."""

    def cut(text: str, at: int) -> str:
        first, last = max(0, start - at), max(0, end - at)
        return text[:first] + BLANK * len(text[first:last]) + text[last:]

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
    """Replace the errors about a session, since they can quote a model's reply to it."""
    gone = f"An error about session {session} was forgotten."
    tx.update(s.work, s.work.c.session == session, s.work.c.error.is_not(None), error=gone)
    for run in _rows(tx, s.runs):
        if (
            errors := [gone if f" session {session} " in error else error for error in run.errors]
        ) != run.errors:
            tx.update(s.runs, s.runs.c.id == run.id, errors=errors)


def erase_session(tx: Tx, session: str) -> None:
    """Remove a session. Its messages' keys stay, so that they are never ingested again."""
    blank_errors(tx, session)
    of_session = s.messages.c.session == session
    erase_messages(tx, of_session)
    tx.update(s.messages, of_session, name=None, branch=None, files=None, message_id=None)
    its_events = tx.select(s.events, s.events.c.id).where(s.events.c.session == session)
    tx.update(s.events, s.events.c.session == session, s.events.c.undone_by.is_not(None), metadata={})
    tx.update(s.evidence, s.evidence.c.event.in_(its_events), quote="", branch=None)
    for table in (s.proposals, s.episodes, s.outcomes, s.work, s.windows, s.given_facts, s.compactions):
        tx.delete(table, table.c.session == session)
    tx.delete(s.items, s.items.c.space == items.of_session(session))
    tx.delete(s.sessions, s.sessions.c.id == session)


def erase_messages(tx: Tx, *where: Condition) -> None:
    left = tx.select(s.messages, s.messages.c.id).where(~s.messages.c.erased, *where).limit(_PAGE)
    while ids := [row.id for row in tx.all(left)]:
        messages.erase(tx, ids)


def erase_proposals(tx: Tx, holds: Callable[[str], bool]) -> int:
    """Empty each proposal for whose content or quote `holds` returns true. Return how many."""
    found = [row for row in _rows(tx, s.proposals) if holds(row.content) or holds(row.quote)]
    for row in found:
        verdict = "rejected" if row.verdict == "held" else row.verdict
        proposals.change(tx, row.id, content="", quote="", verdict=verdict)
    return len(found)
