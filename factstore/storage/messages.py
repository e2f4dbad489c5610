from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, case, func

from factstore.records import ROLES, SPEECH, Message
from factstore.storage import sqlite
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import messages

_TOOL_CHARACTERS = 2000  # all that is read of tool traffic, which is only ever shown as one line
_IS_SPEECH = messages.c.kind.in_(SPEECH)
SHOWN = (
    ~messages.c.subagent & ~messages.c.erased & (_IS_SPEECH | (messages.c.kind == "call") | messages.c.failed)
)


class Known(NamedTuple):
    id: int
    size: int
    session: str
    erased: bool

    def lacks(self, size: int) -> bool:
        return not self.erased and self.size < size


def _message(row: Row[Any]) -> Message:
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
    )


def _talk(tx: Tx, session: str) -> Select[Any]:
    """A session as a model is shown it: speech whole, the start of tool calls, and failures."""
    text = case((_IS_SPEECH, messages.c.text), else_=func.substr(messages.c.text, 1, _TOOL_CHARACTERS))
    columns = [column for column in messages.c if column.name not in ("text", "files")]
    return tx.select(messages, *columns, text.label("text")).where(messages.c.session == session, SHOWN)


def talk(tx: Tx, session: str, first: int, last: int, limit: int | None = None) -> list[Message]:
    query = _talk(tx, session).where(messages.c.id.between(first, last))
    return [_message(row) for row in tx.all(query.order_by(messages.c.id).limit(limit))]


def speech_before(tx: Tx, session: str, id: int, limit: int) -> list[Message]:
    """Nearest first."""
    query = _talk(tx, session).where(messages.c.id < id, _IS_SPEECH)
    return [_message(row) for row in tx.all(query.order_by(messages.c.id.desc()).limit(limit))]


def speech_after(tx: Tx, session: str, id: int, limit: int) -> list[Message]:
    query = _talk(tx, session).where(messages.c.id > id, _IS_SPEECH)
    return [_message(row) for row in tx.all(query.order_by(messages.c.id).limit(limit))]


def count(tx: Tx, after: int = 0) -> int:
    return tx.count(messages, messages.c.id > after, ~messages.c.erased)


def count_speech(tx: Tx, session: str, first: int, last: int) -> int:
    within = messages.c.id.between(first, last)
    return tx.count(messages, messages.c.session == session, within, SHOWN, _IS_SPEECH)


def last_id(tx: Tx, session: str | None = None) -> int:
    chosen = [messages.c.session == session] if session else []
    return tx.connection.scalar(tx.select(messages, func.max(messages.c.id)).where(*chosen)) or 0


def known(tx: Tx, keys: Collection[str]) -> dict[str, Known]:
    query = tx.select(
        messages, messages.c.key, messages.c.id, messages.c.size, messages.c.session, messages.c.erased
    )
    return {key: Known(*rest) for key, *rest in tx.all(query.where(messages.c.key.in_(keys)))}


def keys(tx: Tx, session: str) -> list[str]:
    """In order, and without injected text, which callers rewrite from turn to turn."""
    query = tx.select(messages, messages.c.key).where(messages.c.session == session)
    return [row.key for row in tx.all(query.where(messages.c.kind != "injected").order_by(messages.c.id))]


def sessions_with_key(tx: Tx, prefix: str) -> list[str]:
    within = messages.c.key.between(prefix, prefix + "~")
    return sorted({row.session for row in tx.all(tx.select(messages, messages.c.session).where(within))})


def add(tx: Tx, rows: Sequence[dict[str, Any]]) -> list[int]:
    """Store and index messages of one session. Returns their ids, in order."""
    before = last_id(tx, rows[0]["session"])
    tx.connection.execute(messages.insert(), [{"scope": tx.scope, **row} for row in rows])
    added = (messages.c.session == rows[0]["session"]) & (messages.c.id > before)
    ids = [row.id for row in tx.all(tx.select(messages, messages.c.id).where(added).order_by(messages.c.id))]
    sqlite.index(tx.connection, tx.scope, "messages", zip(ids, (row["text"] for row in rows), strict=True))
    return ids


def has_text(tx: Tx, session: str, kind: str, text: str) -> bool:
    return bool(
        tx.count(messages, messages.c.session == session, messages.c.kind == kind, messages.c.text == text)
    )


def _unindex(tx: Tx, ids: Collection[int]) -> None:
    old = tx.all(
        tx.select(messages, messages.c.id, messages.c.text).where(messages.c.id.in_(ids), ~messages.c.erased)
    )
    sqlite.unindex(tx.connection, tx.scope, "messages", [(row.id, row.text) for row in old])


def rewrite(tx: Tx, id: int, text: str, size: int) -> None:
    _unindex(tx, [id])
    tx.update(messages, messages.c.id == id, text=text, size=size)
    sqlite.index(tx.connection, tx.scope, "messages", [(id, text)])


def blank(tx: Tx, id: int, text: str) -> None:
    """With part of it forgotten. It counts as whole, or its growing would bring that part back."""
    rewrite(tx, id, text, size=2**31 - 1)


def rekey(tx: Tx, old: str, new: str) -> None:
    if not known(tx, [new]):
        tx.update(messages, messages.c.key == old, key=new)


def erase(tx: Tx, ids: Collection[int]) -> None:
    _unindex(tx, ids)
    tx.update(messages, messages.c.id.in_(ids), text="", erased=True)


def said_before(tx: Tx, time: datetime, spared: Condition | None, limit: int) -> list[int]:
    query = tx.select(messages, messages.c.id).where(messages.c.said_at < time, ~messages.c.erased)
    return [row.id for row in tx.all((query if spared is None else query.where(~spared)).limit(limit))]
