"""Searches messages and episodes, and reads long messages page by page."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from factstore.errors import BadInputError, NotFoundError
from factstore.recall.query import EXACT_BONUS, POOL_GROWTH, SCORE_DIGITS, Query, Scorer
from factstore.records import SPEECH, Episode, Hit, Message, Page, Results
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, lookup
from factstore.storage.tables.lookup import Where
from factstore.text import user_patterns
from factstore.text.claims import roots
from factstore.text.normalise import shorten, storable

_POOL = 200  # candidates to start with
_WORD_WEIGHT = 0.6  # the rest is meaning
_NEIGHBOURS = ((1, 0.3), (2, 0.2))  # a neighbour's distance, and the share of its score that a message gains
_SPEAKER_WEIGHT = 1.5  # for the speaker whom the query names, or else the user
_TOOL_WEIGHT = 0.7  # for tool calls, their results and injected text
_EXACT_LEAD = 3  # added for an exact match after the weights, so that no weight outdoes it
_RARITY_POWER = 0.5  # a word found in n episodes counts 1 / n to this power

_MOST_LINES = 6  # in an excerpt
_ID_DIGITS = 18  # a number this long may not fit the database's integers
# In characters.
_LONG_MESSAGE = 600  # a longer message is shown by its matching lines
_BEFORE_MATCH = 80  # shown of a line before its first match
_LINE_READ, _LINE_SHOWN = 400, 300  # of a matching line, before and after white space is collapsed
_PREFIX = 4  # of a wanted word, to skip quickly the lines that cannot match
_PAGE = 8000


def scores(runtime: Runtime, query: Query, where: Where, least: int) -> list[tuple[Any, float]]:
    """Return pairs of a message's row (id, session, no text) and score, best first. Tries for `least` of them."""
    scorer, pool = Scorer(runtime, query), max(_POOL, least)
    while True:
        own, more = scorer.scores("messages", pool, _WORD_WEIGHT)
        with runtime.db.read() as tx:
            rows = {row.id: row for row in lookup.outlines(tx, list(own), where)}
        if len(rows) >= least or not more:
            break
        pool *= POOL_GROWTH
    speakers = {
        row.name
        for row in rows.values()
        if row.kind in SPEECH and row.name and row.name.casefold() in query.words
    }
    score_at = {(row.session, row.position): own[row.id] for row in rows.values()}

    def score(row: Any) -> float:
        near = sum(
            share * score_at.get((row.session, position), 0)
            for distance, share in _NEIGHBOURS
            for position in (row.position - distance, row.position + distance)
        )
        favoured = row.name in speakers if speakers else row.kind in ("prompt", "answer")
        weight = _SPEAKER_WEIGHT if favoured else 1 if row.kind in SPEECH else _TOOL_WEIGHT
        if own[row.id] > EXACT_BONUS:
            return float(_EXACT_LEAD + (own[row.id] - EXACT_BONUS + near) * weight)
        return float((own[row.id] + near) * weight)

    return sorted(((row, score(row)) for row in rows.values()), key=lambda pair: (-pair[1], -pair[0].id))


def search(runtime: Runtime, text: str, limit: int, where: Where, around: int) -> Results[Hit]:
    query = Query.of(text)
    best = scores(runtime, query, where, limit)[: max(0, limit)]
    wanted = set(roots(query.text))
    with runtime.db.read() as tx:
        found = [(message, score) for row, score in best for message in lookup.by_id(tx, row.id)]
        return Results(_hit(tx, m, score, _matching_lines(m.text, wanted), around) for m, score in found)


def _matching_lines(text: str, wanted: set[str]) -> list[tuple[int, str]]:
    """Return a long message's matching lines with their numbers, those with the most wanted words first."""
    if len(text) <= _LONG_MESSAGE:
        return []
    prefixes = [word[:_PREFIX] for word in wanted]
    counts = {}
    for number, line in enumerate(text.split("\n"), 1):
        lower = line.lower()
        may_match = not line.isascii() or any(prefix in lower for prefix in prefixes)
        if may_match and (shared := wanted.intersection(roots(line))):
            start = min((lower.find(word) for word in shared if word in lower), default=0) - _BEFORE_MATCH
            counts[number, f"…{line[start:]}" if start > 0 else line] = len(shared)
    return sorted(counts, key=lambda line: -counts[line])


def search_regex(runtime: Runtime, pattern: str, limit: int, where: Where, around: int) -> Results[Hit]:
    """Return the messages that match a regular expression, newest first."""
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
        raise BadInputError(
            f"The search took over {user_patterns.SECONDS} s. Simplify the pattern, or add a filter."
        ) from error
    return hits


def _lines_at(text: str, matches: Iterator[Any]) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line in which a match starts."""
    number, counted_to, line_end = 1, 0, -1
    for match in matches:
        if match.start() > line_end:
            number, counted_to = number + text.count("\n", counted_to, match.start()), match.start()
            start = max(text.rfind("\n", 0, counted_to) + 1, counted_to - _BEFORE_MATCH)
            line_end = end if (end := text.find("\n", counted_to)) >= 0 else len(text)
            yield number, text[start : min(line_end, start + _LINE_READ)]


def _hit(tx: Tx, message: Message, score: float, lines: list[tuple[int, str]], around: int) -> Hit:
    excerpt = message.text
    if len(excerpt) > _LONG_MESSAGE:
        numbered = [f"{number}: {shorten(line, _LINE_SHOWN)}" for number, line in sorted(lines[:_MOST_LINES])]
        excerpt = "\n".join(numbered) or shorten(excerpt, _LONG_MESSAGE)
    before, after = lookup.around(tx, message, around) if around else ([], [])
    found: dict[str, Any] = {
        "score": round(score, SCORE_DIGITS),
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
            if id.isdecimal() and len(id) < _ID_DIGITS
            else lookup.by_pointer(tx, storable(id))
        )
    if not found:
        raise NotFoundError(f"There is no message with the id {id!r}. `search` gives the ids.")
    text = found[0].text
    pages = max(1, -(-len(text) // _PAGE))
    if not 1 <= page <= pages:
        raise NotFoundError(f"Message {id} has no page {page}. It has pages 1 to {pages}.")
    return Page(found[0].id, page, pages, text[(page - 1) * _PAGE : page * _PAGE])


def search_episodes(runtime: Runtime, text: str | None) -> Results[Episode]:
    """Rank episodes by the query's words, rare words counting most. They are few enough to need no index."""
    with runtime.db.read() as tx:
        everything = episodes.listed(tx)
    if not text:
        return everything
    wanted = set(roots(text))
    shared = [
        (episode, wanted.intersection(roots(f"{episode.title} {episode.narrative}")))
        for episode in everything
    ]
    rarity = {word: 1 / (sum(word in words for _, words in shared) or 1) ** _RARITY_POWER for word in wanted}
    shared.sort(key=lambda pair: -sum(rarity[word] for word in pair[1]))
    return Results(episode for episode, words in shared if words)
