"""Which facts an agent was given. When it repeats one of them, that is no evidence."""

import os
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import text

from factstore.storage.database import Condition, Tx
from factstore.storage.hook_queries import MOST_ROWS, Audience, HookQueries
from factstore.storage.schema import given_facts, instruction_files
from factstore.storage.tables import fulltext, lookup
from factstore.text.terms import terms

EVERY_SESSION = Audience("")  # of the facts that are written to an instruction file
_MOST_MENTIONS = 100_000  # messages


def _of(audience: Audience) -> tuple[Condition, ...]:
    return given_facts.c.session == audience.session, given_facts.c.reader == audience.reader


def add(tx: Tx, audience: Audience, facts: Sequence[str], *, in_briefing: bool = False) -> None:
    """Record that the facts were given. A briefing starts a new context, without those given before."""
    if in_briefing:
        tx.update(given_facts, *_of(audience), in_context=False)
    tx.delete(given_facts, *_of(audience), given_facts.c.fact.in_(facts))
    for fact in dict.fromkeys(facts):
        tx.insert(given_facts, **audience._asdict(), fact=fact, in_context=True, in_briefing=in_briefing)


def take_back(tx: Tx, audience: Audience, facts: Sequence[str]) -> None:
    """Record that the audience was told that the facts no longer hold."""
    tx.update(given_facts, *_of(audience), given_facts.c.fact.in_(facts), in_context=False)


def queries(tx: Tx, audience: Audience) -> HookQueries:
    """Return the questions of a hook's first look, to be asked in this transaction."""
    return HookQueries(
        lambda statement, parameters: tx.connection.execute(text(statement), parameters),
        lambda phrase: fulltext.having(tx, "facts", [phrase], MOST_ROWS) if phrase else [],
        tx.scope,
        audience,
        tx.branch,
    )


def files(tx: Tx) -> list[Path]:
    """Return the instruction files to which this scope's block has been written."""
    query = tx.select(instruction_files).order_by(instruction_files.c.path)
    return [Path(os.fsdecode(row.path)) for row in tx.all(query)]


def add_file(tx: Tx, path: Path) -> None:
    if path.resolve() not in files(tx):
        tx.insert(instruction_files, path=os.fsencode(path.resolve()))


def was_given(tx: Tx, session: str, fact: str) -> bool:
    """Tell whether the session got the fact from a hook, an instruction file, a context or a tool."""
    sessions = [session, EVERY_SESSION.session]
    if tx.count(given_facts, given_facts.c.session.in_(sessions), given_facts.c.fact == fact):
        return True
    # A context or a tool's result leaves the fact's id in the session's messages.
    mentions = fulltext.having(tx, "messages", [terms(fact)], _MOST_MENTIONS)
    return any(lookup.outlines(tx, mentions, lookup.Where(session=session)))
