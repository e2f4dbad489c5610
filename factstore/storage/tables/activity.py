"""What sessions did: their folders, commands and tool calls."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, case, func

from factstore.records import SPEECH, Command
from factstore.storage.database import Tx
from factstore.storage.schema import messages, sessions

_RECENT_SESSIONS = 5
_RECENT = timedelta(days=7)  # before the latest session's end
_MOST_COMMANDS = 300
_MOST_PROMPTS_SINCE = 2  # after more prompts than this, a call's plan counts as abandoned
_OUTPUT = 3000  # characters at each end of a command's output
_MOST_TRAFFIC = 3000  # messages of one session
_OPENING = 600  # characters of any other message


class Traffic(NamedTuple):
    """A tool call, its result, or the assistant's words between them."""

    id: int
    kind: str
    name: str | None
    command: str | None
    failed: bool
    files: list[str] | None
    said_at: datetime
    branch: str | None
    text: str  # shortened


def folders(tx: Tx) -> list[str]:
    """Return the folders in which sessions took place."""
    query = tx.select(sessions, sessions.c.cwd).where(sessions.c.cwd.is_not(None)).distinct()
    return [row.cwd for row in tx.all(query)]


def recent_sessions(tx: Tx, within: Sequence[str] | None) -> list[str]:
    """Return the last few sessions, newest first. With `within`, only those in these folders or in no known one."""
    query = tx.select(sessions, sessions.c.id, sessions.c.ended_at).order_by(sessions.c.ended_at.desc())
    if within is not None:
        query = query.where(sessions.c.cwd.is_(None) | sessions.c.cwd.in_(within))
    c = messages.c
    by_a_person = tx.select(messages, c.id).where(
        c.session == sessions.c.id, ~c.subagent, c.kind != "injected"
    )
    rows = tx.all(query.where(by_a_person.exists()).limit(_RECENT_SESSIONS))
    return [row.id for row in rows if rows[0].ended_at - row.ended_at <= _RECENT]


def has_speech(tx: Tx, session: str) -> bool:
    spoken = messages.c.kind.in_(SPEECH) & ~messages.c.subagent & ~messages.c.erased
    return bool(tx.count(messages, messages.c.session == session, spoken))


def _output() -> ColumnElement[str]:
    text = messages.c.text
    length = func.length(text)
    ends = func.substr(text, 1, _OUTPUT).concat("\n").concat(func.substr(text, length - _OUTPUT + 1))
    return case((length > 2 * _OUTPUT, ends), else_=text)


def _commands(tx: Tx) -> Select[Any]:
    c = messages.c
    return tx.select(messages, c.id, c.command, c.failed, _output(), c.said_at).where(c.command.is_not(None))


def _traffic(tx: Tx, session: str) -> Select[Any]:
    c = messages.c
    is_output = (c.kind == "result") & (c.failed | c.command.is_not(None))
    text = case((is_output, _output()), else_=func.substr(c.text, 1, _OPENING))
    return tx.select(messages, *c[Traffic._fields[:-1]], text).where(
        c.session == session, c.kind.in_(("prose", "call", "result")), ~c.replaced, ~c.erased
    )


def traffic(tx: Tx, session: str) -> list[Traffic]:
    """Return the end of a session's use of tools, oldest first."""
    query = _traffic(tx, session).where(~messages.c.subagent).order_by(messages.c.id.desc())
    return [Traffic(*row) for row in tx.all(query.limit(_MOST_TRAFFIC))][::-1]


def all_traffic(tx: Tx, session: str, *, subagent: bool) -> list[Traffic]:
    """Return all use of tools by a session's agent, or by its subagents, oldest first."""
    query = _traffic(tx, session).where(messages.c.subagent == subagent).order_by(messages.c.id)
    return [Traffic(*row) for row in tx.all(query)]


def sessions_of_failures(tx: Tx, ids: Sequence[int]) -> set[str]:
    """Return the sessions of those of the messages that are a tool's failure."""
    query = tx.select(messages, messages.c.session).where(messages.c.id.in_(ids), messages.c.failed)
    return {row.session for row in tx.all(query.distinct())}


def commands(tx: Tx, of_sessions: Sequence[str]) -> list[Command]:
    """Return the latest commands of the sessions, oldest first."""
    c = messages.c
    query = _commands(tx).where(c.session.in_(of_sessions)).order_by(c.said_at.desc(), c.id.desc())
    return [Command(*row) for row in tx.all(query.limit(_MOST_COMMANDS))][::-1]


def command_lines(tx: Tx, session: str, first: int, last: int) -> list[tuple[int, str]]:
    """Return the id of each result between two messages, with the command that gave it."""
    c = messages.c
    query = tx.select(messages, c.id, c.command).where(c.session == session, c.id.between(first, last))
    query = query.where(c.command.is_not(None), ~c.subagent, ~c.replaced)
    return [(id, command) for id, command in tx.all(query.order_by(c.id))]


def command(tx: Tx, result: int) -> Command:
    return Command(*tx.all(_commands(tx).where(messages.c.id == result))[0])


def last_move(tx: Tx, session: str, before: int) -> str:
    """Return the last command before a message that begins by changing the folder, or ""."""
    c = messages.c
    query = tx.select(messages, c.command).where(c.session == session, c.id < before, ~c.subagent)
    return tx.connection.scalar(query.where(c.command.like("cd %")).order_by(c.id.desc()).limit(1)) or ""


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
