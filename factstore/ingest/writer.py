"""Stores entries in batches, each batch together with the work that it leaves pending."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from typing import Any

from factstore.clock import local_offset
from factstore.ingest.replacing import reopen_last_sentence, replace_messages, void_messages
from factstore.records import SPEECH, Kind
from factstore.storage.database import Database, Tx
from factstore.storage.tables import messages, sessions, work
from factstore.text import typed
from factstore.text.metadata import Metadata
from factstore.text.normalise import LONGEST_NAME, storable
from factstore.transcripts import message_list
from factstore.transcripts.entry import Entry

# A batch bounds both memory and how long other writers wait.
BATCH_ENTRIES = 2000
_BATCH_CHARACTERS = 4_000_000
_LONGEST_COMMAND = 1000  # characters
_UNTYPED = "~untyped"  # ends the key of the untyped part of a message

Row = dict[str, Any]


class Writer:
    """Stores the entries of one file or list, and counts the new ones."""

    def __init__(
        self,
        db: Database,
        agent: str,
        *,
        from_file: bool,
        since: datetime | None = None,
        metadata: Metadata | None = None,
    ) -> None:
        self.added = 0
        self.first_added: dict[str, int] = {}  # the id of the first new message, by session
        self.sessions: set[str] = set()  # all that were met, with new messages or without
        self._db, self._agent, self._from_file = db, agent, from_file
        self._since, self._metadata = since, metadata or {}
        self._redact_name = cache(db.redact)  # names and paths repeat

    def write(self, entries: Iterable[Entry]) -> None:
        if since := self._since:
            entries = (entry for entry in entries if not (entry.said_at and entry.said_at < since))
        for batch in _batches(entries):
            self.sessions.update(map(_session_of, batch.values()))
            with self._db.read() as tx:
                known = messages.known(tx, batch.keys())
            rows = [
                row
                for key, entry in batch.items()
                if (known[key].can_grow_to(len(entry.text)) if key in known else entry.text or not entry.void)
                for row in self._rows(entry)
            ]
            voided: dict[str, set[int]] = {}
            for key, old in known.items():
                # A fork cannot take back what its parent still holds.
                if batch[key].void and old.kind in SPEECH and old.session == _session_of(batch[key]):
                    voided.setdefault(old.session, set()).add(old.id)
            if rows or voided:
                with self._db.write() as tx:
                    for session, ids in voided.items():
                        void_messages(tx, session, ids)
                    self._store(tx, rows, batch)

    def _store(self, tx: Tx, rows: list[Row], batch: dict[str, Entry]) -> None:
        for key, entry in batch.items():
            if entry.grew_from:
                messages.rekey(tx, entry.grew_from, key)
            if entry.replaces:
                replace_messages(tx, entry.session or "", entry.replaces)
        known = messages.known(tx, [row["key"] for row in rows])  # again, now that no one else can write
        for row in rows:
            if (old := known.get(row["key"])) and old.can_grow_to(row["size"]):
                reopen_last_sentence(tx, old.session, old.id, row["text"])
                messages.rewrite(tx, old.id, text=row["text"], size=row["size"])
                work.enqueue(tx, old.session, old.id, old.id, after=old.id, spoken=_spoken_size(row))
        unseen = _without_echoes(tx, [row for row in rows if row["key"] not in known], batch)
        for session, group in groupby(unseen, lambda row: row["session"]):
            new = list(group)
            cwd = next((storable(cwd) for row in new if (cwd := _entry_of(row, batch).cwd)), None)
            times = [row["said_at"] for row in new]
            sessions.extend(tx, session, times, agent=self._agent, cwd=cwd, from_file=self._from_file)
            before, ids = messages.add(tx, new)
            work.enqueue(tx, session, ids[0], ids[-1], after=before, spoken=sum(map(_spoken_size, new)))
            self.added += len(new)
            self.first_added.setdefault(session, ids[0])

    def _rows(self, entry: Entry) -> Iterator[Row]:
        """Yield the entry's row, after one for any text in it that its speaker did not type.

        Keys and fingerprints are made before this, so that telling more text apart makes no message seem new.
        """
        text, untyped = self._db.redact(entry.text), ""
        if entry.kind in ("prompt", "answer") and not entry.void:
            text, untyped = typed.split(text)
        if entry.attached.strip():
            untyped = f"{self._db.redact(entry.attached)}\n{untyped}".strip()
        if untyped:
            yield self._row(entry._replace(key=f"{entry.key}{_UNTYPED}"), "injected", untyped)
        yield self._row(entry, "injected" if entry.void else entry.kind, text)

    def _row(self, entry: Entry, kind: Kind, text: str) -> Row:
        name = entry.name and self._redact_name(entry.name)
        said_at, stamped_at, offset = self._when(entry.said_at)
        day = messages.indexed_date(said_at, stamped_at, offset)
        return {
            "scope": self._db.scope,
            "terms": messages.index_terms(self._db.scope, text, kind, name, day),
            "session": _session_of(entry),
            "key": entry.key,
            "message_id": entry.message_id and storable(entry.message_id),
            "kind": kind,
            "subagent": entry.subagent,
            "name": name,
            "said_at": said_at,
            "stamped_at": stamped_at,
            "utc_offset": offset,
            "branch": entry.branch and self._redact_name(entry.branch),
            "failed": entry.failed,
            "command": entry.command and self._db.redact(entry.command)[:_LONGEST_COMMAND],
            "files": [self._redact_name(file) for file in entry.files] or None,
            "size": len(entry.text),
            "erased": False,
            "sealed": False,
            "dropped": False,
            "text": text,
            "metadata": self._metadata,
        }

    def _when(self, stamp: datetime | None) -> tuple[datetime, datetime | None, int]:
        """Return when a message counts as said, its stamp if that lies ahead, and its speaker's offset."""
        now = self._db.clock()
        said_at = min(stamp.astimezone(UTC), now) if stamp else now
        offset = stamp.utcoffset() if stamp else None
        # Agents write UTC wherever their user sits. A list is taken at its word, since it may be anybody's.
        if not offset and (said_at != stamp or self._agent != message_list.AGENT):
            offset = local_offset(said_at)
        ahead = stamp.astimezone(UTC) if stamp and stamp > now else None
        return said_at, ahead, int(offset.total_seconds() / 60) if offset else 0


def _session_of(entry: Entry) -> str:
    return storable(entry.session or "")[:LONGEST_NAME]


def _entry_of(row: Row, batch: dict[str, Entry]) -> Entry:
    return batch[row["key"].removesuffix(_UNTYPED)]


def _without_echoes(tx: Tx, rows: list[Row], batch: dict[str, Entry]) -> list[Row]:
    """Leave out the rows that only repeat, under a new key, a message that their session has."""
    if not any(entry.echo for entry in batch.values()):
        return rows
    kept, said = [], set()
    for row in rows:
        words = row["session"], row["kind"], row["text"]
        if not (_entry_of(row, batch).echo and (words in said or messages.has_text(tx, *words))):
            kept.append(row)
            said.add(words)
    return kept


def _spoken_size(row: Row) -> int:
    return len(row["text"]) if row["kind"] in SPEECH and not row["subagent"] else 0


def _batches(entries: Iterable[Entry]) -> Iterator[dict[str, Entry]]:
    """Yield the entries in batches, by key. Of two entries with one key, the longer is the later state of that message."""
    batch: dict[str, Entry] = {}
    size = 0
    for entry in entries:
        key = entry.key or ""
        if key not in batch:
            batch[key] = entry
        elif entry.void and not entry.text:
            batch[key] = batch[key]._replace(void=True)
        elif len(batch[key].text) < len(entry.text):
            batch[key] = batch[key]._replace(text=entry.text)
        size += len(entry.text) + len(entry.attached)
        if len(batch) >= BATCH_ENTRIES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
