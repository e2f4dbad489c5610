"""Tells what a list has done to the stored messages whose ids it repeats: edited, extended or edited back."""

from collections import defaultdict
from collections.abc import Sequence

from factstore.ingest.fingerprints import fingerprint, grew_from
from factstore.records import SPEECH
from factstore.storage.tables.lists import History, Stored
from factstore.text.normalise import digest, storable
from factstore.transcripts.entry import Entry


def id_tag(message_id: str) -> str:
    """Return the last part of the key of a message with this id."""
    return digest(storable(message_id))[:16]


def _tag_of(message: Stored) -> str:
    # Forgetting a session clears its ids, and leaves their tags in the keys.
    return id_tag(message.message_id) if message.message_id else message.key.rpartition(":")[2]


class Edits:
    """One list, compared by id with the messages of its session. `marks` are the list's fingerprints."""

    def __init__(self, history: History, marks: Sequence[str]) -> None:
        self._history, self._marks = history, set(marks)
        self._by_id: dict[tuple[str, str], list[Stored]] = defaultdict(list)
        changed = {old.message_id for old in history.stored if old.mark not in self._marks}
        for message in history.stored:
            if message.message_id in changed:
                self._by_id[_tag_of(message), message.kind].append(message)

    def _versions(self, entry: Entry) -> list[Stored]:
        if not (entry.message_id and self._by_id):
            return []
        return self._by_id.get((id_tag(entry.message_id), entry.kind), [])

    def _outdated_by(self, entry: Entry) -> list[Stored]:
        """Return the current messages with the entry's id whose text the list no longer has."""
        return [old for old in self._versions(entry) if not old.replaced and old.mark not in self._marks]

    def is_new_text(self, entry: Entry) -> bool:
        """False if only its time differs, or if it was forgotten: an edit may hold the forgotten words."""
        return not any(
            old.forgotten
            or old.mark in (fingerprint(entry._replace(said_at=time)) for time in (old.stamped_at, None))
            for old in self._outdated_by(entry)
        )

    def link(self, entry: Entry) -> Entry:
        """Return the entry with the stored message that it extends, or those that it replaces."""
        outdated = self._outdated_by(entry)
        for old in outdated:
            if grew_from(entry, old.mark, old.size):
                self._versions(entry).remove(old)  # only one entry can extend it
                return entry._replace(grew_from=old.key)
        if entry.kind not in SPEECH:  # the tool calls of one message may come one at a time
            return entry
        return entry._replace(replaces=tuple(old.id for old in outdated))

    def edited_back(self, entries: Sequence[Entry], *, append: bool, reread: bool) -> set[str]:
        """Return the marks of the entries that go back to an earlier text. A stale list has none.

        A list is stale if it has nothing new, and is a file that is read again or an older history.
        """
        returning = [entry for entry in entries if self._has_earlier_text(entry)]
        if returning and not append and self._has_nothing_new():
            if reread:
                return set()
            ids = {entry.message_id for entry in entries if entry.message_id}
            edited = [old for entry in returning for old in self._outdated_by(entry)]
            if self._is_older_history(ids, edited):
                return set()
        return set(map(fingerprint, returning))

    def _has_earlier_text(self, entry: Entry) -> bool:
        if entry.kind not in SPEECH or not (outdated := self._outdated_by(entry)):
            return False
        versions, mark = self._versions(entry), fingerprint(entry)
        if any(old.forgotten or (old.mark == mark and not old.replaced) for old in versions):
            return False
        if entry.said_at and any(entry.said_at < old.stamped_at for old in outdated):
            return False
        # A user can shorten a message again. A shorter reply is a late copy from its stream.
        was_extended = entry.kind == "prompt" and any(mark in old.shorter_marks for old in versions)
        return was_extended or any(old.mark == mark for old in versions)

    def _has_nothing_new(self) -> bool:
        return self._marks <= {
            mark for old in self._history.stored for mark in (old.mark, *old.shorter_marks)
        }

    def _is_older_history(self, ids: set[str], edited: list[Stored]) -> bool:
        """Whether the list lacks a message that was stored after one of its own was edited."""
        history = self._history
        if history.overlapped is False and not any(old.mark in history.last_call for old in edited):
            return False  # a caller that sends one turn at a time leaves later messages out anyway
        first_edit = min(old.id for old in edited)
        later = (old for old in history.stored if old.id > first_edit and not old.replaced)
        return any(old.mark not in self._marks and old.message_id not in ids for old in later)
