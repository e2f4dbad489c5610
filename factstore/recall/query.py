"""Parses a query, and scores facts or messages against it by words and by meaning."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from sys import maxsize
from typing import NamedTuple, TypeVar, get_args

from factstore.errors import BadInputError, how_to_install
from factstore.recall.weights import WEIGHTS
from factstore.records import Results, SearchMode
from factstore.runtime import Runtime
from factstore.storage.backends.base import Corpus
from factstore.storage.database import Tx
from factstore.storage.tables import facts, fulltext
from factstore.text.identifiers import identifiers
from factstore.text.normalise import storable
from factstore.text.terms import STOP_WORDS, terms

_MOST_TERMS = 200  # of a long query, the most frequent are kept
_LONGEST_QUERY = 50_000  # characters; the rest is ignored
_LONGEST_PHRASE = 12  # terms; a longer query is not looked for word for word
_FEW_WORDS = 16  # in a longer query, an identifier or a rare word is only one detail among many
_EXACT_POOL = 10  # times as many candidates are taken by exact match as by words
_RARE_POOL = (
    2  # times as many rows as the pool must have a rare word, for the others to be passed over; 1 loses facts
)
_FILTERED_POOL = 25  # times as many again, if only a few rows pass a filter
_WORTH_SKIPPING = 5  # times as many matches as the pool; fewer are all scored
_MANY_FACTS = 10  # a word that is in nearly all of fewer facts may well be their subject
_FEWEST_FACTS = 3  # the same for `_SPEAKER`
_SPEAKER = "user"  # what facts call the person who spoke
_MODES = get_args(SearchMode)
POOL_GROWTH = 10  # the factor by which a pool of candidates grows when too few pass the filter
MOST_COUNTED = 10_000  # matches, for a total
SCORE_DIGITS = 4  # decimal places

T = TypeVar("T")


class Query(NamedTuple):
    text: str
    words: list[str]
    exact: list[list[str]]  # phrases and identifiers, as terms, that earn the exact-match bonus
    mode: SearchMode = "both"

    @classmethod
    def of(cls, text: str, longest_phrase: int = _LONGEST_PHRASE, mode: SearchMode = "both") -> "Query":
        """Parse what somebody searches for. The small words of its language are left out."""
        query = cls.like(text, longest_phrase, mode)
        if query.text.isascii():
            return query
        from factstore.text.language import small_terms

        small = small_terms(query.text)
        return query._replace(words=[word for word in query.words if word not in small] or query.words)

    @classmethod
    def like(cls, text: str, longest_phrase: int = _LONGEST_PHRASE, mode: SearchMode = "both") -> "Query":
        """Parse a text, to find those that are like it."""
        if mode not in _MODES:
            raise BadInputError(f"There is no mode {mode!r}. Use words, meaning or both.")
        text = storable(str(text)[:_LONGEST_QUERY]).strip()
        whole = terms(text)
        often = Counter([term for term in whole if term not in STOP_WORDS] or whole)
        words = sorted(often, key=often.__getitem__, reverse=True)[:_MOST_TERMS]
        exact = [terms(name) for name in identifiers(text)] if len(words) <= _FEW_WORDS else []
        if 1 < len(whole) <= longest_phrase:
            exact.append(whole)
        return cls(text, words, [run for run in exact if run], mode)


class Paging(NamedTuple):
    """Which of the matches are wanted, and whether all of them are counted."""

    limit: int
    offset: int = 0
    total: bool = False

    @property
    def end(self) -> int:
        if self.offset < 0:
            raise BadInputError(f"The offset cannot be {self.offset}. Use 0 or more.")
        return self.offset + self.limit if self.limit > 0 else 0

    def of(self, found: Sequence[T], total: int | None, note: str | None) -> Results[T]:
        """Cut the page out of the matches."""
        return self.filled(found[self.offset : self.end], total, note)

    def filled(self, items: Sequence[T], total: int | None, note: str | None = None) -> Results[T]:
        page = Results(items)
        page.total, page.note = total and min(total, MOST_COUNTED), note
        return page


class Scores(NamedTuple):
    """The candidates, by row number."""

    own: dict[int, float]  # by words and meaning, at most 1
    exact: set[int]  # those that have an identifier or a phrase of the query
    more: bool  # a larger pool may find more


class Scorer:
    """Scores one corpus against one query. It embeds the query once, however often `scores` is called."""

    def __init__(self, runtime: Runtime, corpus: Corpus, query: Query, meanings: Sequence[str] = ()) -> None:
        self._db, self._index, self._corpus, self._query = runtime.db, runtime.vectors, corpus, query
        if query.mode == "meaning" and not self._index.is_on:
            raise BadInputError(
                f"Search by meaning needs an embedder. Search by words, or set one. {how_to_install('semantic')}"
            )
        self._vectors, self.note = None, None
        self.among: Collection[int] | None = None  # if set, only the rows with these numbers are ranked
        if query.words and query.mode != "words" and self._index.is_on:
            self._vectors = self._index.embed_queries([self._db.redact(t) for t in meanings or [query.text]])
            if self._vectors is None or not self._vectors.any():
                cause = (
                    self._index.trouble
                    if self._vectors is None
                    else "it refused this query, or cannot read its language"
                )
                self._vectors, self.note = (
                    None,
                    f"Searched by words alone. The embedder was not used: {cause}",
                )

    def read(self) -> AbstractContextManager[Tx]:
        """Begin the transaction for `scores`. Missing vectors are made first."""
        if self._vectors is None:
            return self._db.read()
        return self._index.read(self._db, self._corpus, self._vectors.shape[1])

    def scores(self, tx: Tx, pool: int, *, strict: bool = False, only: list[str] | None = None) -> Scores:
        """Score the best `pool` rows, by all of the query's words or `only` some.

        With `strict`, a word that is in nearly every fact matches none.
        """
        query, corpus = self._query._replace(words=only or self._query.words), self._corpus
        if not query.words:
            return Scores({}, set(), False)
        by_words: dict[int, float] = {}
        exact: list[int] = []
        rarest: list[str] = []
        related = WEIGHTS.related
        if query.mode != "meaning" or self._vectors is None:
            counts = fulltext.counts(tx, corpus, query.words) if 1 < len(query.words) <= _FEW_WORDS else {}
            needed = rarest = _rarest(counts, pool if self.among is None else pool * _FILTERED_POOL)
            if strict and counts and not needed and (needed := _telling(tx, counts)):
                related = WEIGHTS.related_despite_word
            by_words = fulltext.best(tx, corpus, query.words, pool, needed, self.among)
            exact = self._exact(tx, pool * _EXACT_POOL) if query.exact else []
        by_meaning = self._index.nearest(tx, corpus, self._vectors, pool, related, self.among)
        words = WEIGHTS.words_in_facts if corpus == "facts" else WEIGHTS.words_in_messages
        words = 0 if not by_words and query.mode == "meaning" else words if by_meaning else 1
        own = dict.fromkeys(exact, 0.0)
        for scores, weight in ((by_words, words), (by_meaning, 1 - words)):
            scale = weight / (max(scores.values(), default=1) or 1)
            for number, score in scores.items():
                own[number] = own.get(number, 0) + score * scale
        return Scores(own, set(exact), bool(rarest) or pool in (len(by_words), len(by_meaning)))

    def _exact(self, tx: Tx, most: int) -> list[int]:
        if self.among is None:
            return fulltext.having(tx, self._corpus, self._query.exact, most)
        found = fulltext.having(tx, self._corpus, self._query.exact, maxsize)
        return [number for number in found if number in self.among][:most]


def _rarest(counts: dict[str, int], pool: int) -> list[str]:
    """Return the rarest words, if they fill the pool amply. Scoring the rows that lack them is most of the work."""
    if sum(counts.values()) < pool * _WORTH_SKIPPING:
        return []
    words = sorted(counts, key=counts.__getitem__)
    for taken, rows in enumerate(accumulate(counts[word] for word in words[:-1]), 1):
        if rows >= pool * _RARE_POOL:
            return words[:taken]
    return []


def _telling(tx: Tx, counts: dict[str, int]) -> list[str]:
    """Return the words that tell facts apart, if the others are in nearly every fact and are the lesser part."""
    fewest = {word: _FEWEST_FACTS if word == _SPEAKER else _MANY_FACTS for word in counts}
    if not (frequent := [word for word, count in counts.items() if count >= fewest[word]]):
        return []
    stored, active = facts.count_up_to(tx, int(max(counts.values()) / WEIGHTS.nearly_every) + 1)
    common = [w for w in frequent if counts[w] >= stored * WEIGHTS.nearly_every and active >= fewest[w]]
    telling = [word for word in counts if word not in common]
    return telling if 0 < len(common) <= len(telling) else []
