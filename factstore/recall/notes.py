"""Finds notes for `search`, which shows each as a message. They are short and few enough to need no index."""

from factstore.recall.query import Query
from factstore.recall.weights import WEIGHTS
from factstore.records import Message
from factstore.storage.database import Tx
from factstore.storage.tables import notes
from factstore.storage.tables.lookup import Where
from factstore.text.claims import stem
from factstore.text.terms import terms


def passing(tx: Tx, where: Where) -> list[Message]:
    """Return the notes that pass the filter, newest first. They belong to no session."""
    if where.session or where.dropped or where.metadata or where.role not in (None, "system"):
        return []
    return [
        note
        for note in notes.as_messages(tx)
        if (where.since or note.said_at) <= note.said_at <= (where.until or note.said_at)
    ]


def scored(tx: Tx, query: Query, where: Where) -> list[tuple[Message, float]]:
    """Return the notes that have some of the query's words, each with its share of them."""
    wanted, found = set(map(stem, query.words)), []
    phrases = [f" {' '.join(phrase)} " for phrase in query.exact]
    for note in passing(tx, where) if wanted and query.mode != "meaning" else ():
        words = terms(note.text)
        if shared := wanted.intersection(map(stem, words)):
            is_exact = any(phrase in f" {' '.join(words)} " for phrase in phrases)
            found.append((note, len(shared) / len(wanted) + (WEIGHTS.exact if is_exact else 0)))
    return found
