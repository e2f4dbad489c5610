"""The session of a list that came without one."""

from collections.abc import Sequence

from factstore.ingest.alignment import Alignment
from factstore.ingest.fingerprints import fingerprint, grew_from
from factstore.storage.database import Database, Tx
from factstore.storage.tables import lists
from factstore.text.normalise import digest
from factstore.transcripts.entry import Entry


def find_session(db: Database, entries: Sequence[Entry]) -> str | None:
    """The unnamed session that the list continues, or else a new one. None if it has only system text."""
    given = [entry for entry in entries if entry.kind != "injected"]
    if not (marks := [fingerprint(entry) for entry in given]):
        return None
    with db.read() as tx:
        aligned = {name: Alignment(lists.history(tx, name), given) for name in _candidates(tx, given, marks)}
    fits = {
        name: (len(alignment.overlap.given), alignment.overlap.reaches_end)
        for name, alignment in aligned.items()
        if _continues(alignment)
    }
    return max(sorted(fits), key=fits.__getitem__) if fits else lists.UNNAMED + digest(*marks)[:10]


def _candidates(tx: Tx, given: Sequence[Entry], marks: Sequence[str]) -> set[str]:
    """Thousands of sessions may open alike. Only those whose last prompt, or the list's, is in both can fit."""
    for opening in marks[:2]:  # the first may be a summary
        if sessions := lists.unnamed_sessions_with(tx, opening):
            break
    if len(sessions) < 2:
        return sessions
    if given[0].message_id and opening == marks[0]:
        return sessions
    prompts, known = [entry for entry in given if entry.kind == "prompt"][-2:], set(marks)
    behind = {
        session
        for session, (mark, size) in lists.last_prompts(tx, opening).items()
        if mark not in known and not any(grew_from(prompt, mark, size) for prompt in prompts)
    }
    ahead = lists.unnamed_sessions_with(tx, fingerprint(prompts[-1]) if prompts else opening)
    return sessions - (behind - ahead)


def _continues(alignment: Alignment) -> bool:
    """Lists that begin alike and then differ are two conversations, unless only the last reply differs."""
    shared, given = alignment.overlap, alignment.given
    if not shared.given:
        return False
    if given[0].message_id and alignment.marks[0] in alignment.stored_marks:
        return True
    if shared.end - shared.given[0] > len(shared.given):
        return False
    if shared.given[0] > 0:  # after a summary
        return shared.reaches_end and shared.strength >= 2 and shared.end < len(given)
    prompts = {message.mark for message in alignment.history.stored if message.kind == "prompt"}
    paired = set(shared.earlier)
    left_out = [
        at
        for at, mark in enumerate(alignment.earlier)
        if at > shared.earlier[0] and at not in paired and mark in prompts
    ]
    if left_out and left_out[0] < shared.earlier[-1]:
        return shared.reaches_end and alignment.shared_prompts > 2  # its middle was trimmed
    if shared.reaches_end or shared.end == len(given) or alignment.grown_at() == shared.end:
        return True
    asks_more = any(entry.kind == "prompt" for entry in given[shared.end :])
    return alignment.shared_prompts >= 2 and not left_out and not asks_more
