"""Where the work was going on when a message was said."""

from collections.abc import Sequence

from factstore.storage.database import Tx
from factstore.storage.schema import messages, sessions

_TELL_THE_BRANCH_ONCE = ("codex", "copilot")  # at a session's start, although it may change


def folder(tx: Tx, session: str) -> str | None:
    row = tx.first(tx.select(sessions, sessions.c.cwd).where(sessions.c.id == session))
    return row.cwd if row else None


def note_branch(tx: Tx, of_sessions: Sequence[str], after: int, branch: str) -> None:
    """Give the sessions' messages after a number this git branch, unless their transcript told it."""
    c = messages.c
    doubtful = tx.select(sessions, sessions.c.id).where(sessions.c.agent.in_(_TELL_THE_BRANCH_ONCE))
    is_unknown = c.branch.is_(None) | c.session.in_(doubtful.where(sessions.c.id.in_(of_sessions)))
    tx.update(messages, c.session.in_(of_sessions), c.id > after, is_unknown, branch=branch)


def files_changed(tx: Tx, session: str, message: int) -> list[str]:
    """Return the files that were changed in the message's turn: from its prompt to the next."""
    c = messages.c

    prompts = tx.select(messages, c.id).where(c.session == session, c.kind == "prompt", ~c.subagent).limit(1)
    start = tx.connection.scalar(prompts.where(c.id <= message).order_by(c.id.desc())) or 0
    end = tx.connection.scalar(prompts.where(c.id > message).order_by(c.id))
    edits = tx.select(messages, c.files).where(c.session == session, c.id > start, c.files.is_not(None))
    rows = tx.all(edits.where(c.id < end) if end else edits)
    return sorted({file for row in rows for file in row.files})
