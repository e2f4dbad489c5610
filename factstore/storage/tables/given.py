"""Which facts an agent was given. When it repeats one of them, that is no evidence."""

import os
from collections.abc import Sequence
from pathlib import Path

from factstore.storage.database import Tx
from factstore.storage.schema import given_facts, instruction_files
from factstore.storage.tables import fulltext, lookup
from factstore.text.terms import terms

EVERY_SESSION = ""  # stands for the session when facts are written to an instruction file
_MOST_MENTIONS = 100_000  # messages


def add(tx: Tx, session: str, facts: Sequence[str], *, afresh: bool = False) -> None:
    """Record that the facts were given. With `afresh`, those given before have left the agent's context."""
    of_session = given_facts.c.session == session
    if afresh:
        tx.update(given_facts, of_session, in_context=False)
    tx.delete(given_facts, of_session, given_facts.c.fact.in_(facts))
    for fact in dict.fromkeys(facts):
        tx.insert(given_facts, session=session, fact=fact, in_context=True)


def in_context(tx: Tx, session: str) -> list[str]:
    """Return the ids of the facts that the session's agent still has in its context."""
    query = tx.select(given_facts).where(given_facts.c.session == session, given_facts.c.in_context)
    return [row.fact for row in tx.all(query.order_by(given_facts.c.id))]


def files(tx: Tx) -> list[Path]:
    """Return the instruction files to which this scope's block has been written."""
    query = tx.select(instruction_files).order_by(instruction_files.c.path)
    return [Path(os.fsdecode(row.path)) for row in tx.all(query)]


def add_file(tx: Tx, path: Path) -> None:
    if path.resolve() not in files(tx):
        tx.insert(instruction_files, path=os.fsencode(path.resolve()))


def was_given(tx: Tx, session: str, fact: str) -> bool:
    """Tell whether the session got the fact from a hook, an instruction file, a context or a tool."""
    if tx.count(given_facts, given_facts.c.session.in_([session, EVERY_SESSION]), given_facts.c.fact == fact):
        return True
    # A context or a tool's result leaves the fact's id in the session's messages.
    mentions = fulltext.having(tx, "messages", [terms(fact)], _MOST_MENTIONS)
    return any(lookup.outlines(tx, mentions, lookup.Where(session=session)))
