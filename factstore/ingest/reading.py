"""Reads one file or one list of messages, and stores what is new in it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factstore import transcripts
from factstore.ingest.alignment import Alignment
from factstore.ingest.deleted_turns import Standing
from factstore.ingest.fingerprints import fingerprint, outline
from factstore.ingest.replacing import void_messages
from factstore.ingest.unnamed import find_session
from factstore.ingest.writer import BATCH_ENTRIES, Writer
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.storage.tables import files, lists
from factstore.text import wrapper
from factstore.text.metadata import Metadata
from factstore.text.normalise import digest, session_name, shorten
from factstore.transcripts import message_list
from factstore.transcripts.entry import Entry
from factstore.transcripts.source import UNDECODABLE

if TYPE_CHECKING:
    from factstore.transcripts.opening import Reader

_MOST_UNKNOWN_TYPES = 100  # kept for one file


def read_file(
    db: Database,
    path: Path,
    session: str | None = None,
    *,
    append: bool = False,
    part: str = "",
    since: datetime | None = None,
    cwd: str | None = None,
    metadata: Metadata | None = None,
) -> Ingested:
    """Store a transcript, or a file that holds a list.

    `part` names one session of a file that has several. `cwd` is for a transcript that does not give its own.
    """
    from factstore.transcripts.opening import former_reader

    session = None if session is None else session_name(session)
    with transcripts.opened(path, part) as (reader, source):
        if (former := former_reader(reader, source)) and _was_read_by(former, db, path, session):
            reader = former  # or all of it would seem new
        entries = _with_content(reader.read(source))
        opening = list(islice(entries, 1))
        entries = chain(opening, entries)
        writer = Writer(db, reader.AGENT, from_file=True, since=since, metadata=metadata)
        if opening and opening[0].key is None:
            file = f"{path.absolute()}#{part}" if str(path) != "-" and path.is_file() else None
            listed = outline(entries) if file else list(entries)
            whole = _read_again(reader, path, part, listed) if listed[0].mark else listed
            _store_list(db, writer, listed, whole, session, append=append, file=file)
        else:
            standing = Standing()
            entries = _with_defaults(entries, session, cwd)
            follows_deletions = source.deletes_turns and session is None and path.is_file()
            writer.write(standing.noted(entries) if follows_deletions else entries)
            if not source.errors:  # else a message may be missing only because it cannot be read
                standing.take_back_the_rest(db, path, writer.first_added)
        _note_unknown(db, f"{path.absolute()}#{part}", reader.AGENT, source.unknown)
        gained = list(writer.first_added)
        return Ingested(writer.added, gained, source.errors, dict(source.unknown), sorted(writer.sessions))


def _was_read_by(reader: "Reader", db: Database, path: Path, session: str | None) -> bool:
    """Whether the store has this file as the list of messages that `reader` makes of it."""
    if str(path) == "-" or not path.is_file():  # it cannot be read twice
        return False
    with transcripts.opened(path) as (_, source):
        entries = [entry for entry in outline(_with_content(reader.read(source))) if entry.kind != "injected"]
    if not entries or not (session := session or find_session(db, entries)):
        return False
    with db.read() as tx:
        return fingerprint(entries[0]) in lists.history(tx, session).counts


def _note_unknown(db: Database, file: str, agent: str, unknown: Counter[str]) -> None:
    """Keep for `status` which of a file's records the reader did not know."""
    key, counts = digest("unknown", file), Counter[str]()
    for type_, count in unknown.most_common(_MOST_UNKNOWN_TYPES):
        counts[f"{agent}: {shorten(db.redact(type_), 40) or 'untyped'}"] += count
    with db.read() as tx:
        changed = counts != files.unknown_records(tx, key)
    if changed:
        with db.write() as tx:
            files.note_unknown_records(tx, key, counts)


def take_back(db: Database, messages: Iterable[Any], session: str) -> None:
    """Void the latest stored copy of each of these messages of a list."""
    session = session_name(session)
    with db.write() as tx:
        latest = {message.mark: message.id for message in lists.history(tx, session).stored}
        marks = map(fingerprint, _with_content(message_list.read_objects(messages)))
        void_messages(tx, session, [latest[mark] for mark in marks if mark in latest])


def read_list(
    db: Database,
    messages: Iterable[Any],
    session: str | None,
    *,
    append: bool,
    metadata: Metadata | None = None,
) -> Ingested:
    session = None if session is None else session_name(session)
    entries = list(_with_content(message_list.read_objects(messages)))
    with ExitStack() as stack:
        # One transaction, so that calls made at once are aligned one after the other. A longer list
        # would keep other writers waiting, and is a history, which can safely be sent again.
        if len(entries) <= BATCH_ENTRIES:
            db = replace(db, within=stack.enter_context(db.write()))
        writer = Writer(db, message_list.AGENT, from_file=False, metadata=metadata)
        _store_list(db, writer, entries, entries, session, append=append, file=None)
    return Ingested(writer.added, list(writer.first_added), [], {})


def session_of(db: Database, messages: Iterable[Any]) -> str | None:
    """Return the session that `read_list` would choose for these messages."""
    return find_session(db, list(_with_content(message_list.read_objects(messages))))


def _store_list(
    db: Database,
    writer: Writer,
    entries: list[Entry],
    whole: Iterable[Entry],
    session: str | None,
    *,
    append: bool,
    file: str | None,
) -> None:
    """Store what is new in a list whose entries have no keys, and note the call for the next one.

    `entries` may be an outline. `whole` gives the same entries with their text. `file` names their file.
    """
    if not (session := session or find_session(db, entries)):
        return
    writer.sessions.add(session)
    has_ids = any(entry.message_id for entry in entries)
    with db.read() as tx:
        # Appending needs the history only to look up ids, and must not get slower as it grows.
        history = lists.history(tx, session) if has_ids or not append else lists.History([], [], None)
    with _is_reread(db, file if has_ids else None, session, entries) as reread:
        alignment = Alignment(history, entries, append=append, is_file=bool(file), reread=reread)
        changes: Counter[str] = Counter()
        writer.write(_counted(alignment.new_entries(whole, session), changes))
    if append:
        return
    added = changes["added"]
    overlapped = alignment.comparison.overlapped(added=added > 0)
    if changes or overlapped != history.overlapped:
        # A late copy of an old list must not become what the next list is compared with.
        marks = alignment.comparison.marks if changes else history.last_call
        with db.write() as tx:
            lists.note_call(tx, session, marks, count=len(history.stored) + added, overlapped=overlapped)


@contextmanager
def _is_reread(db: Database, file: str | None, session: str, entries: list[Entry]) -> Iterator[bool]:
    """Yield whether the file may be one that was read before, and afterwards note what it holds.

    A file at a new path may be a copy, so only one that has changed in its place is known not to be.
    """
    if file is None:
        yield False
        return
    key, content = digest("list", session, file), digest(*map(fingerprint, entries))
    with db.read() as tx:
        before = files.stamp_of(tx, key)
    yield before in (None, content)
    if before != content:
        with db.write() as tx:
            files.put(tx, key, files.Seen(content, None, None, 0))


def _counted(entries: Iterable[Entry], changes: Counter[str]) -> Iterator[Entry]:
    for entry in entries:
        if entry.kind != "injected":
            changes["grown" if entry.grew_from else "added"] += 1
        yield entry


def _read_again(reader: "Reader", path: Path, part: str, outlined: list[Entry]) -> Iterator[Entry]:
    """Give an outline its text back. What has changed in the file meanwhile waits for the next reading."""
    with transcripts.opened(path, part) as (_, source):
        for expected, entry in zip(outlined, _with_content(reader.read(source)), strict=False):
            if fingerprint(entry) != fingerprint(expected):
                return
            yield entry


def _with_content(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Leave out what is empty, and what did not decode, which the source has reported."""
    for entry in _unwrapped(entries):
        is_empty = not (
            entry.text.strip() or entry.attached or entry.void or entry.kind in ("call", "result")
        )
        if not is_empty and UNDECODABLE not in entry.text and UNDECODABLE not in entry.attached:
            yield entry


def _with_defaults(entries: Iterable[Entry], session: str | None, cwd: str | None) -> Iterator[Entry]:
    """Give a record of an agent's file that lacks its session or time those of the record before."""
    current, time = "unnamed", None
    for entry in entries:
        current, time = session or entry.session or current, entry.said_at or time
        same = (entry.session, entry.said_at) == (current, time) and (entry.cwd or not cwd)
        yield entry if same else entry._replace(session=current, said_at=time, cwd=entry.cwd or cwd)


def _unwrapped(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Take out of a prompt what factstore itself put there. Keep only the ids of the facts that it gave."""
    for entry in entries:
        if wrapper.TAG in entry.attached:
            entry = entry._replace(attached=wrapper.unwrap(entry.attached)[0])
        if wrapper.TAG in entry.text:
            text, ids = wrapper.unwrap(entry.text)
            note = f"Remembered facts: {' '.join(ids)}" if ids else ""
            yield entry._replace(
                kind="injected",
                text=note,
                key=entry.key and f"{entry.key}+",
                files=(),
                failed=False,
                attached="",
                void=False,
            )
            entry = entry._replace(text=text)
        yield entry
