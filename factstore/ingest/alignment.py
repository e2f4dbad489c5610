"""Decides which messages of a list are new to its session, and gives them their keys.

A message with an id is new if its text has changed: see edits.py. One with a time is new if it is not stored.
One with neither is new unless the caller is sending it again: see comparison.py.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from factstore.ingest.comparison import Comparison
from factstore.ingest.edits import Edits, id_tag
from factstore.ingest.fingerprints import fingerprint
from factstore.storage.tables.lists import History
from factstore.text.ids import new_id
from factstore.text.normalise import digest
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Entry


class Alignment:
    """Picks the new messages of one list.

    Args:
        history: What the session holds.
        entries: The list, or its outline.
        append: All of it is new, so only a known id can hold a message back.
        is_file: The list is a file, and so may be an old one.
        reread: It is a file that is not known to have changed since it was last read.
    """

    def __init__(
        self, history: History, entries: Sequence[Entry], *, append: bool, is_file: bool, reread: bool
    ) -> None:
        self._history, self._append = history, append
        given = [entry for entry in entries if entry.kind != "injected"]
        marks = [fingerprint(entry) for entry in given]
        self._edited_back = Edits(history, marks).edited_back(given, append=append, reread=reread)
        marks = [mark if mark in self._edited_back else history.current_mark(mark) for mark in marks]
        self.comparison = Comparison(history, given, marks, is_file=is_file)
        self._edits = Edits(history, marks)
        self._forgotten = {message.mark for message in history.stored if message.forgotten}

    def new_entries(self, entries: Iterable[Entry], session: str) -> Iterator[Entry]:
        """Yield the entries to store, with their keys. `entries` is the list with all its text."""
        session_tag, stored = digest(session)[:10], self._history.stored
        grown_at = None if self._append else self.comparison.grown_at()
        copies = self._history.counts.copy()  # of each mark, stored or yielded
        for mark in self._edited_back:
            del copies[mark]
        in_list: Counter[str] = Counter()
        numbered = enumerate(self.comparison.marks)
        for entry in entries:
            if entry.kind == "injected":
                yield entry._replace(key=f"{fingerprint(entry)}:{session_tag}:0", session=session)
                continue
            at, mark = next(numbered)
            in_list[mark] += 1
            if not self._is_new(entry, at, in_list[mark], copies[mark]) or pointed_at(entry.text):
                continue
            # A text that comes back needs another key than the replaced message with that text has.
            tag = f"{session_tag}.{len(stored)}" if mark in self._edited_back else session_tag
            entry = entry._replace(key=f"{mark}:{tag}:{self._key_end(entry, copies[mark])}", session=session)
            copies[mark] += 1
            yield entry._replace(grew_from=stored[-1].key) if at == grown_at else self._edits.link(entry)

    def _is_new(self, entry: Entry, at: int, in_list: int, copies: int) -> bool:
        """`at` is the entry's position. The list has had it `in_list` times so far, and the session `copies` times."""
        mark, stored = self.comparison.marks[at], self._history.counts
        if entry.message_id:
            return not copies and self._edits.is_new_text(entry)
        if self._append:
            return True
        if entry.said_at:
            return in_list > stored[mark]
        return mark not in self._forgotten and (at >= self.comparison.resent or mark not in stored)

    def _key_end(self, entry: Entry, copies: int) -> str:
        if entry.message_id:
            return id_tag(entry.message_id)
        return new_id() if self._append else str(copies)  # two writers of one list arrive at the same keys
