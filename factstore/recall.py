"""Ranking facts against a query."""

from collections import Counter

from factstore.records import Fact, Results
from factstore.storage import facts
from factstore.storage.database import Tx
from factstore.text.normalise import storable
from factstore.text.terms import keywords, terms

_MOST_TERMS = 300  # of a long query, the most frequent


def recall(tx: Tx, query: str, limit: int) -> Results[Fact]:
    query = storable(query)
    wanted = [term for term, _ in Counter(keywords(query) or terms(query)).most_common(_MOST_TERMS)]
    if not wanted or limit < 1:
        return Results()
    ranked = sorted(facts.matching(tx, wanted, limit), key=lambda hit: (-hit[1], -hit[0].confidence))
    return Results(fact for fact, _ in ranked)
