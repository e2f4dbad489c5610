"""Chooses the session of a list that came without one."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from factstore.ingest.comparison import Comparison
from factstore.ingest.fingerprints import fingerprint, grew_from
from factstore.storage.database import Database, Tx
from factstore.storage.tables import lists, messages
from factstore.text.normalise import digest
from factstore.transcripts.entry import Entry

_LIKE_AN_EDIT = 0.5  # the share of words that two texts must have in common, in order
_COMPARED_WORDS = 500


def find_session(db: Database, entries: Sequence[Entry]) -> str | None:
    """Return the unnamed session that the list continues, or else a new name. None if it has only system text."""
    given = [entry for entry in entries if entry.kind != "injected"]
    if not given:
        return None
    marks = [fingerprint(entry) for entry in given]
    with db.read() as tx:
        compared = {}
        for name in sorted(_candidates(tx, given, marks)):
            history = lists.history(tx, name)
            compared[name] = Comparison(history, given, [history.current_mark(mark) for mark in marks])
        continued = {name: one.shared for name, one in compared.items() if _continues(one)}
        if continued:
            return max(continued, key=lambda name: (len(continued[name].given), continued[name].reaches_end))
        edited = [name for name, one in compared.items() if _edits_first_message(tx, name, one)]
    return edited[0] if len(edited) == 1 else lists.UNNAMED + digest(*marks)[:10]


def _candidates(tx: Tx, given: Sequence[Entry], marks: Sequence[str]) -> set[str]:
    """Return the unnamed sessions that are worth comparing with the list."""
    for opening in marks[:2]:  # the first may be a summary, or have been edited
        if sessions := lists.unnamed_sessions_with(tx, opening):
            break
    if len(sessions) < 2 or given[0].message_id:
        return sessions
    # Thousands of sessions may open alike. One can fit only if its last prompt, or the list's, is in both.
    prompts, in_list = [entry for entry in given if entry.kind == "prompt"][-2:], set(marks)
    end_differently = {
        session
        for session, (mark, size) in lists.last_prompts(tx, opening).items()
        if mark not in in_list and not any(grew_from(prompt, mark, size) for prompt in prompts)
    }
    have_last_prompt = lists.unnamed_sessions_with(tx, fingerprint(prompts[-1]) if prompts else opening)
    return sessions - (end_differently - have_last_prompt)


def _continues(comparison: Comparison) -> bool:
    """Whether the list is that session's. Lists that begin alike and then differ are two conversations."""
    shared, given = comparison.shared, comparison.given
    if not shared.given:
        return False
    if given[0].message_id and comparison.marks[0] in comparison.history.counts:
        return True
    differs_in_between = shared.end - shared.given[0] > len(shared.given)
    if differs_in_between:
        return False
    if shared.given[0] > 0:  # it begins with a summary
        return shared.is_strong and comparison.goes_further
    left_out = _prompts_left_out(comparison)
    if left_out and left_out[0] < shared.earlier[-1]:  # its middle was trimmed
        return shared.reaches_end and comparison.shared_prompts > 2
    if shared.reaches_end or shared.end == len(given) or comparison.grown_at() == shared.end:
        return True
    # What is left is a list whose last reply was generated again.
    asks_more = any(entry.kind == "prompt" for entry in given[shared.end :])
    return comparison.shared_prompts >= 2 and not left_out and not asks_more


def _prompts_left_out(comparison: Comparison) -> list[int]:
    """Return the positions of the earlier prompts that the list lacks, after the first shared message."""
    prompts = {message.mark for message in comparison.history.stored if message.kind == "prompt"}
    shared, first = set(comparison.shared.earlier), comparison.shared.earlier[0]
    return [
        at
        for at, mark in enumerate(comparison.earlier)
        if at > first and at not in shared and mark in prompts
    ]


def _edits_first_message(tx: Tx, session: str, comparison: Comparison) -> bool:
    """Whether the list is that session's, with another text under its first id.

    Unrelated lists reuse ids such as "1", so all the session's other messages must be in the list. They can
    share a stock reply too, so if none of those is the user's, the two texts must also be alike.
    """
    first = comparison.given[0]
    current = [message for message in comparison.history.stored if not message.replaced]
    edited = [message for message in current if first.message_id and message.message_id == first.message_id]
    others = [message for message in current if message.message_id != first.message_id]
    if not edited or not others or not {message.mark for message in others} <= set(comparison.marks):
        return False
    if any(message.kind == "prompt" for message in others):
        return True
    return any(
        _are_alike(old.text, first.text) for old in messages.talk(tx, session, edited[0].id, edited[0].id)
    )


def _are_alike(one: str, other: str) -> bool:
    words, other_words = (text.split()[:_COMPARED_WORDS] for text in (one, other))
    return SequenceMatcher(None, words, other_words).ratio() >= _LIKE_AN_EDIT
