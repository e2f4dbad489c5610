"""Filters and ranks facts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import nlargest

from factstore.clock import EARLIEST, LATEST
from factstore.config import Settings
from factstore.ledger import reading
from factstore.recall import shared, times
from factstore.recall.nearness import favouring
from factstore.recall.query import MOST_COUNTED, POOL_GROWTH, SCORE_DIGITS, Paging, Query, Scorer, Scores
from factstore.recall.staleness import stale_lower
from factstore.recall.weights import WEIGHTS
from factstore.records import GLOBAL_STORE, Fact, Results, SearchMode
from factstore.records.shown import page_of
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, fulltext, metadata_index
from factstore.text.metadata import Selector

ON_ANY_BRANCH = ("active", "unmerged")  # the statuses of the facts that hold somewhere

_LONGEST_PHRASE = 4  # terms; a longer query is not looked for word for word
_POOL = 100  # candidates to start with
_CONFIDENCE_DIGITS = 3  # a smaller difference breaks no tie
_BATCH = 500  # facts read at a time
_FEW_MATCHES = 5000  # of a `where`, which are then ranked alone; with more, the candidates are sifted
_SPARE = 2  # read beyond the limit at first, in case the filter drops some


@dataclass(frozen=True, slots=True)
class Filter:
    """Which facts are wanted."""

    statuses: Sequence[str] = ("active",)
    section: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    in_hand: str | None = None  # a path whose facts are favoured; it leaves none out
    where: Selector | None = None

    @classmethod
    def of(
        cls,
        settings: Settings,
        status: str,
        section: str | None,
        since: datetime | None = None,
        until: datetime | None = None,
        *,
        where: object = None,
    ) -> "Filter":
        return cls(
            facts.statuses(status),
            settings.section(section) if section else None,
            since,
            until,
            where=Selector.of(where),
        )

    def test(self, tx: Tx, as_of: datetime = LATEST) -> Callable[[Fact], bool]:
        """Return the test for a fact of this store. A fact is in time if any of its evidence is."""
        span = self.since or EARLIEST, self.until or LATEST
        in_time = set(events.stated_within(tx, [span]).values()) if self.since or self.until else None
        return lambda fact: (
            fact.status in self.statuses
            and self.section in (None, fact.section)
            and (in_time is None or fact.id in in_time)
            and self.has_metadata(tx, fact, as_of)
        )

    def has_metadata(self, tx: Tx, fact: Fact, as_of: datetime = LATEST) -> bool:
        """Whether any of the fact's events matches `where`. The fact itself shows the latest."""
        if self.where is None or self.where.matches(fact.metadata):
            return True
        history = events.about(tx, [fact.id]) if fact.metadata else []
        return any(self.where.matches(e.metadata) for e in history if not e.undone_by and e.said_at <= as_of)


def rank(
    runtime: Runtime, text: str, limit: int, meanings: Sequence[str] = (), wanted: Filter = Filter()
) -> Results[Fact]:
    """Return the active facts that are most like a text. Any `meanings` replace it in the search by meaning."""
    scorer = Scorer(runtime, "facts", Query.like(text, _LONGEST_PHRASE), meanings)
    with scorer.read() as tx:
        return Results(_enough(tx, lambda pool: scorer.scores(tx, pool), limit, wanted.test(tx)))


def find(
    runtime: Runtime, text: str, paging: Paging, wanted: Filter = Filter(), mode: SearchMode = "both"
) -> Results[Fact]:
    """Return the facts that answer a query. Unlike `rank`, it heeds dates and ignores a word that all facts have."""
    query = Query.of(text, _LONGEST_PHRASE, mode)
    scorer = Scorer(runtime, "facts", query)
    with scorer.read() as tx:
        when, test = times.asked(query.text, tx.clock(), lambda words: _time_of(tx, words)), wanted.test(tx)
        if wanted.where:
            scorer.among = metadata_index.few_facts(tx, wanted.where, _FEW_MATCHES)

        def scores(pool: int) -> Scores:
            if when is None:
                found = scorer.scores(tx, pool, strict=True)
            else:
                found = _in_time(tx, scorer, pool * times.POOL_GROWTH, when)
            if wanted.where and scorer.among is None:
                kept = metadata_index.facts_among(tx, wanted.where, list(found.own))
                found = Scores({n: found.own[n] for n in kept}, found.exact & kept, found.more)
            return favouring(tx, wanted.in_hand, found) if wanted.in_hand else found

        hits = counted = stale_lower(
            runtime.project_files(), lambda n: _enough(tx, scores, n, test), paging.end
        )
        if paging.total and len(hits) == paging.end:  # a wider pool may change the order, so it only counts
            counted = _enough(tx, scores, MOST_COUNTED, test)
        return paging.of(hits, len(counted) if paging.total else None, scorer.note)


def _time_of(tx: Tx, words: list[str]) -> datetime | None:
    found = facts.scored(tx, dict.fromkeys(fulltext.with_all(tx, "facts", words), 0))
    return next((fact.said_at for fact in found if fact.status != "undone"), None)


def _in_time(tx: Tx, scorer: Scorer, pool: int, when: times.When) -> Scores:
    """Put the facts that were said then, or speak of then, ahead. A date's words match only those."""
    whole = scorer.scores(tx, pool, strict=True)
    own = scorer.scores(tx, pool, strict=True, only=when.other_words).own if when.other_words else whole.own
    then = events.stated_among(tx, when.spans, list(whole.own | own))
    if when.is_all_that_is_asked:
        then |= events.stated_within(tx, when.spans).keys()
    for number in nlargest(times.MOST_READ, whole.own.keys() - then, key=lambda n: (whole.own[n], n)):
        if any(when.is_spoken_of(f.content, f.said_at.date()) for f in facts.scored(tx, {number: 0})):
            then.add(number)
    least = WEIGHTS.only_then if when.is_all_that_is_asked else 0
    best_of = {n: max(least, own.get(n, 0), whole.own.get(n, 0)) for n in then}
    own = own | {number: score * WEIGHTS.then for number, score in best_of.items() if score}
    best = max([1, *own.values()])
    return whole._replace(own=dict.fromkeys(whole.exact, 0.0) | {n: score / best for n, score in own.items()})


def _enough(
    tx: Tx, scores: Callable[[int], Scores], limit: int, wanted: Callable[[Fact], bool]
) -> list[Fact]:
    """Return the best facts that pass the filter. The pool of candidates grows until there are enough."""
    pool = max(_POOL, limit)
    while limit > 0:
        own, exact, more = scores(pool)
        hits = _best(tx, own | {number: own[number] + WEIGHTS.exact for number in exact}, limit, wanted)
        if len(hits) >= limit or not more:
            hits.sort(key=lambda hit: (-(hit.score or 0), -round(hit.confidence, _CONFIDENCE_DIGITS)))
            return hits[:limit]
        pool *= POOL_GROWTH
    return []


def _best(tx: Tx, scores: dict[int, float], limit: int, wanted: Callable[[Fact], bool]) -> list[Fact]:
    """Read the best scored facts in batches, until at least `limit` pass the filter or none is left."""
    newest_first = sorted(scores, reverse=True)
    ranked = sorted(newest_first, key=scores.__getitem__, reverse=True)
    hits: dict[str, Fact] = {}
    current = facts.Current(tx)
    batch = min(limit + _SPARE, _BATCH)
    while ranked and _count_ahead_of(scores[ranked[0]], hits.values()) < limit:
        for fact in facts.scored(
            tx, {number: round(scores[number], SCORE_DIGITS) for number in ranked[:batch]}
        ):
            if fact.superseded_by and not wanted(fact):  # return its current version instead
                score = round((fact.score or 0) * WEIGHTS.indirect, SCORE_DIGITS)
                fact = replace(current(fact), score=score, via=f"its earlier version {fact.id}")
            if fact.status == "unmerged":
                fact = replace(fact, score=round((fact.score or 0) * WEIGHTS.indirect, SCORE_DIGITS))
            if wanted(fact) and (fact.id not in hits or (fact.score or 0) > (hits[fact.id].score or 0)):
                hits[fact.id] = fact
        ranked, batch = ranked[batch:], _BATCH
    return list(hits.values())


def _count_ahead_of(score: float, hits: Collection[Fact]) -> int:
    """Facts of other branches are lowered once they are read, and must not crowd out those that hold here."""
    return sum(hit.status != "unmerged" or (hit.score or 0) >= score for hit in hits)


def by_words(tx: Tx, text: str, limit: int, statuses: Sequence[str] = ("active",)) -> list[Fact]:
    """Rank facts by words alone. This is for use during a write, which must not wait for an embedder."""
    words = Query.like(text).words
    hits = _best(
        tx, fulltext.best(tx, "facts", words, _POOL) if words else {}, limit, Filter(statuses).test(tx)
    )
    return sorted(hits, key=lambda hit: hit.status == "unmerged")[:limit]


def in_global_store(
    runtime: Runtime, text: str, paging: Paging, wanted: Filter = Filter(), mode: SearchMode = "both"
) -> Results[Fact]:
    """Like `find`, for the global facts that no fact of this scope overrules."""

    def search(limit: int) -> Results[Fact]:
        first = Paging(limit, total=paging.total)
        return runtime.from_global(
            lambda other: find(other, text, first, wanted, mode), Results(), asked=True
        )

    limit = paging.end
    while True:
        found = search(limit)
        with runtime.db.read() as tx:
            kept = [fact for fact in found if not shared.is_overruled(runtime, tx, fact)]
        dropped = len(found) - len(kept)
        if len(kept) >= paging.end or len(found) < limit:
            break
        limit += dropped
    # Each store's best scores alike, so the project's own are put ahead.
    hits = [replace(fact, via=GLOBAL_STORE, score=(fact.score or 0) * WEIGHTS.indirect) for fact in kept]
    return paging.of(hits, found.total and found.total - dropped, None)


def recall(
    runtime: Runtime,
    text: str,
    paging: Paging,
    wanted: Filter,
    mode: SearchMode,
    *,
    connected: bool,
    include_global: bool,
    other_branches: bool = True,
) -> Results[Fact]:
    if other_branches and "active" in wanted.statuses:
        wanted = replace(wanted, statuses=[*wanted.statuses, "unmerged"])
    from_the_start = Paging(paging.end, total=paging.total)
    found = find(runtime, text, from_the_start, wanted, mode)
    hits, total = list(found), found.total
    if include_global:
        more = in_global_store(runtime, text, from_the_start, wanted, mode)
        hits = shared.merged(hits, more)
        total = None if total is None else total + (more.total or 0)
    page = paging.of(hits, total, found.note)
    if connected:
        with runtime.db.read() as tx:
            page[:] = reading.with_neighbours(
                tx, page[:], paging.limit, lambda fact: wanted.has_metadata(tx, fact)
            )
    return page


def listed(
    runtime: Runtime, wanted: Filter, as_of: datetime | None, limit: int | None, offset: int
) -> Results[Fact]:
    """Return a page of the facts that pass the filter, now or as they stood at a time."""
    with runtime.db.read() as tx:
        if as_of is not None:
            return page_of(Results(filter(wanted.test(tx, as_of), reading.as_of(tx, as_of))), limit, offset)
        only = [*metadata_index.fact_matches(tx, wanted.where)]
        if wanted.since:
            only.append(events.was_stated([(wanted.since, LATEST)]))
        chosen = page_of(Results(facts.numbers(tx, wanted.statuses, wanted.section, only)), limit, offset)
        only.append(
            facts.numbered(min(chosen, default=0), max(chosen, default=0))
        )  # only these are read whole
        page = facts.listed(tx, wanted.statuses, wanted.section, only)
    page.total = chosen.total
    return page
