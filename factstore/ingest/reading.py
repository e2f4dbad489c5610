"""From one file or list to stored messages."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factstore import transcripts
from factstore.ingest import alignment
from factstore.ingest.writer import Writer
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.text import wrapper
from factstore.text.normalise import session_name
from factstore.transcripts import message_list
from factstore.transcripts.entry import Entry


def read_file(
    db: Database,
    path: Path,
    session: str | None = None,
    *,
    append: bool = False,
    part: str = "",
    since: datetime | None = None,
) -> Ingested:
    with transcripts.opened(path, part) as (reader, source):
        entries = _identified(db, reader.read(source), session, append)
        writer = Writer(db, reader.AGENT, from_file=True)
        writer.write(entry for entry in entries if not (since and entry.said_at and entry.said_at < since))
        return Ingested(writer.added, list(writer.sessions), source.errors, dict(source.unknown))


def read_list(db: Database, messages: Iterable[Any], session: str | None, *, append: bool) -> Ingested:
    writer = Writer(db, message_list.AGENT, from_file=False)
    writer.write(_identified(db, message_list.read_objects(messages), session, append))
    return Ingested(writer.added, list(writer.sessions), [], {})


def _identified(db: Database, entries: Iterable[Entry], session: str | None, append: bool) -> Iterator[Entry]:
    """The entries that hold something, each with a session and a key."""
    session = None if session is None else session_name(session)
    entries = (
        entry for entry in _unwrapped(entries) if entry.text.strip() or entry.kind in ("call", "result")
    )
    opening = list(islice(entries, 20))
    if opening and opening[0].key is None:
        if session := session or alignment.find_session(db, opening):
            yield from alignment.keyed(db, session, chain(opening, entries), append=append)
        return
    # In an agent's own file, a record that lacks its session or time has those of the one before.
    current, time = "unnamed", None
    for entry in chain(opening, entries):
        current, time = session or entry.session or current, entry.said_at or time
        same = (entry.session, entry.said_at) == (current, time)
        yield entry if same else entry._replace(session=current, said_at=time)


def _unwrapped(entries: Iterable[Entry]) -> Iterator[Entry]:
    """What factstore itself put into a prompt is not stored again. Only which facts it gave is noted."""
    for entry in entries:
        if wrapper.TAG in entry.text:
            text, ids = wrapper.unwrap(entry.text)
            note = f"Remembered facts: {' '.join(ids)}" if ids else ""
            yield entry._replace(
                kind="injected", text=note, key=entry.key and f"{entry.key}+", files=(), failed=False
            )
            entry = entry._replace(text=text)
        yield entry
