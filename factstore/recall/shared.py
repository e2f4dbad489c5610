"""How facts from elsewhere, the global store or a shared scope, stand beside one's own. One's own win."""

from collections.abc import Sequence
from itertools import islice

from factstore.recall.query import Query
from factstore.records import Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import facts, fulltext, vectors
from factstore.text.likeness import Likeness, choose_differently, compare, may_be_same_or_conflicting

_RAREST = 3  # words of a text; a fact that says the same, or the opposite, has one of them
_CANDIDATES = 20  # retired versions are among them
_NEAREST = 5  # facts that a text is compared with
_MOST_KEPT = 2000  # searches
_ONE_IN = 4  # places of a ranking


def is_standing(fact: Fact) -> bool:
    """Whether it holds whatever the task is."""
    return fact.pinned or fact.section == "Constraints"


def _candidates(tx: Tx, text: str) -> list[int]:
    """Return the numbers of the facts that have most of a text's words, and one of its rarest."""
    words = Query.like(text).words
    counts = fulltext.counts(tx, "facts", words) if words else {}
    known = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    return list(fulltext.best(tx, "facts", known, _CANDIDATES, known[:_RAREST])) if known else []


def _nearest(runtime: Runtime, tx: Tx, text: str) -> list[Fact]:
    """Return the first active candidates. A text is searched for again only once a fact has been added."""
    key = tx.backend.is_global, tx.scope, vectors.newest(tx, "facts")[0], text
    if (numbers := runtime.facts_like.get(key)) is None:
        if len(runtime.facts_like) >= _MOST_KEPT:
            runtime.facts_like.clear()
        numbers = runtime.facts_like[key] = _candidates(tx, text)
    batches = (dict.fromkeys(numbers[at : at + _NEAREST], 0.0) for at in range(0, len(numbers), _NEAREST))
    found = (fact for batch in batches for fact in facts.scored(tx, batch) if fact.status == "active")
    return list(islice(found, _NEAREST))


def global_twin(runtime: Runtime, text: str, likenesses: Sequence[Likeness]) -> Fact | None:
    """Return a global fact that the text repeats."""

    def look(shared: Runtime) -> Fact | None:
        with shared.db.read() as tx:
            nearest = _nearest(shared, tx, text)
        return next((fact for fact in nearest if compare(text, fact.content) in likenesses), None)

    return runtime.from_global(look, None)


def is_overruled(runtime: Runtime, tx: Tx, shared: Fact) -> bool:
    """Whether a fact of `tx` contradicts the shared one, or says the same and takes its place."""
    for own in _nearest(runtime, tx, shared.content):
        if own.given_path not in (None, shared.path):  # an exception for one folder ends no rule
            continue
        if not may_be_same_or_conflicting(shared.content, own.content):
            continue
        likeness = compare(shared.content, own.content)
        if likeness == "same" and (is_standing(own) or not is_standing(shared)):
            return True
        conflicts = likeness == "conflicting" or choose_differently(shared.content, own.content)
        if conflicts and not (own.by_agent and is_standing(shared)):
            return True
    return False


def merged(own: Sequence[Fact], shared: Sequence[Fact]) -> list[Fact]:
    """Merge two rankings. While both have facts left, the shared ones get one of each four places.

    Scores choose only among those places, since each is relative to the best of its own ranking.
    """
    hits = list(own)
    for n, fact in enumerate(shared):
        better = sum((hit.score or 0) >= (fact.score or 0) for hit in own)
        first = n * _ONE_IN
        hits.insert(min(max(better + n, first + 1), first + _ONE_IN - 1), fact)
    return hits
