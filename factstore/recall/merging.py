"""Puts the hits of several stores in one order. Each store scores its best as 1, however poor a match that is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from typing import TypeVar

from factstore.recall.query import SCORE_DIGITS, Query
from factstore.recall.weights import WEIGHTS
from factstore.records import Fact, Hit, SearchMode
from factstore.records.projects import InProject
from factstore.runtime import Runtime
from factstore.text.claims import roots

Found = TypeVar("Found", Fact, Hit)

_COMPARED = 3  # of a store's best hits, to tell how well it answers


@dataclass(frozen=True, slots=True)
class Match:
    """How well a store's best hits match the query, by measures that mean the same in every store."""

    words: list[set[str]]  # for each hit, the words of the query that it has
    meaning: list[float] | None  # for each hit, its cosine with the query
    share_of_words: float  # in the mix of the two


def match(runtime: Runtime, text: str, mode: SearchMode, hits: Sequence[Fact | Hit]) -> Match:
    query = runtime.db.redact(Query.of(text).text)
    texts = [hit.content if isinstance(hit, Fact) else hit.excerpt for hit in hits[:_COMPARED]]
    wanted = set(roots(query))
    words = [wanted.intersection(roots(each)) for each in texts]
    asked = runtime.vectors.embed_queries([query]) if texts and mode != "words" else None
    if asked is None or not asked.any():
        return Match(words, None, 1)
    vectors = runtime.vectors.embed(list(map(runtime.db.redact.mask, texts)))
    share = WEIGHTS.words_in_facts if isinstance(hits[0], Fact) else WEIGHTS.words_in_messages
    meaning = None if vectors is None else list(map(float, vectors @ asked[0]))
    return Match(words, meaning, 0 if mode == "meaning" else share)


def merged(stores: Sequence[InProject[tuple[Sequence[Found], Match]]]) -> list[InProject[Found]]:
    """Scale each store's scores by its best match, which keeps its own order. A word that few stores have counts more."""
    having = Counter(word for store in stores for word in set[str]().union(*store.result[1].words))
    rarity = {word: log(1 + len(stores) / count) for word, count in having.items()}
    whole = sum(rarity.values()) or 1

    def strength(match: Match) -> float:
        scores = [sum(map(rarity.__getitem__, words)) / whole for words in match.words]
        if match.meaning:
            pairs = zip(scores, match.meaning, strict=True)
            scores = [match.share_of_words * a + (1 - match.share_of_words) * max(b, 0) for a, b in pairs]
        return max(scores, default=0)

    found = []
    for store in stores:
        hits, its_match = store.result
        scale = strength(its_match) / max([hit.score or 1 for hit in hits], default=1)
        scored = (replace(hit, score=round((hit.score or 0) * scale, SCORE_DIGITS)) for hit in hits)
        found += [InProject(store.project, hit) for hit in scored]
    return sorted(found, key=lambda each: -(each.result.score or 0))
