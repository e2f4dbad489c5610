"""From one file or list to stored messages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factstore import transcripts
from factstore.ingest.alignment import Alignment
from factstore.ingest.fingerprints import fingerprint, outline
from factstore.ingest.unnamed import find_session
from factstore.ingest.writer import BATCH_ENTRIES, Writer
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.storage.tables import lists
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
    session = None if session is None else session_name(session)
    with transcripts.opened(path, part) as (reader, source):
        entries = _with_content(reader.read(source))
        opening = list(islice(entries, 1))
        entries = chain(opening, entries)
        writer = Writer(db, reader.AGENT, from_file=True, since=since)
        if opening and opening[0].key is None:
            is_file = str(path) != "-" and path.is_file()
            listed = outline(entries) if is_file else list(entries)
            whole = _read_again(path, part, listed) if listed[0].mark else listed
            _store_list(db, writer, listed, whole, session, append=append, is_file=is_file)
        else:
            writer.write(_with_session_and_time(entries, session))
        return Ingested(writer.added, list(writer.sessions), source.errors, dict(source.unknown))


def read_list(db: Database, messages: Iterable[Any], session: str | None, *, append: bool) -> Ingested:
    session = None if session is None else session_name(session)
    entries = list(_with_content(message_list.read_objects(messages)))
    with ExitStack() as stack:
        # One transaction, so that calls made at once are aligned one after the other. A longer list
        # would keep other writers waiting, and is a history, which can safely be sent again.
        if len(entries) <= BATCH_ENTRIES:
            db = replace(db, within=stack.enter_context(db.write()))
        writer = Writer(db, message_list.AGENT, from_file=False)
        _store_list(db, writer, entries, entries, session, append=append, is_file=False)
    return Ingested(writer.added, list(writer.sessions), [], {})


def session_of(db: Database, messages: Iterable[Any]) -> str | None:
    """The session that `read_list` would choose for these messages."""
    return find_session(db, list(_with_content(message_list.read_objects(messages))))


def _store_list(
    db: Database,
    writer: Writer,
    entries: list[Entry],
    whole: Iterable[Entry],
    session: str | None,
    *,
    append: bool,
    is_file: bool,
) -> None:
    """Store what is new in a list whose entries have no keys, and note the call for the next one.

    `entries` may be an outline. `whole` gives the same entries with their text.
    """
    if not (session := session or find_session(db, entries)):
        return
    with db.read() as tx:
        # Appending needs the history only to look up ids, and must not get slower as it grows.
        needed = not append or any(entry.message_id for entry in entries)
        history = lists.history(tx, session) if needed else lists.History([], [], None)
    alignment = Alignment(history, entries, is_file=is_file)
    changes: Counter[str] = Counter()
    writer.write(_counted(alignment.new_entries(whole, session, append=append), changes))
    if append:
        return
    added = changes["added"]
    overlapped = alignment.overlapped(added=added > 0)
    if changes or overlapped != history.overlapped:
        # A late copy of an old list must not become what the next list is compared with.
        marks = alignment.marks if changes else history.last_call
        with db.write() as tx:
            lists.note_call(tx, session, marks, count=len(history.stored) + added, overlapped=overlapped)


def _counted(entries: Iterable[Entry], changes: Counter[str]) -> Iterator[Entry]:
    for entry in entries:
        if entry.kind != "injected":
            changes["grown" if entry.grew_from else "added"] += 1
        yield entry


def _read_again(path: Path, part: str, outlined: list[Entry]) -> Iterator[Entry]:
    """Give an outline its text back. What has changed in the file meanwhile waits for the next reading."""
    with transcripts.opened(path, part) as (reader, source):
        for expected, entry in zip(outlined, _with_content(reader.read(source)), strict=False):
            if fingerprint(entry) != fingerprint(expected):
                return
            yield entry


def _with_content(entries: Iterable[Entry]) -> Iterator[Entry]:
    return (entry for entry in _unwrapped(entries) if entry.text.strip() or entry.kind in ("call", "result"))


def _with_session_and_time(entries: Iterable[Entry], session: str | None) -> Iterator[Entry]:
    """In an agent's own file, a record that lacks its session or time has those of the one before."""
    current, time = "unnamed", None
    for entry in entries:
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
