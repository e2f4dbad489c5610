"""Follows a conversation in which the user can go back, and so take back all that was said since."""

from collections.abc import Iterable, Iterator

from factstore.records import SPEECH
from factstore.transcripts.entry import Entry


class Branch:
    """The speech that still stands. Each way of going back returns the entries that void the rest."""

    def __init__(self) -> None:
        self._said: list[Entry] = []
        self._keys: set[str | None] = set()
        self._before: dict[str, int] = {}  # how much had been said, by a record's id
        self._after: dict[str, int] = {}

    def add(self, entries: Iterable[Entry], id: str = "") -> Iterator[Entry]:
        """Pass on the entries of one record."""
        self._before.setdefault(id, len(self._said))
        for entry in entries:
            if entry.kind in SPEECH and entry.text.strip() and entry.key not in self._keys:
                self._keys.add(entry.key)
                self._said.append(Entry(entry.kind, "", entry.key, entry.session, void=True))
            yield entry
        self._after.setdefault(id, len(self._said))

    def has(self, id: str) -> bool:
        return bool(id) and id in self._after

    def back_to_before(self, id: str) -> list[Entry]:
        return self._cut(self._before[id]) if self.has(id) else []

    def back_to_after(self, id: str) -> list[Entry]:
        """Take back the turns that began after that record. The rest of its own turn stands."""
        later = range(self._after[id], len(self._said)) if self.has(id) else ()
        return self._cut(next((at for at in later if self._said[at].kind == "prompt"), len(self._said)))

    def back_by(self, turns: int) -> list[Entry]:
        at = len(self._said)
        while at and turns > 0:
            at -= 1
            turns -= self._said[at].kind == "prompt"
        return self._cut(at)

    def _cut(self, length: int) -> list[Entry]:
        taken_back = self._said[length:]
        del self._said[length:]
        return taken_back
