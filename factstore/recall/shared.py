"""How facts from elsewhere, the global store or a shared scope, stand beside one's own. One's own win."""

from collections.abc import Iterator, Sequence

from factstore.recall.query import Query
from factstore.records import Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import facts, fulltext
from factstore.text.claims import share, stems
from factstore.text.likeness import Likeness, compare

_RAREST = 3  # words of a text; a fact that says the same, or the opposite, has one of them
_NEAREST = 10  # facts that a text is compared with
_LEAST_SHARED = 0.5  # of its words, for the comparison to be worth its time
_ONE_IN = 4  # places of a ranking


def is_standing(fact: Fact) -> bool:
    """Whether it holds whatever the task is."""
    return fact.pinned or fact.section == "Constraints"


def _alike(tx: Tx, text: str) -> Iterator[tuple[Fact, Likeness]]:
    """Yield the active facts that have most of a text's words, each with how it stands to the text."""
    words, wanted = Query.like(text).words, stems(text)
    counts = fulltext.counts(tx, "facts", words) if words else {}
    known = sorted(filter(counts.__getitem__, counts), key=counts.__getitem__)
    if not known or len(known) < len(words) * _LEAST_SHARED:
        return
    for fact in facts.scored(tx, fulltext.best(tx, "facts", known, _NEAREST, known[:_RAREST])):
        if fact.status == "active" and share(wanted, stems(fact.content)) >= _LEAST_SHARED:
            yield fact, compare(text, fact.content)


def global_twin(runtime: Runtime, text: str, likenesses: Sequence[Likeness]) -> Fact | None:
    """Return a global fact that the text repeats."""

    def look(shared: Runtime) -> Fact | None:
        with shared.db.read() as tx:
            return next((fact for fact, likeness in _alike(tx, text) if likeness in likenesses), None)

    return runtime.from_global(look, None)


def is_overruled(tx: Tx, shared: Fact) -> bool:
    """Whether a fact of `tx` contradicts the shared one, or says the same and takes its place."""
    for own, likeness in _alike(tx, shared.content):
        if own.given_path not in (None, shared.path):  # an exception for one folder ends no rule
            continue
        if likeness == "same" and (is_standing(own) or not is_standing(shared)):
            return True
        if likeness == "conflicting" and not (own.by_agent and is_standing(shared)):
            return True
    return False


def merged(own: Sequence[Fact], shared: Sequence[Fact]) -> list[Fact]:
    """Merge two rankings by score. While own facts are left, the shared ones get one place in four at most."""
    hits = list(own)
    for n, fact in enumerate(shared):
        better = sum((hit.score or 0) >= (fact.score or 0) for hit in own)
        hits.insert(max(better + n, n * _ONE_IN + 1), fact)
    return hits
