"""Ranking facts."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime

from factstore.config import Settings
from factstore.ledger import reading
from factstore.project.places import global_store
from factstore.recall.query import Query, Scorer
from factstore.records import GLOBAL_STORE, Fact, Results
from factstore.runtime import Runtime
from factstore.storage.database import Database, Tx, exists, open_backend
from factstore.storage.tables import facts, fulltext

_WORD_WEIGHT = 0.2  # facts are short, and questions use other words
_POOL = 100
_INDIRECT = 0.9


@dataclass(frozen=True, slots=True)
class Filter:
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
    """Best first. `meanings` are texts to match by meaning in place of the query, each by itself."""
    scorer, pool = Scorer(runtime, Query.of(text, longest_phrase=4), meanings), max(_POOL, limit)
    while limit > 0:
        scores, more = scorer.scores("facts", pool, _WORD_WEIGHT)
        with runtime.db.read() as tx:
            hits = _best(tx, scores, limit, wanted)
        if len(hits) >= limit or not more:
            return Results(
                sorted(hits, key=lambda hit: (-(hit.score or 0), -round(hit.confidence, 3)))[:limit]
            )
        pool *= 10
    return Results()


def _best(tx: Tx, scores: dict[int, float], limit: int, wanted: Callable[[Fact], bool]) -> list[Fact]:
    ranked = sorted(scores, key=lambda number: (-scores[number], -number))
    hits: dict[str, Fact] = {}
    page = min(limit + 2, 500)
    while ranked and len(hits) < limit:
        for fact in facts.scored(tx, {number: round(scores[number], 4) for number in ranked[:page]}):
            if fact.superseded_by and not wanted(fact):  # it leads to what replaced it
                score = round((fact.score or 0) * _INDIRECT, 4)
                fact = replace(facts.current(tx, fact), score=score, via=f"its earlier version {fact.id}")
            if wanted(fact) and (fact.id not in hits or (fact.score or 0) > (hits[fact.id].score or 0)):
                hits[fact.id] = fact
        ranked, page = ranked[page:], 500
    return list(hits.values())


def by_words(tx: Tx, text: str, limit: int) -> list[Fact]:
    """For a writer, which must not wait for an embedder."""
    words = Query.of(text).words
    return _best(tx, fulltext.best(tx, "facts", words, _POOL) if words else {}, limit, Filter())[:limit]


def with_global(
    runtime: Runtime, text: str, limit: int, wanted: Filter, hits: Results[Fact]
) -> Results[Fact]:
    """Scores are relative to each store's best, so the project's own go first among equals."""
    if runtime.db.backend.is_global or not exists(global_store()):
        return hits
    with closing(open_backend(global_store())) as backend:
        db = Database(backend, "default", runtime.db.redact)
        found = rank(
            replace(runtime, db=db, vectors=runtime.vectors.for_another_store()), text, limit, wanted
        )
    marked = [replace(fact, via=GLOBAL_STORE, score=(fact.score or 0) * _INDIRECT) for fact in found]
    return Results(sorted([*hits, *marked], key=lambda hit: -(hit.score or 0))[:limit])


def recall(
    runtime: Runtime, text: str, limit: int, wanted: Filter, *, connected: bool, include_global: bool
) -> Results[Fact]:
    hits = rank(runtime, text, limit, wanted)
    if include_global:
        hits = with_global(runtime, text, limit, wanted, hits)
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
