"""Finds the other versions of a fact, for `forget`: by supersession, and by edits of the messages that taught it."""

from typing import NamedTuple

from factstore.ledger import reading
from factstore.records import BLANK, Evidence, Fact
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, messages


class Versions(NamedTuple):
    facts: list[Fact]
    messages: list[messages.Replaced]  # the texts that edits replaced


def other_versions(tx: Tx, ids: list[str]) -> Versions:
    """Return the versions of these facts that are not yet forgotten, without the facts themselves."""
    found = {fact.id: fact for id in ids for fact in reading.versions(tx, id)}
    quotes = [e.evidence for e in events.about(tx, found.keys()) if e.evidence and not e.imported]
    replaced = {old.id: old for quote in quotes for old in messages.replaced_versions(tx, quote.message)}
    for session in sorted({quote.session for quote in quotes}):
        for event in events.of_session(tx, session):
            if event.verb != "state" or not event.undone_by or not (proof := event.evidence):
                continue
            # An edit replaces the whole message. Text added at its end changes only one sentence.
            if proof.message in replaced or any(_overlap(proof, quote) for quote in quotes):
                fact = facts.get(tx, event.subject, hidden=True)
                if fact.status == "undone":  # any other has been said again, or elsewhere
                    found.setdefault(fact.id, fact)
    return Versions(
        [fact for fact in found.values() if fact.content and fact.id not in ids],
        [old for old in replaced.values() if old.text.strip(BLANK)],
    )


def _overlap(one: Evidence, other: Evidence) -> bool:
    end = min(one.start + len(one.quote), other.start + len(other.quote))
    return one.message == other.message and max(one.start, other.start) < end
