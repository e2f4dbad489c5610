"""Parses a query, and scores facts or messages against it by words and by meaning."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from factstore.runtime import Runtime
from factstore.storage.backends.base import Corpus
from factstore.storage.tables import fulltext
from factstore.text.identifiers import identifiers
from factstore.text.normalise import storable
from factstore.text.terms import keywords, terms

_MOST_TERMS = 200  # of a long query, the most frequent are kept
_LONGEST_QUERY = 50_000  # characters; the rest is ignored
_LONGEST_PHRASE = 12  # terms; a longer query is not looked for word for word
_MOST_WORDS_FOR_IDENTIFIERS = 16  # in a longer query, an identifier is only one detail among many
_EXACT_POOL = 10  # times as many candidates are taken by exact match as by words
EXACT_BONUS = 1.0  # added for an exact match; the other scores add up to at most 1
POOL_GROWTH = 10  # the factor by which a pool of candidates grows when too few pass the filter
SCORE_DIGITS = 4  # decimal places


class Query(NamedTuple):
    text: str
    words: list[str]
    exact: list[list[str]]  # phrases and identifiers, as terms, that earn the exact-match bonus

    @classmethod
    def of(cls, text: str, longest_phrase: int = _LONGEST_PHRASE) -> "Query":
        text = storable(str(text)[:_LONGEST_QUERY]).strip()
        words = [term for term, _ in Counter(keywords(text) or terms(text)).most_common(_MOST_TERMS)]
        exact = (
            [terms(name) for name in identifiers(text)] if len(words) <= _MOST_WORDS_FOR_IDENTIFIERS else []
        )
        if 1 < len(whole := terms(text)) <= longest_phrase:
            exact.append(whole)
        return cls(text, words, [run for run in exact if run])


class Scorer:
    """Scores rows against one query. It embeds the query once, however often `scores` is called."""

    def __init__(self, runtime: Runtime, query: Query, meanings: Sequence[str] = ()) -> None:
        self._db, self._index, self._query = runtime.db, runtime.vectors, query
        self._vectors = (
            runtime.vectors.embed([runtime.db.redact(text) for text in meanings or [query.text]])
            if query.words and runtime.vectors.is_on
            else None
        )

    def scores(self, corpus: Corpus, pool: int, word_weight: float) -> tuple[dict[int, float], bool]:
        """Return the best `pool` candidates' scores by row number, and whether a larger pool may find more."""
        if not self._query.words:
            return {}, False
        by_meaning = self._index.nearest(self._db, corpus, self._vectors, pool)
        with self._db.read() as tx:
            by_words = fulltext.best(tx, corpus, self._query.words, pool)
            exact = (
                fulltext.having(tx, corpus, self._query.exact, pool * _EXACT_POOL)
                if self._query.exact
                else []
            )
        word_weight = word_weight if by_meaning else 1
        mixed = dict.fromkeys(exact, EXACT_BONUS)
        for scores, weight in ((by_words, word_weight), (by_meaning, 1 - word_weight)):
            scale = weight / (max(scores.values(), default=1) or 1)
            for number, score in scores.items():
                mixed[number] = mixed.get(number, 0) + score * scale
        return mixed, pool in (len(by_words), len(by_meaning))
