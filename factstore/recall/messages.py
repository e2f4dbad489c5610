"""Searching what was said."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from factstore.errors import FactStoreError
from factstore.recall.query import Query, Scorer
from factstore.records import SPEECH, Episode, Hit, Message, Page, Results
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, lookup
from factstore.storage.tables.lookup import Where
from factstore.text import user_patterns
from factstore.text.claims import roots
from factstore.text.normalise import shorten, storable

_WORD_WEIGHT = 0.6
_POOL = 200
_NEIGHBOURS = ((1, 0.3), (2, 0.2))  # how far off, and the share of its score that a message gains
_SPEAKER = 1.5  # for the speaker whom the query names, or else the user
_TOOL_TRAFFIC = 0.7
_LONG = 600  # characters; a longer message is shown by its matching lines
_MOST_LINES = 6
PAGE = 8000  # characters


def scores(runtime: Runtime, query: Query, where: Where, least: int) -> list[tuple[Any, float]]:
    """Rows of id and session, with their scores, best first."""
    scorer, pool = Scorer(runtime, query), max(_POOL, least)
    while True:
        own, more = scorer.scores("messages", pool, _WORD_WEIGHT)
        with runtime.db.read() as tx:
            rows = {row.id: row for row in lookup.outlines(tx, list(own), where)}
        if len(rows) >= least or not more:
            break
        pool *= 10
    named = {
        row.name
        for row in rows.values()
        if row.kind in SPEECH and row.name and row.name.casefold() in query.words
    }

    at = {(row.session, row.position): own[row.id] for row in rows.values()}

    def score(row: Any) -> float:
        near = sum(
            share * at.get((row.session, position), 0)
            for distance, share in _NEIGHBOURS
            for position in (row.position - distance, row.position + distance)
        )
        favoured = row.name in named if named else row.kind in ("prompt", "answer")
        weight = _SPEAKER if favoured else 1 if row.kind in SPEECH else _TOOL_TRAFFIC
        exact = float(own[row.id] > 1)  # which no weight may outdo
        return float(exact * 3 + (own[row.id] - exact + near) * weight)

    return sorted(((row, score(row)) for row in rows.values()), key=lambda pair: (-pair[1], -pair[0].id))


def search(runtime: Runtime, text: str, limit: int, where: Where, around: int) -> Results[Hit]:
    query = Query.of(text)
    best = scores(runtime, query, where, limit)[: max(0, limit)]
    wanted = set(roots(query.text))
    with runtime.db.read() as tx:
        found = [(message, score) for row, score in best for message in lookup.by_id(tx, row.id)]
        return Results(_hit(tx, m, score, matching_lines(m.text, wanted), around) for m, score in found)


def matching_lines(text: str, wanted: set[str]) -> list[tuple[int, str]]:
    """Numbered, those with the most of the wanted words first."""
    lower = [word[:4] for word in wanted]
    counts = {}
    for number, line in enumerate(text.split("\n"), 1) if len(text) > _LONG else ():
        if (not line.isascii() or any(word in line.lower() for word in lower)) and (
            shared := wanted.intersection(roots(line))
        ):
            at = max(0, min((n for word in shared if (n := line.lower().find(word)) >= 0), default=0) - 80)
            counts[number, "…" * bool(at) + line[at:]] = len(shared)
    return sorted(counts, key=lambda line: -counts[line])


def search_regex(runtime: Runtime, pattern: str, limit: int, where: Where, around: int) -> Results[Hit]:
    """Newest first."""
    deadline, hits = time.monotonic() + user_patterns.SECONDS, Results[Hit]()
    compiled = user_patterns.compile_pattern(pattern, by_line=True)
    try:
        with runtime.db.read() as tx:
            for message in lookup.newest_first(tx, where):
                if len(hits) >= limit:
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if lines := dict(_lines_at(message.text, compiled.finditer(message.text, timeout=left))):
                    hits.append(_hit(tx, message, 1, list(lines.items()), around))
    except TimeoutError as error:
        raise FactStoreError(
            f"The search took over {user_patterns.SECONDS} s. Simplify the pattern, or add a filter."
        ) from error
    return hits


def _lines_at(text: str, matches: Iterator[Any]) -> Iterator[tuple[int, str]]:
    number, counted_to, line_end = 1, 0, -1
    for match in matches:
        if match.start() > line_end:
            number, counted_to = number + text.count("\n", counted_to, match.start()), match.start()
            start = max(text.rfind("\n", 0, counted_to) + 1, counted_to - 80)
            line_end = end if (end := text.find("\n", counted_to)) >= 0 else len(text)
            yield number, text[start : min(line_end, start + 400)]


def _hit(tx: Tx, message: Message, score: float, lines: list[tuple[int, str]], around: int) -> Hit:
    excerpt = message.text
    if len(excerpt) > _LONG:
        excerpt = "\n".join(
            f"{n}: {shorten(line, 300)}" for n, line in sorted(lines[:_MOST_LINES])
        ) or shorten(excerpt, _LONG)
    before, after = lookup.around(tx, message, around) if around else ([], [])
    found: dict[str, Any] = {
        "score": round(score, 4),
        "excerpt": excerpt,
        "matching_lines": len(lines),
        "before": before,
        "after": after,
    }
    return Hit(**asdict(message) | found)


def read(runtime: Runtime, id: int | str, page: int) -> Page:
    id = str(id).removeprefix("#")  # as `search` prints it
    with runtime.db.read() as tx:
        found = (
            lookup.by_id(tx, int(id))
            if id.isdecimal() and len(id) < 18
            else lookup.by_pointer(tx, storable(id))
        )
    if not found:
        raise FactStoreError(f"There is no message with the id {id!r}. `search` gives the ids.")
    text = found[0].text
    pages = max(1, -(-len(text) // PAGE))
    if not 1 <= page <= pages:
        raise FactStoreError(f"Message {id} has pages 1 to {pages}.")
    return Page(found[0].id, page, pages, text[(page - 1) * PAGE : page * PAGE])


def search_episodes(runtime: Runtime, text: str | None) -> Results[Episode]:
    """Those with the query's words, the rarest words counting most. Episodes are few enough to read."""
    with runtime.db.read() as tx:
        everything = episodes.listed(tx)
    if not text:
        return everything
    wanted = set(roots(text))
    shared = [
        (episode, wanted.intersection(roots(f"{episode.title} {episode.narrative}")))
        for episode in everything
    ]
    rarity = {word: 1 / (sum(word in words for _, words in shared) or 1) ** 0.5 for word in wanted}
    shared.sort(key=lambda pair: -sum(rarity[word] for word in pair[1]))
    return Results(episode for episode, words in shared if words)
