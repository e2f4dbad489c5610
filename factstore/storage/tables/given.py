"""Which facts an agent was given, so that its saying them back is not taken for evidence."""

from collections.abc import Sequence
from pathlib import Path

from factstore.storage.database import Tx
from factstore.storage.tables import fulltext, lookup, state
from factstore.text.terms import terms

EVERY_SESSION = ""  # for an instruction file


def _ids(tx: Tx, session: str) -> list[str]:
    return list(state.get(tx, f"given {session}") or ())


def add(tx: Tx, session: str, facts: Sequence[str], *, afresh: bool = False) -> None:
    """Note that the facts were given. With `afresh`, those given before have left the agent's context."""
    state.put(tx, f"given {session}", list(dict.fromkeys([*_ids(tx, session), *facts])))
    state.put(tx, f"in context {session}", [*([] if afresh else in_context(tx, session)), *facts])


def in_context(tx: Tx, session: str) -> list[str]:
    return list(state.get(tx, f"in context {session}") or ())


def files(tx: Tx) -> list[Path]:
    """The instruction files to which this scope's block has been written."""
    return [Path(name) for name in state.get(tx, "instruction files") or ()]


def add_file(tx: Tx, path: Path) -> None:
    state.put(tx, "instruction files", sorted({str(file) for file in (*files(tx), path.resolve())}))


def was_given(tx: Tx, session: str, fact: str) -> bool:
    """By a hook or a file, or else in a context or a tool's result, which leave the id in the session."""
    mentions = fulltext.having(tx, "messages", [terms(fact)], 100_000)
    in_session = any(lookup.outlines(tx, mentions, lookup.Where(session=session)))
    return in_session or fact in _ids(tx, session) + _ids(tx, EVERY_SESSION)
