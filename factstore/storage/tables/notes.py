"""The notes that an agent leaves for the next one."""

from datetime import datetime

from sqlalchemy import bindparam, select

from factstore.errors import BadInputError
from factstore.records import Message, Note
from factstore.storage.database import Tx
from factstore.storage.schema import notes, runs
from factstore.text.normalise import one_line

_KINDS = ("task", "failure", "todo", "next", "resolved")
LONGEST = 1000  # characters
_MOST = 200
_LIVE = (
    select(*notes.c["id", "kind", "text", "created_at"])
    .join(runs, (runs.c.scope == notes.c.scope) & (runs.c.id == notes.c.run))
    .where(notes.c.scope == bindparam("scope"), runs.c.undone_by.is_(None))
    .order_by(notes.c.id.desc())
)


def add(tx: Tx, run: str, kind: str, text: str, worktree: str, at: datetime | None = None) -> Note:
    note = Note(kind, one_line(tx.redact(text)), at or tx.clock())
    if kind not in _KINDS:
        raise BadInputError(
            f"There is no kind of note {kind!r}. Use one of: decision, constraint, {', '.join(_KINDS)}."
        )
    if not 0 < len(note.text) <= LONGEST:
        raise BadInputError(f"A note is 1 to {LONGEST:,} characters of text.")
    tx.insert(notes, run=run, kind=kind, text=note.text, created_at=note.created_at, worktree=worktree)
    return note


def listed(tx: Tx, worktree: str | None) -> list[Note]:
    """Return the latest notes of a worktree, or of all, oldest first. Those of undone runs are left out."""
    query = _LIVE if worktree is None else _LIVE.where(notes.c.worktree == worktree)
    return [Note(row.kind, row.text, row.created_at) for row in tx.fetch(query.limit(_MOST))][::-1]


def times(tx: Tx) -> set[datetime]:
    """Return when each note was written, even one that is undone."""
    return {row.created_at for row in tx.all(tx.select(notes, notes.c.created_at))}


def as_messages(tx: Tx) -> list[Message]:
    """Return all notes, newest first. Their ids are negative, so that no message has one of them."""
    return [
        Message(-id, None, "", "system", "note", text, kind, created_at, None, False)
        for id, kind, text, created_at in tx.fetch_plain(_LIVE)
    ]
