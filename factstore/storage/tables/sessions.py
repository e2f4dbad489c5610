"""The sessions, and what each one did."""

from collections import Counter, defaultdict
from datetime import datetime

from sqlalchemy import func

from factstore.errors import NotFoundError
from factstore.records import Results, Session
from factstore.storage.database import Tx
from factstore.storage.schema import messages, sessions
from factstore.storage.tables.messages import NOT_BLANK
from factstore.text.paths import from_folder


def listed(tx: Tx, id: str | None = None) -> Results[Session]:
    """Return the sessions, newest first, or only the one with this id."""
    chosen = [messages.c.session == id] if id else []
    kinds = tx.select(messages, messages.c.session, messages.c.kind, func.count()).where(*chosen)
    kinds = kinds.where(~messages.c.replaced, NOT_BLANK)
    counts = Counter({(s, k): n for s, k, n in tx.all(kinds.group_by(messages.c.session, messages.c.kind))})
    changed = defaultdict(set)
    edits = tx.select(messages, messages.c.session, messages.c.files).where(messages.c.files.is_not(None))
    for session, files in tx.all(edits.where(*chosen)):
        changed[session].update(files)
    query = tx.select(sessions).where(*[sessions.c.id == id] if id else [])
    return Results(
        Session(
            row.id,
            row.agent,
            row.cwd,
            row.started_at,
            row.ended_at,
            counts[row.id, "prompt"],
            counts[row.id, "call"],
            sorted({from_folder(row.cwd, file) for file in changed[row.id]}),
        )
        for row in tx.all(query.order_by(sessions.c.ended_at.desc(), sessions.c.id))
    )


def count(tx: Tx) -> int:
    return tx.count(sessions)


def agents(tx: Tx) -> set[str]:
    """Return the `agent` of every session: a coding agent's name, or a format such as "messages"."""
    return {row.agent for row in tx.all(tx.select(sessions, sessions.c.agent).distinct())}


def file_written_since(tx: Tx, id: str, time: datetime) -> bool:
    return bool(tx.count(sessions, sessions.c.id == id, sessions.c.from_file, sessions.c.ended_at > time))


def extend(tx: Tx, id: str, times: list[datetime], *, agent: str, cwd: str | None, from_file: bool) -> None:
    """Create the session, or widen it to take in `times`."""
    row = tx.first(tx.select(sessions).where(sessions.c.id == id))
    if row is None:
        span = {"started_at": min(times), "ended_at": max(times)}
        tx.insert(sessions, id=id, agent=agent, cwd=cwd, from_file=from_file, **span)
    else:
        span = {"started_at": min(row.started_at, *times), "ended_at": max(row.ended_at, *times)}
        tx.update(sessions, sessions.c.id == id, cwd=row.cwd or cwd, **span)


def not_found(id: str) -> NotFoundError:
    return NotFoundError(f"There is no session {id!r}. `sessions` lists them.")


def exists(tx: Tx, id: str) -> bool:
    """Tell whether the session was ever stored. A forgotten one counts, since its messages' keys are left."""
    return bool(tx.count(messages, messages.c.session == id))
