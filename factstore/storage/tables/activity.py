"""What the latest sessions did, for the handoff."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import case, func

from factstore.records import SPEECH, Command
from factstore.storage.database import Tx
from factstore.storage.schema import messages, sessions

_RECENT_SESSIONS = 5
_RECENT = timedelta(days=7)  # before the latest session's end
_MOST_COMMANDS = 300
_MOST_PROMPTS_SINCE = 2  # after more prompts than this, a call's plan counts as abandoned
_OUTPUT = 4000  # characters of a command's output, where it was piped or has failed


def _recent_sessions(tx: Tx) -> list[str]:
    query = tx.select(sessions, sessions.c.id, sessions.c.ended_at).order_by(sessions.c.ended_at.desc())
    c = messages.c
    by_a_person = tx.select(messages, c.id).where(
        c.session == sessions.c.id, ~c.subagent, c.kind != "injected"
    )
    rows = tx.all(query.where(by_a_person.exists()).limit(_RECENT_SESSIONS))
    return [row.id for row in rows if rows[0].ended_at - row.ended_at <= _RECENT]


def latest_session(tx: Tx) -> str | None:
    """Return the latest session in which the user or the assistant spoke."""
    spoken = messages.c.kind.in_(SPEECH) & ~messages.c.subagent & ~messages.c.erased
    return next(
        (id for id in _recent_sessions(tx) if tx.count(messages, messages.c.session == id, spoken)), None
    )


def commands(tx: Tx, session: str | None) -> list[Command]:
    """Return the latest commands of the session, or of the recent sessions, oldest first."""
    c = messages.c
    output = case((c.failed | c.command.contains("|"), func.substr(c.text, 1, _OUTPUT)), else_="")
    query = tx.select(messages, c.id, c.command, c.failed, output, c.said_at)
    query = query.where(c.session.in_([session] if session else _recent_sessions(tx)), c.command.is_not(None))
    return [
        Command(*row) for row in tx.all(query.order_by(c.said_at.desc(), c.id.desc()).limit(_MOST_COMMANDS))
    ][::-1]


def last_call(tx: Tx, session: str, names: Sequence[str]) -> str:
    """Return the text of the session's last call to any of these tools, or "" if none is recent."""
    c = messages.c
    query = tx.select(messages, c.id, c.text).where(
        c.session == session, c.kind == "call", c.name.in_(names), ~c.subagent
    )
    row = tx.first(query.order_by(c.id.desc()).limit(1))
    asked_since = row and tx.count(messages, c.session == session, c.kind == "prompt", c.id > row.id)
    return row.text if row and asked_since <= _MOST_PROMPTS_SINCE else ""


def spoken_since(tx: Tx, id: int) -> int:
    """Count the characters of speech in the messages after message `id`."""
    query = tx.select(messages, func.sum(messages.c.size)).where(
        messages.c.id > id, messages.c.kind.in_(SPEECH)
    )
    return tx.connection.scalar(query.where(~messages.c.subagent)) or 0
