"""Keeps the section and the sameness key of a fact in step with its `move` events."""

from collections.abc import Sequence

from factstore.ledger.fold import rank
from factstore.records import Event
from factstore.storage.database import Tx
from factstore.storage.tables import facts
from factstore.text.sameness import sameness


def follow(tx: Tx, history: Sequence[Event]) -> None:
    """Call it once the facts have their folded paths."""
    moves = sorted((event for event in history if event.verb == "move"), key=rank)
    for id in {event.subject for event in moves}:
        sections = [e.section for e in moves if e.subject == id and e.section and not e.undone_by]
        facts.move_to_section(tx, id, sections[-1] if sections else None)
        fact = facts.get(tx.on(None), id, hidden=True)
        if fact.content and any(event.subject == id and not event.section for event in moves):
            facts.take_key(tx, id, sameness(fact.content, fact.given_path))
