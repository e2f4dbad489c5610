"""Finds the facts and passages that bear on a query, and none where nothing does."""

from collections.abc import Iterable, Sequence

from factstore.recall import passages, times
from factstore.recall.facts import Filter, find
from factstore.recall.passages import Passage
from factstore.recall.query import Paging, Query
from factstore.records import Fact
from factstore.runtime import Runtime
from factstore.text.claims import roots, stem
from factstore.text.cues import FRAMING
from factstore.text.metadata import Selector
from factstore.text.terms import terms

LOOKED_AT = 5  # of the best facts or passages, to see whether any is relevant
_LEAST_SCORE = 0.25  # of a fact, against the best match
_RELATED = 0.3  # the cosine from which a text is close enough to a query
_VAGUE = set(roots(f"{FRAMING} add fix run change work look need want code file new test"))


def relevant_facts(runtime: Runtime, query: Query, limit: int, wanted: Filter) -> list[Fact]:
    hits = find(runtime, query.text, Paging(limit), wanted)
    found = [fact for fact in hits if (fact.score or 0) >= _LEAST_SCORE]
    best = found[:LOOKED_AT]
    is_indirect = any(fact.via for fact in best)  # so it was not its own text that matched
    return found if is_indirect or _any_is_relevant(runtime, query, [f.content for f in best]) else []


def relevant_passages(
    runtime: Runtime, query: Query, room: int, exclude_session: str | None, where: Selector | None
) -> list[Passage]:
    found = passages.find(runtime, query, room, exclude_session=exclude_session, where=where)
    texts = [f"{p.message.name or ''} {p.text} {p.message.said_on:%B %Y}" for p in found[: 2 * LOOKED_AT]]
    return found if _any_is_relevant(runtime, query, texts) else []


def _any_is_relevant(runtime: Runtime, query: Query, texts: Sequence[str]) -> bool:
    """Scores cannot tell, since they are relative to the best match, however poor that is."""
    when = times.asked(query.text, runtime.clock(), lambda _: None)
    if when and when.is_all_that_is_asked:
        return True
    wanted = telling((when and when.other_words) or query.words)
    if any(wanted.intersection(map(stem, terms(text))) for text in texts):
        return True
    return any(cosine >= _RELATED for cosine in _cosines(runtime, query.text, texts))


def telling(words: Iterable[str]) -> set[str]:
    """Return the stems of the words, without those that any task has."""
    found = set(map(stem, words))
    return found - _VAGUE or found


def _cosines(runtime: Runtime, text: str, others: Sequence[str]) -> list[float]:
    query = runtime.vectors.embed_queries([runtime.db.redact(text)]) if others else None
    vectors = None if query is None else runtime.vectors.embed(list(map(runtime.db.redact.mask, others)))
    return [0.0] * len(others) if query is None or vectors is None else list(vectors @ query[0])
