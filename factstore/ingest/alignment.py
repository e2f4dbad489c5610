"""Keys for messages that have none, from how a list overlaps with what is stored.

Such a key is `fingerprint:session:n`, for the nth message like it in that session.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise, takewhile

from factstore.ids import new_id
from factstore.storage import messages
from factstore.storage.database import Database
from factstore.text.normalise import digest, storable
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Entry

_WIDTH = 20  # of a fingerprint


def fingerprint(entry: Entry) -> str:
    """A pointer counts as the result that it stands for."""
    return (
        pointed_at(entry.text)
        or digest(entry.kind, entry.message_id, entry.said_at, storable(entry.text).strip())[:_WIDTH]
    )


def _keys(db: Database, session: str) -> list[str]:
    with db.read() as tx:
        return messages.keys(tx, session)


def _last_size(db: Database, keys: list[str]) -> int:
    with db.read() as tx:
        return sum(known.size for known in messages.known(tx, keys[-1:]).values())


def _begins_with(entry: Entry, mark: str, size: int) -> bool:
    return fingerprint(entry._replace(text=entry.text[:size])) == mark


def find_session(db: Database, opening: list[Entry]) -> str | None:
    """For a list that came without a session: the unnamed one that it continues, else a new one.

    `None` while there is only system text to go by.
    """
    first = [entry for entry in opening if entry.kind != "injected"][:2]
    if not (marks := [fingerprint(entry) for entry in first]):
        return None
    with db.read() as tx:
        candidates = [
            session for session in messages.sessions_with_key(tx, marks[0]) if session.startswith("chat-")
        ]
    for session in candidates:
        keys = _keys(db, session)
        stored = [key[:_WIDTH] for key in keys]
        overlaps = stored[:1] == marks or stored[-1] == marks[0] or marks in map(list, pairwise(stored))
        if overlaps or (
            stored[:-1] == marks[:1] and _begins_with(first[-1], stored[-1], _last_size(db, keys))
        ):
            return session
    return "chat-" + digest(*marks)[:10]


def keyed(db: Database, session: str, entries: Iterable[Entry], *, append: bool) -> Iterator[Entry]:
    """The entries that the session lacks, with their keys. With `append` that is all of them."""
    keys = [] if append else _keys(db, session)
    stored, tag = [key[:_WIDTH] for key in keys], digest(session)[:10]
    seen = Counter(stored)
    for entry, continues in _beyond(stored, iter(entries), _last_size(db, keys)):
        if pointed_at(entry.text):
            continue
        mark = fingerprint(entry)
        if entry.message_id or entry.kind == "injected":
            nth = "0"
        elif append:
            nth = new_id()
        else:
            nth = str(seen[mark])  # so that two writers of the same list arrive at the same keys
            seen[mark] += 1
        yield entry._replace(
            key=f"{mark}:{tag}:{nth}", session=session, grew_from=keys[-1] if continues else None
        )


def _beyond(stored: list[str], entries: Iterator[Entry], last_size: int) -> Iterator[tuple[Entry, bool]]:
    """Each entry that is not stored, and whether it is the last stored one grown longer.

    A history that was only added to is streamed; one that was trimmed or edited is aligned.
    """
    shared = 0
    for entry in entries:
        if entry.kind == "injected" or shared == len(stored):
            yield entry, False
        elif fingerprint(entry) == stored[shared]:
            shared += 1
        elif shared == len(stored) - 1 and _begins_with(entry, stored[-1], last_size):
            shared += 1
            yield entry, True
        else:
            rest = _unmatched(stored[shared:], [entry, *entries], anchored=shared > 1)
            yield from ((new, False) for new in rest)


def _unmatched(stored: list[str], entries: list[Entry], *, anchored: bool) -> Iterator[Entry]:
    """Within the overlap only what was never stored is new, such as a summary. After it, all is."""
    spoken = [n for n, entry in enumerate(entries) if entry.kind != "injected"]
    marks = [fingerprint(entries[n]) for n in spoken]
    known = set(stored)
    end = _overlap(stored, marks, anchored)
    # After a backfill the stored order is not the list's, and a message is known by a time of its own.
    not_its_own = (None, entries[spoken[end - 1]].said_at) if end else ()
    old = {
        at
        for n, at in enumerate(spoken)
        if marks[n] in known and (n < end or (end and entries[at].said_at not in not_its_own))
    }
    return (entry for n, entry in enumerate(entries) if n not in old)


def _overlap(stored: list[str], marks: list[str], anchored: bool) -> int:
    """Where in `marks` the overlap ends. One message alike, such as a second "yes", is none, unless the lists began alike."""
    known = set(stored)

    def run(end: int) -> int:
        pairs = zip(reversed(stored), (marks[n] for n in reversed(range(end))), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    ends = [n + 1 for n, mark in enumerate(marks) if mark == stored[-1] and (n == 0 or marks[n - 1] in known)]
    if ends:
        return max(ends, key=run)
    blocks = SequenceMatcher(None, stored, marks, autojunk=False).get_matching_blocks()
    return max((start + size for _, start, size in blocks if size > 1 or (size and anchored)), default=0)
