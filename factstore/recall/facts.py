"""Filters and ranks facts."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime

from factstore.config import Settings
from factstore.ledger import reading
from factstore.project.places import global_store
from factstore.recall.query import POOL_GROWTH, SCORE_DIGITS, Query, Scorer
from factstore.records import GLOBAL_STORE, Fact, Results
from factstore.runtime import Runtime
from factstore.storage.database import Database, Tx, exists, open_backend
from factstore.storage.tables import facts, fulltext

_WORD_WEIGHT = 0.2  # the rest is meaning: facts are short, and questions use other words
_INDIRECT_WEIGHT = 0.9  # for a fact found through an earlier version, or in the global store
_LONGEST_PHRASE = 4  # terms; a longer query is not looked for word for word
_POOL = 100  # candidates to start with
_CONFIDENCE_DIGITS = 3  # a smaller difference breaks no tie
_BATCH = 500  # facts read at a time
_SPARE = 2  # read beyond the limit at first, in case the filter drops some


@dataclass(frozen=True, slots=True)
class Filter:
    """Which facts are wanted. Call it with a fact to test the fact."""

    statuses: Sequence[str] = ("active",)
    section: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @classmethod
    def of(
        cls,
        settings: Settings,
        status: str,
        section: str | None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> "Filter":
        return cls(facts.statuses(status), settings.section(section) if section else None, since, until)

    def __call__(self, fact: Fact) -> bool:
        in_time = (self.since or fact.said_at) <= fact.said_at <= (self.until or fact.said_at)
        return fact.status in self.statuses and self.section in (None, fact.section) and in_time


def rank(
    runtime: Runtime,
    text: str,
    limit: int,
    wanted: Callable[[Fact], bool] = Filter(),
    meanings: Sequence[str] = (),
) -> Results[Fact]:
    """Return the best facts first. Any `meanings` replace `text` in the search by meaning, each on its own."""
    scorer, pool = (
        Scorer(runtime, Query.of(text, longest_phrase=_LONGEST_PHRASE), meanings),
        max(_POOL, limit),
    )
    while limit > 0:
        scores, more = scorer.scores("facts", pool, _WORD_WEIGHT)
        with runtime.db.read() as tx:
            hits = _best(tx, scores, limit, wanted)
        if len(hits) >= limit or not more:
            hits.sort(key=lambda hit: (-(hit.score or 0), -round(hit.confidence, _CONFIDENCE_DIGITS)))
            return Results(hits[:limit])
        pool *= POOL_GROWTH
    return Results()


def _best(tx: Tx, scores: dict[int, float], limit: int, wanted: Callable[[Fact], bool]) -> list[Fact]:
    """Read the best scored facts in batches, until at least `limit` pass the filter or none is left."""
    ranked = sorted(scores, key=lambda number: (-scores[number], -number))
    hits: dict[str, Fact] = {}
    current = facts.Current(tx)
    batch = min(limit + _SPARE, _BATCH)
    while ranked and len(hits) < limit:
        for fact in facts.scored(
            tx, {number: round(scores[number], SCORE_DIGITS) for number in ranked[:batch]}
        ):
            if fact.superseded_by and not wanted(fact):  # return its current version instead
                score = round((fact.score or 0) * _INDIRECT_WEIGHT, SCORE_DIGITS)
                fact = replace(current(fact), score=score, via=f"its earlier version {fact.id}")
            if wanted(fact) and (fact.id not in hits or (fact.score or 0) > (hits[fact.id].score or 0)):
                hits[fact.id] = fact
        ranked, batch = ranked[batch:], _BATCH
    return list(hits.values())


def by_words(tx: Tx, text: str, limit: int) -> list[Fact]:
    """Rank facts by words alone. This is for use during a write, which must not wait for an embedder."""
    words = Query.of(text).words
    return _best(tx, fulltext.best(tx, "facts", words, _POOL) if words else {}, limit, Filter())[:limit]


def _with_global(
    runtime: Runtime, text: str, limit: int, wanted: Filter, hits: Results[Fact]
) -> Results[Fact]:
    """Add the global store's hits. Each store's best scores alike, so the project's own are put ahead."""
    if runtime.db.backend.is_global or not exists(global_store()):
        return hits
    with closing(open_backend(global_store())) as backend:
        db = Database(backend, "default", runtime.db.redact)
        found = rank(
            replace(runtime, db=db, vectors=runtime.vectors.for_another_store()), text, limit, wanted
        )
    marked = [replace(fact, via=GLOBAL_STORE, score=(fact.score or 0) * _INDIRECT_WEIGHT) for fact in found]
    return Results(sorted([*hits, *marked], key=lambda hit: -(hit.score or 0))[:limit])


def recall(
    runtime: Runtime, text: str, limit: int, wanted: Filter, *, connected: bool, include_global: bool
) -> Results[Fact]:
    hits = rank(runtime, text, limit, wanted)
    if include_global:
        hits = _with_global(runtime, text, limit, wanted, hits)
    if connected:
        with runtime.db.read() as tx:
            hits = reading.with_neighbours(tx, hits, limit)
    return hits


def listed(runtime: Runtime, wanted: Filter, as_of: datetime | None) -> Results[Fact]:
    """Return the facts that pass the filter, now or as they stood at a time."""
    with runtime.db.read() as tx:
        if as_of is None:
            return facts.listed(tx, wanted.statuses, wanted.section)
        return Results(filter(wanted, reading.as_of(tx, as_of)))
