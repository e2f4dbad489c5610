"""Reads the files and folders that a user names. Unchanged files are skipped, and a bad one stops no other."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from factstore.errors import TranscriptError, UnfinishedTranscript, UnknownFormat
from factstore.ingest.reading import read_file, read_list
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.storage.tables import files
from factstore.storage.tables.files import Seen
from factstore.text.metadata import Metadata, as_metadata, redacted
from factstore.text.normalise import counted, digest
from factstore.text.times import BEGINNING
from factstore.transcripts import databases, discovery
from factstore.transcripts.discovery import Found

_STILL_WRITING = 600  # seconds after its last change in which a file that breaks off is no error
_MOST_ERRORS = 10  # from one file


def ingest(
    db: Database,
    source: os.PathLike[str] | Iterable[Any],
    session: str | None,
    *,
    append: bool,
    metadata: object = None,
) -> Ingested:
    """Store a file, a folder or a list of messages, as `FactStore.ingest` describes."""
    if isinstance(source, str | bytes):  # a client may have sent it, so it must not open a file
        raise TranscriptError("`ingest` takes no string. Pass Path(...) for a file, or a list of messages.")
    given = redacted(as_metadata(metadata), db.redact)
    if not isinstance(source, os.PathLike):
        return read_list(db, source, session, append=append, metadata=given)
    path = Path(source).expanduser()
    if session or append:
        if path.is_dir():
            raise TranscriptError(f"{path} is a folder. With `session` or `append`, name one file.")
        return read_file(db, path, session, append=append, metadata=given)
    intake = Intake(db, metadata=given)
    intake.read_paths([path])
    return intake.result()


@dataclass(slots=True)
class Intake:
    """Reads many transcripts, and adds up the results."""

    db: Database
    since: datetime | None = None
    cancel: threading.Event | None = None
    metadata: Metadata | None = None  # of the new messages
    messages: int = 0
    sessions: dict[str, None] = field(default_factory=dict)
    in_files: set[str] = field(default_factory=set)  # the sessions of every file, changed or not
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unknown: Counter[str] = field(default_factory=Counter)  # records, by their type

    def result(self) -> Ingested:
        return Ingested(self.messages, list(self.sessions), self.errors, dict(self.unknown))

    def read_paths(self, paths: Iterable[Path]) -> None:
        """Read files and folders. Raise TranscriptError only if none of them can be read."""
        with self.db.read() as tx:
            seen = files.listed(tx)
        unreadable, any_read = [], False
        for path in paths:
            try:
                self._read_path(path, seen)
                any_read = True
            except TranscriptError as error:
                unreadable.append(str(error))
            except OSError as error:
                unreadable.append(f"Cannot read {path}: {error.strerror}. Check the path.")
        if unreadable and not any_read:
            raise TranscriptError("\n".join(unreadable))
        self.errors += unreadable

    def read_all(self, transcripts: Iterable[Found], seen: dict[str, Seen]) -> None:
        """Read the oldest first, so that shared messages go to a parent and not to its fork."""
        unknown_files = 0
        for found in sorted(transcripts, key=lambda found: (found.modified, found.name)):
            try:
                self._read_if_changed(found, seen.get(digest(found.name)))
            except UnknownFormat:
                unknown_files += 1
            except UnfinishedTranscript as error:
                is_empty = found.stamp.startswith("0:")
                if self.db.clock().timestamp() - found.modified > _STILL_WRITING and not is_empty:
                    self.errors.append(str(error))
            except TranscriptError as error:
                self.errors.append(str(error))
        if unknown_files:
            self.notes.append(f"Passed over {counted(unknown_files, 'file')} in no known format.")

    def _read_path(self, path: Path, seen: dict[str, Seen]) -> None:
        skipped: list[OSError] = []
        if path.is_dir():
            os.scandir(path).close()  # raises if the folder itself cannot be read
            self.read_all(discovery.files_in(path.absolute(), skipped), seen)
        elif path.is_file() and str(path) != "-" and path.suffix not in databases.SUFFIXES:
            for found in discovery.stat(str(path.absolute()), skipped):
                self._read_if_changed(found, seen.get(digest(found.name)))
        else:  # a pipe, or a database whose WAL hides its changes: always read
            self._add(read_file(self.db, path, since=self.since, metadata=self.metadata))
        self.errors += map(cannot_read, skipped)

    def _read_if_changed(self, found: Found, seen: Seen | None) -> None:
        read_from = self.since.isoformat() if self.since and self.since != BEGINNING else ""
        reported = seen.bad_lines if seen else 0  # or cron would mail them whenever the file grows
        if seen and seen.stamp != found.stamp:
            seen = None
        if seen and seen.sessions and seen.read_from is not None and seen.read_from <= read_from:
            self.in_files.update(json.loads(seen.sessions))
            return
        if (self.since and found.modified < self.since.timestamp()) or (self.cancel and self.cancel.is_set()):
            return
        read = read_file(
            self.db,
            Path(found.path),
            part=found.part,
            since=self.since,
            cwd=seen and seen.cwd,
            metadata=self.metadata,
        )
        self._add(replace(read, errors=read.errors[reported:]))
        seen_now = Seen(found.stamp, seen and seen.cwd, read_from, len(read.errors), seen and seen.worked_in)
        with self.db.write() as tx:
            files.put(tx, digest(found.name), seen_now._replace(sessions=json.dumps(read.in_file)))

    def _add(self, ingested: Ingested) -> None:
        self.messages += ingested.messages
        self.sessions |= dict.fromkeys(ingested.sessions)
        self.in_files.update(ingested.in_file)
        self.unknown.update(ingested.unknown_records)
        self.errors += ingested.errors[:_MOST_ERRORS]
        if more := ingested.errors[_MOST_ERRORS:]:
            self.errors.append(f"That file has {counted(len(more), 'more line')} that cannot be read.")


def cannot_read(error: OSError) -> str:
    remedy = " Check its permissions." if isinstance(error, PermissionError) else ""
    return f"Cannot read {error.filename}: {error.strerror}.{remedy}"
