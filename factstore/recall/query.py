"""A query as people type it, and the mixing of scores by words and by meaning."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from factstore.runtime import Runtime
from factstore.storage.backends.base import Corpus
from factstore.storage.tables import fulltext
from factstore.text.identifiers import identifiers
from factstore.text.normalise import storable
from factstore.text.terms import keywords, terms

_MOST_TERMS = 200  # of a long paste, the most frequent
_LONGEST = 50_000  # characters of a query that are looked at
_EXACT = 1.0  # added for an exact match, and so more than any other score


class Query(NamedTuple):
    text: str
    words: list[str]
    exact: list[list[str]]  # runs of terms that win where they are found as they are

    @classmethod
    def of(cls, text: str, longest_phrase: int = 12) -> "Query":
        text = storable(str(text)[:_LONGEST]).strip()
        words = [term for term, _ in Counter(keywords(text) or terms(text)).most_common(_MOST_TERMS)]
        # In a long text an identifier is one detail among many.
        exact = [terms(name) for name in identifiers(text)] if len(words) <= 16 else []
        if 1 < len(whole := terms(text)) <= longest_phrase:
            exact.append(whole)
        return cls(text, words, [run for run in exact if run])


class Scorer:
    """Asks the embedder once, however often the pool of candidates is widened."""

    def __init__(self, runtime: Runtime, query: Query, meanings: Sequence[str] = ()) -> None:
        self._db, self._index, self._query = runtime.db, runtime.vectors, query
        self._vectors = (
            runtime.vectors.embed([runtime.db.redact(text) for text in meanings or [query.text]])
            if query.words and runtime.vectors.is_on
            else None
        )

    def scores(self, corpus: Corpus, pool: int, word_weight: float) -> tuple[dict[int, float], bool]:
        """By row number, and whether a larger pool could hold more."""
        if not self._query.words:
            return {}, False
        by_meaning = self._index.nearest(self._db, corpus, self._vectors, pool)
        with self._db.read() as tx:
            by_words = fulltext.best(tx, corpus, self._query.words, pool)
            exact = fulltext.having(tx, corpus, self._query.exact, pool * 10) if self._query.exact else []
        word_weight = word_weight if by_meaning else 1
        mixed = dict.fromkeys(exact, _EXACT)
        for scores, weight in ((by_words, word_weight), (by_meaning, 1 - word_weight)):
            scale = weight / (max(scores.values(), default=1) or 1)
            for number, score in scores.items():
                mixed[number] = mixed.get(number, 0) + score * scale
        return mixed, pool in (len(by_words), len(by_meaning))
