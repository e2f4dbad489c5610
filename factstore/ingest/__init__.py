"""The only writer of messages."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factstore import transcripts
from factstore.ingest import alignment
from factstore.ingest.writer import Writer
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.transcripts import message_list
from factstore.transcripts.entry import Entry


def ingest_file(db: Database, path: Path, session: str | None = None, *, append: bool = False) -> Ingested:
    with transcripts.opened(path) as (reader, source):
        writer = Writer(db, reader.AGENT, from_file=True)
        writer.write(_identified(db, reader.read(source), session, append))
        return Ingested(writer.added, list(writer.sessions), source.errors, dict(source.unknown))


def ingest_list(db: Database, messages: Iterable[Any], session: str | None, *, append: bool) -> Ingested:
    writer = Writer(db, message_list.AGENT, from_file=False)
    writer.write(_identified(db, message_list.read_objects(messages), session, append))
    return Ingested(writer.added, list(writer.sessions), [], {})


def _identified(db: Database, entries: Iterable[Entry], session: str | None, append: bool) -> Iterator[Entry]:
    """The entries that hold something, each with a session and a key."""
    entries = (entry for entry in entries if entry.text.strip() or entry.kind in ("call", "result"))
    opening = list(islice(entries, 20))
    if opening and opening[0].key is None:
        session = session or alignment.find_session(db, opening)
        yield from alignment.keyed(db, session, chain(opening, entries), append=append)
        return
    # In an agent's own file, a record that lacks its session or time has those of the one before.
    current, time = "unnamed", None
    for entry in chain(opening, entries):
        current, time = session or entry.session or current, entry.said_at or time
        same = (entry.session, entry.said_at) == (current, time)
        yield entry if same else entry._replace(session=current, said_at=time)
