"""Keys for messages that have none, from how a list overlaps with what is stored.

Such a key is `fingerprint:session:n`, for the nth message like it in that session.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import chain, takewhile

from factstore.records import new_id
from factstore.storage import messages
from factstore.storage.database import Database
from factstore.text.normalise import digest, storable
from factstore.transcripts.entry import Entry

_WIDTH = 20  # of a fingerprint


def _fingerprint(entry: Entry) -> str:
    return digest(entry.kind, entry.message_id, entry.said_at, storable(entry.text).strip())[:_WIDTH]


def _stored(db: Database, session: str) -> list[str]:
    with db.read() as tx:
        return [key[:_WIDTH] for key in messages.keys(tx, session)]


def find_session(db: Database, opening: list[Entry]) -> str:
    """For a list that came without a session: the unnamed one that it continues, else a new one."""
    marks = [_fingerprint(entry) for entry in opening if entry.kind != "injected"][:2]
    with db.read() as tx:
        candidates = messages.sessions_with_key(tx, marks[0]) if marks else []
    for session in candidates:
        stored = _stored(db, session) if session.startswith("chat-") else []
        if any(stored[n : n + 2] == marks or stored[n:] == marks[:1] for n in range(len(stored))):
            return session
        if stored[:1] == marks:
            return session
    return "chat-" + digest(*marks)[:10]


def keyed(db: Database, session: str, entries: Iterable[Entry], *, append: bool) -> Iterator[Entry]:
    """The entries that the session lacks, with their keys. With `append` that is all of them."""
    stored = [] if append else _stored(db, session)
    seen, tag = Counter(stored), digest(session)[:10]
    for entry in _beyond(stored, iter(entries)):
        mark = _fingerprint(entry)
        if entry.message_id or entry.kind == "injected":
            nth = "0"
        elif append:
            nth = new_id()
        else:
            nth = str(seen[mark])  # so that two writers of the same list arrive at the same keys
            seen[mark] += 1
        yield entry._replace(key=f"{mark}:{tag}:{nth}", session=session)


def _beyond(stored: list[str], entries: Iterator[Entry]) -> Iterator[Entry]:
    """A history that was only added to is streamed; one that was trimmed or edited is aligned."""
    shared = 0
    for entry in entries:
        if entry.kind == "injected" or shared == len(stored):
            yield entry
        elif _fingerprint(entry) == stored[shared]:
            shared += 1
        else:
            yield from _unmatched(stored[shared:], list(chain([entry], entries)))


def _unmatched(stored: list[str], entries: list[Entry]) -> Iterator[Entry]:
    """Within the overlap only what was never stored is new, such as a summary. After it, all is."""
    spoken = [n for n, entry in enumerate(entries) if entry.kind != "injected"]
    marks = [_fingerprint(entries[n]) for n in spoken]
    known = set(stored)
    old = {spoken[n] for n in range(_overlap(stored, marks)) if marks[n] in known}
    return (entry for n, entry in enumerate(entries) if n not in old)


def _overlap(stored: list[str], marks: list[str]) -> int:
    """Where in `marks` the overlap ends. One message alike, such as a second "yes", is no overlap."""
    known = set(stored)

    def run(end: int) -> int:
        pairs = zip(reversed(stored), (marks[n] for n in reversed(range(end))), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    ends = [n + 1 for n, mark in enumerate(marks) if mark == stored[-1] and (n == 0 or marks[n - 1] in known)]
    if ends:
        return max(ends, key=run)
    blocks = SequenceMatcher(None, stored, marks, autojunk=False).get_matching_blocks()
    return max((start + size for _, start, size in blocks if size > 1), default=0)
