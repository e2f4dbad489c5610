"""Opens an agent's SQLite database, read-only, and gives its sessions to the reader that knows its tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from factstore.transcripts.entry import Record

SUFFIXES = (".db", ".vscdb")


@contextmanager
def _connect(path: Path) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """Yield a connection that sees one moment, and the names of the tables."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        yield db, {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def list_sessions(path: Path) -> list[tuple[str, str | None, str, float]]:
    """Return each session's id, its folder if that is quickly known, a stamp, and when it last changed."""
    from factstore.transcripts.readers import cursor_database, opencode

    with _connect(path) as (db, tables):
        if "cursorDiskKV" in tables:
            return cursor_database.list_sessions(db, path)
        # An editor's database has no table for chats until it has one.
        return [] if "ItemTable" in tables else opencode.list_sessions(db, tables)


def stored_sessions(path: Path, only: str) -> Iterator[Record]:
    """Yield the session `only`, or all if that is empty."""
    from factstore.transcripts.readers import cursor_database, opencode

    with _connect(path) as (db, tables):
        if "cursorDiskKV" in tables:
            yield from cursor_database.stored_sessions(db, path, only)
        else:
            yield from opencode.stored_sessions(db, tables, only)
