"""Reads and writes the `messages` table, and keeps its full-text index and vectors in step."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, bindparam, case, func, select

from factstore.records import ROLES, SPEECH, Evidence, Message
from factstore.records.messages import local_date
from factstore.storage.batches import batches
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import messages
from factstore.storage.tables import fulltext, metadata_index, vectors
from factstore.text import typed
from factstore.text.metadata import Metadata

_TOOL_CHARACTERS = 2000  # all that is read of tool traffic, which is only ever shown as one line
_MONTHS = "January February March April May June July August September October November December".split()
_IS_SPEECH = messages.c.kind.in_(SPEECH)
# A prompt in which nothing was typed keeps its place in a list, and is no turn.
NOT_BLANK = (messages.c.kind != "prompt") | messages.c.erased | (messages.c.text != "")
SHOWN = (
    ~messages.c.subagent
    & ~messages.c.erased
    & ~messages.c.replaced
    & NOT_BLANK
    & (_IS_SPEECH | (messages.c.kind == "call") | messages.c.failed)
)
_SPEECH = select(*(column for column in messages.c if column.name != "files")).where(
    messages.c.scope == bindparam("scope"), SHOWN, _IS_SPEECH
)
_BY_IDS = _SPEECH.where(messages.c.id.in_(bindparam("ids", expanding=True)))
_NEAREST = _SPEECH.where(messages.c.session == bindparam("session")).limit(bindparam("most"))
_BEFORE = _NEAREST.where(messages.c.id < bindparam("id")).order_by(messages.c.id.desc())
_AFTER = _NEAREST.where(messages.c.id > bindparam("id")).order_by(messages.c.id)
_METADATA = select(messages.c.metadata).where(
    *(messages.c[name] == bindparam(name) for name in ("scope", "id", "session"))
)


class Replaced(NamedTuple):
    """A message that an edit replaced."""

    id: int
    session: str
    text: str


class Known(NamedTuple):
    """What ingest needs to know of a message that is already stored."""

    id: int
    size: int
    session: str
    sealed: bool
    kind: str

    def can_grow_to(self, size: int) -> bool:
        return not self.sealed and self.size < size


def as_message(row: Row[Any]) -> Message:
    return Message(
        row.id,
        row.message_id,
        row.session,
        ROLES[row.kind],
        row.kind,
        row.text,
        row.name,
        row.said_at,
        row.branch,
        row.failed,
        utc_offset=row.utc_offset,
        metadata=row.metadata,
    )


def _as_talk(row: Row[Any]) -> Message:
    """Release 1, which noted no offset, stored pasted text as part of the prompt. Hide that from a model."""
    message = as_message(row)
    if message.role == "user" and message.utc_offset is None:
        return replace(message, text=typed.masked(message.text))
    return message


def _talk(tx: Tx, session: str) -> Select[Any]:
    """Select a session as a model is shown it: all speech, the start of tool calls, and failures."""
    text = case((_IS_SPEECH, messages.c.text), else_=func.substr(messages.c.text, 1, _TOOL_CHARACTERS))
    columns = [column for column in messages.c if column.name not in ("text", "files")]
    return tx.select(messages, *columns, text.label("text")).where(messages.c.session == session, SHOWN)


def talk(tx: Tx, session: str, first: int, last: int, limit: int | None = None) -> list[Message]:
    query = _talk(tx, session).where(messages.c.id.between(first, last))
    return [_as_talk(row) for row in tx.all(query.order_by(messages.c.id).limit(limit))]


def speech_before(tx: Tx, session: str, id: int, limit: int) -> list[Message]:
    """Return the speech that came before a message. The nearest comes first."""
    return [_as_talk(row) for row in tx.fetch(_BEFORE, session=session, id=id, most=limit)]


def speech_after(tx: Tx, session: str, id: int, limit: int) -> list[Message]:
    return [_as_talk(row) for row in tx.fetch(_AFTER, session=session, id=id, most=limit)]


def speech_by_id(tx: Tx, ids: Sequence[int]) -> dict[int, Message]:
    return {row.id: _as_talk(row) for row in tx.fetch(_BY_IDS, ids=ids)}


def text_of(tx: Tx, id: int) -> str:
    return tx.connection.scalar(tx.select(messages, messages.c.text).where(messages.c.id == id)) or ""


def metadata_of(tx: Tx, evidence: Evidence) -> Metadata:
    """Return the metadata of the quoted message, if this store has that message."""
    rows = tx.fetch_plain(_METADATA, id=evidence.message, session=evidence.session)
    return rows[0][0] if rows else {}


def replaced_versions(tx: Tx, id: int) -> list[Replaced]:
    """Return the replaced messages that have this one's session, kind and caller's id."""
    c = messages.c
    row = tx.first(tx.select(messages, c.session, c.kind, c.message_id).where(c.id == id))
    if row is None or row.message_id is None:
        return []
    same = c.session == row.session, c.kind == row.kind, c.message_id == row.message_id
    query = tx.select(messages, c.id, c.session, c.text).where(*same, c.replaced)
    return [Replaced(*found) for found in tx.all(query.order_by(c.id))]


def count(tx: Tx, after: int = 0) -> int:
    return tx.count(messages, messages.c.id > after, ~messages.c.erased)


def count_speech(tx: Tx, session: str, first: int, last: int) -> int:
    within = messages.c.id.between(first, last)
    return tx.count(messages, messages.c.session == session, within, SHOWN, _IS_SPEECH)


def last_id(tx: Tx, session: str | None = None) -> int:
    chosen = [messages.c.session == session] if session else []
    return tx.connection.scalar(tx.select(messages, func.max(messages.c.id)).where(*chosen)) or 0


def known(tx: Tx, keys: Collection[str]) -> dict[str, Known]:
    query = tx.select(messages, messages.c.key, *messages.c[Known._fields])
    return {key: Known(*rest) for key, *rest in tx.all(query.where(messages.c.key.in_(keys)))}


def keyed(tx: Tx, session: str) -> dict[str, Known]:
    """Return a session's messages in order, without its tool traffic."""
    query = tx.select(messages, messages.c.key, *messages.c[Known._fields]).order_by(messages.c.id)
    query = query.where(messages.c.session == session, messages.c.kind.not_in(("call", "result")))
    return {key: Known(*rest) for key, *rest in tx.all(query)}


def indexed_date(said_at: datetime, stamped_at: datetime | None, utc_offset: int | None) -> date:
    """Return the date by which a message is found: the speaker's own, or that of a stamp that lay ahead."""
    return stamped_at.date() if stamped_at else local_date(said_at, utc_offset)


def index_terms(scope: str, text: str, kind: str, name: str | None, day: date) -> str:
    """Return what the full-text index holds of a message. Speech is found by its speaker and date too."""
    if kind in SPEECH and text:
        text = f"{text} {name or ''} {day.day} {_MONTHS[day.month - 1]} {day.year}"
    return fulltext.prepare(scope, text)


def add(tx: Tx, rows: Sequence[dict[str, Any]]) -> tuple[int, list[int]]:
    """Store and index messages of one session. A row has its columns and its `terms`.

    Returns the id of the session's last message before them (or 0), and theirs.
    """
    of_session = tx.select(messages, messages.c.id).where(messages.c.session == rows[0]["session"])
    last = of_session.add_columns(messages.c.position).order_by(messages.c.id.desc()).limit(1)
    before, position = tx.first(last) or (0, 0)
    tx.insert_all(messages, [row | {"position": n} for n, row in enumerate(rows, position + 1)])
    ids = [row.id for row in tx.all(of_session.where(messages.c.id > before).order_by(messages.c.id))]
    fulltext.add(tx, "messages", zip(ids, (row["terms"] for row in rows), strict=True))
    metadata_index.add(
        tx, "messages", {id: [row.get("metadata", {})] for id, row in zip(ids, rows, strict=True)}
    )
    return before, ids


def has_text(tx: Tx, session: str, kind: str, text: str) -> bool:
    return bool(
        tx.count(messages, messages.c.session == session, messages.c.kind == kind, messages.c.text == text)
    )


def indexed(rows: Iterable[Any]) -> list[tuple[int, str]]:
    """Return the id and index terms of each row that belongs in the full-text index."""
    current = (row for row in rows if not (row.erased or row.replaced))
    dated = ((row, indexed_date(row.said_at, row.stamped_at, row.utc_offset)) for row in current)
    return [(r.id, index_terms(r.scope, r.text, r.kind, r.name, day)) for r, day in dated]


def _indexed(tx: Tx, ids: Collection[int]) -> list[tuple[int, str]]:
    return indexed(tx.all(tx.select(messages).where(messages.c.id.in_(ids))))


def _unindex(tx: Tx, ids: Collection[int]) -> None:
    fulltext.remove(tx, "messages", _indexed(tx, ids))
    vectors.drop(tx, "messages", ids)


def rewrite(tx: Tx, id: int, **values: Any) -> None:
    _unindex(tx, [id])
    tx.update(messages, messages.c.id == id, **values)
    fulltext.add(tx, "messages", _indexed(tx, [id]))


def blank(tx: Tx, id: int, text: str) -> None:
    """Store the text with its forgotten part blanked, and keep the message from growing back."""
    rewrite(tx, id, text=text, sealed=True)


def rekey(tx: Tx, old: str, new: str) -> None:
    """Give a message that has grown its new key, and keep the fingerprint in its old one."""
    if not known(tx, [new]):
        earlier = func.coalesce(messages.c.earlier_marks + " ", "") + old.partition(":")[0]
        tx.update(messages, messages.c.key == old, key=new, earlier_marks=earlier)


def mark_replaced(tx: Tx, ids: Collection[int]) -> None:
    """Keep the messages' text, but no longer search it or show it to a model."""
    _unindex(tx, ids)
    tx.update(messages, messages.c.id.in_(ids), replaced=True)


def erase(tx: Tx, ids: Collection[int]) -> None:
    _unindex(tx, ids)
    metadata_index.drop(tx, "messages", ids)
    tx.update(messages, messages.c.id.in_(ids), text="", command=None, metadata={}, erased=True, sealed=True)


def said_before(tx: Tx, time: datetime, spared: Condition | None, limit: int) -> list[int]:
    query = tx.select(messages, messages.c.id).where(messages.c.said_at < time, ~messages.c.erased)
    return [row.id for row in tx.all((query if spared is None else query.where(~spared)).limit(limit))]


def mark_dropped(tx: Tx, session: str, kept: Collection[str]) -> None:
    """Note that compaction dropped a session's messages, but for those whose fingerprints are in `kept`."""
    rows = tx.all(
        tx.select(messages, messages.c.id, messages.c.key).where(
            messages.c.session == session, ~messages.c.dropped
        )
    )
    ids = [row.id for row in rows if row.key.partition(":")[0] not in kept]
    for batch in batches(ids):
        tx.update(messages, messages.c.id.in_(batch), dropped=True)
