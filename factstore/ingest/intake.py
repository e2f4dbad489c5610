"""Reading many transcripts: only those that changed, and each whatever becomes of the others."""

import os
import re
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from factstore.environment import Variables
from factstore.errors import TranscriptError, UnfinishedTranscript, UnknownFormat
from factstore.ingest.reading import read_file, read_list
from factstore.project.root import Project
from factstore.records import Ingested
from factstore.storage.database import Database
from factstore.storage.tables import bookmarks, files, work
from factstore.storage.tables.files import Seen
from factstore.text.normalise import counted, digest, storable
from factstore.text.times import BEGINNING
from factstore.transcripts import discovery
from factstore.transcripts.discovery import Found

_STILL_WRITING = 600  # seconds after its last change in which a file that breaks off is no error
_MOST_ERRORS = 10  # from one file


@dataclass(slots=True)
class Intake:
    db: Database
    since: datetime | None = None
    cancel: threading.Event | None = None
    messages: int = 0
    sessions: dict[str, None] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unknown: Counter[str] = field(default_factory=Counter)

    def result(self) -> Ingested:
        return Ingested(self.messages, list(self.sessions), self.errors, dict(self.unknown))

    def read_paths(self, paths: Iterable[Path]) -> None:
        """Files and folders that were named. Raises only if not one of them can be read."""
        unreadable, any_read = [], False
        seen = self._seen()
        for path in paths:
            try:
                skipped: list[OSError] = []
                if path.is_dir():
                    os.scandir(path).close()  # raises if the folder itself cannot be read
                    self._read_all(discovery.files_in(path.absolute(), skipped), seen)
                elif path.is_file() and str(path) != "-" and path.suffix != ".db":  # a WAL hides changes
                    for found in discovery.stat(str(path.absolute()), skipped):
                        self._read(found, seen.get(digest(found.name)))
                else:
                    self.add(read_file(self.db, path, since=self.since))
                self.errors += map(_cannot_read, skipped)
                any_read = True
            except TranscriptError as error:
                unreadable.append(str(error))
            except OSError as error:
                unreadable.append(f"Cannot read {path}: {error.strerror}. Check the path.")
        if unreadable and not any_read:
            raise TranscriptError("\n".join(unreadable))
        self.errors += unreadable

    def read_project(self, project: Project, variables: Variables) -> None:
        """The project's sessions, from the agents' usual folders, and within the limit that the store keeps."""
        self._keep_to_limit()
        before = self._seen()
        seen = dict(before)
        owned = list(self.find(project, variables, seen))
        if changed := seen.items() - before.items():
            with self.db.write() as tx:
                for key, file in changed:
                    files.put(tx, key, file)
        self._read_all(owned, seen)
        if not owned and not self.errors:
            self.notes.append(
                f"No agent has a transcript of {project.root}. Name a file, or another --project."
            )

    def _keep_to_limit(self) -> None:
        """The store remembers the earliest `since` that it was given, for the runs that give none."""
        with self.db.read() as tx:
            limit = bookmarks.get(tx).since
        if self.since and (limit is None or self.since < limit):
            with self.db.write() as tx:
                bookmarks.change(tx, since=self.since)
                if limit is None:  # an earlier run may have read older sessions in, and found no model
                    work.park_older(tx, self.since)
                else:
                    work.unpark_newer(tx, self.since)
        self.since = self.since or limit
        if self.since and self.since != BEGINNING:
            self.notes.append(
                f"Sessions from before {self.since:%Y-%m-%d} are left out. "
                "To read them, give an earlier --since, or --since all."
            )

    def find(self, project: Project, variables: Variables, seen: dict[str, Seen]) -> Iterator[Found]:
        """Notes in `seen` where each new or changed transcript was recorded."""
        roots = project.worktrees()
        unreadable: list[OSError] = []
        for found in discovery.candidates(roots, variables, unreadable):
            key = digest(found.name)
            if key not in seen or seen[key].stamp != found.stamp or seen[key].cwd is None:
                cwd = self._folder_of(found, roots)
                if cwd is None:
                    continue
                seen[key] = Seen(found.stamp, storable(cwd), None, seen[key].bad_lines if key in seen else 0)
            if project.owns(seen[key].cwd or ""):
                yield found
        for error in unreadable:
            elsewhere = _is_of_another_project(Path(error.filename), roots)
            (self.notes if elsewhere else self.errors).append(_cannot_read(error))

    def _folder_of(self, found: Found, roots: list[Path]) -> str | None:
        """Empty if the transcript names none, and None if it is to be tried again."""
        try:
            return discovery.folder_of(found, roots) or ""
        except UnfinishedTranscript:
            return ""
        except TranscriptError as error:
            # Nothing in it says whose it is, so go by the name of its folder.
            folder = _slug(Path(found.path).parent.name)
            ours = any(folder == _slug(str(root)) for root in roots)
            if isinstance(error.__cause__, OSError):
                ours = not _is_of_another_project(Path(found.path), roots)
            (self.errors if ours else self.notes).append(str(error))
            return "" if isinstance(error, UnknownFormat) else None

    def _seen(self) -> dict[str, Seen]:
        with self.db.read() as tx:
            return files.listed(tx)

    def _read_all(self, transcripts: Iterable[Found], seen: dict[str, Seen]) -> None:
        """Oldest first, so that shared messages go to a parent and not to its fork."""
        others = 0
        for found in sorted(transcripts, key=lambda found: (found.modified, found.name)):
            try:
                self._read(found, seen.get(digest(found.name)))
            except UnknownFormat:
                others += 1
            except UnfinishedTranscript as error:
                if time.time() - found.modified > _STILL_WRITING and not found.stamp.startswith("0:"):
                    self.errors.append(str(error))
            except TranscriptError as error:
                self.errors.append(str(error))
        if others:
            self.notes.append(f"Passed over {counted(others, 'file')} in no known format.")

    def _read(self, found: Found, seen: Seen | None) -> None:
        read_from = self.since.isoformat() if self.since and self.since != BEGINNING else ""
        reported = seen.bad_lines if seen else 0  # or cron would mail them whenever the file grows
        if seen and seen.stamp != found.stamp:
            seen = None
        if seen and seen.read_from is not None and seen.read_from <= read_from:
            return
        if (self.since and found.modified < self.since.timestamp()) or (self.cancel and self.cancel.is_set()):
            return
        read = read_file(self.db, Path(found.path), part=found.part, since=self.since)
        self.add(replace(read, errors=read.errors[reported:]))
        with self.db.write() as tx:
            files.put(
                tx, digest(found.name), Seen(found.stamp, seen and seen.cwd, read_from, len(read.errors))
            )

    def add(self, ingested: Ingested) -> None:
        self.messages += ingested.messages
        self.sessions |= dict.fromkeys(ingested.sessions)
        self.unknown.update(ingested.unknown_records)
        self.errors += ingested.errors[:_MOST_ERRORS]
        if more := ingested.errors[_MOST_ERRORS:]:
            self.errors.append(f"That file has {counted(len(more), 'more line')} that cannot be read.")


def _cannot_read(error: OSError) -> str:
    remedy = " Check its permissions." if isinstance(error, PermissionError) else ""
    return f"Cannot read {error.filename}: {error.strerror}.{remedy}"


def _is_of_another_project(path: Path, roots: list[Path]) -> bool:
    """Claude Code and pi name a folder after the path where its sessions ran, such as -home-ann-shop."""
    named = [_slug(folder.name) for folder in (path, path.parent) if folder.name.startswith("-")]
    return bool(named) and not any(name.startswith(_slug(str(root))) for name in named for root in roots)


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", text).strip("-")


def ingest(
    db: Database, source: os.PathLike[str] | Iterable[Any], session: str | None, *, append: bool
) -> Ingested:
    if isinstance(source, str | bytes):  # a client may have sent it, so it must not open a file
        raise TranscriptError("`ingest` takes no string. Pass Path(...) for a file, or a list of messages.")
    if not isinstance(source, os.PathLike):
        return read_list(db, source, session, append=append)
    if session or append:
        return read_file(db, Path(source).expanduser(), session, append=append)
    intake = Intake(db)
    intake.read_paths([Path(source).expanduser()])
    return intake.result()
