"""Which facts an agent was given, so that its saying them back is not taken for evidence."""

from collections.abc import Iterable

from factstore.storage import fulltext, lookup, state
from factstore.storage.database import Tx
from factstore.text.terms import terms

EVERY_SESSION = ""  # for an instruction file


def ids(tx: Tx, session: str) -> list[str]:
    return list(state.get(tx, f"given {session}") or ())


def record(tx: Tx, session: str, facts: Iterable[str]) -> None:
    state.put(tx, f"given {session}", list(dict.fromkeys(facts)))


def was_given(tx: Tx, session: str, fact: str) -> bool:
    """By a hook or a file, or else in a context or a tool's result, which leave the id in the session."""
    mentions = fulltext.having(tx, "messages", [terms(fact)], 100_000)
    in_session = any(lookup.outlines(tx, mentions, lookup.Where(session=session)))
    return in_session or fact in ids(tx, session) + ids(tx, EVERY_SESSION)
