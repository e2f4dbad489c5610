"""Searches messages and notes, and reads long messages page by page."""

import heapq
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from factstore.errors import BadInputError, NotFoundError
from factstore.recall import notes
from factstore.recall.message_ranking import count, ranked
from factstore.recall.query import MOST_COUNTED, SCORE_DIGITS, Paging, Query, Scorer
from factstore.records import Hit, Message, Page, Results, SearchMode
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import lookup
from factstore.storage.tables.lookup import Outline, Where
from factstore.text import user_patterns
from factstore.text.claims import roots
from factstore.text.normalise import shorten, storable

_MOST_LINES = 6  # in an excerpt
_ID_DIGITS = 18  # a number this long may not fit the database's integers
# In characters.
_LONG_MESSAGE = 600  # a longer message is shown by its matching lines
_BEFORE_MATCH = 80  # shown of a line before its first match
_LINE_READ, _LINE_SHOWN = 400, 300  # of a matching line, before and after white space is collapsed
_PREFIX = 4  # of a wanted word, to skip quickly the lines that cannot match
_PAGE = 8000


def scores(runtime: Runtime, query: Query, where: Where, least: int) -> list[tuple[Outline, float]]:
    """Return pairs of a message's outline and score, best first. Tries for `least` of them."""
    scorer = Scorer(runtime, "messages", query)
    with scorer.read() as tx:
        return ranked(tx, scorer, query, where, least)


def search(
    runtime: Runtime, text: str, mode: SearchMode, paging: Paging, where: Where, around: int
) -> Results[Hit]:
    query = Query.of(text, mode=mode)
    scorer, wanted = Scorer(runtime, "messages", query), set(roots(query.text))
    with scorer.read() as tx:
        noted = notes.scored(tx, query, where)
        total = count(tx, scorer, query, where) + len(noted) if paging.total else None
        found: list[tuple[Outline | Message, float]] = [*noted, *ranked(tx, scorer, query, where, paging.end)]
        found.sort(key=lambda pair: -pair[1])
        hits = [
            _hit(tx, message, score, _matching_lines(message.text, wanted), around)
            for row, score in found[paging.offset : paging.end]
            for message in ([row] if isinstance(row, Message) else lookup.by_id(tx, row.id))
        ]
    return paging.filled(hits, total, scorer.note)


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


def search_regex(
    runtime: Runtime, pattern: str, mode: SearchMode, paging: Paging, where: Where, around: int
) -> Results[Hit]:
    """Return the messages that match a regular expression, newest first."""
    if mode not in ("words", "both"):
        raise BadInputError(f"A regular expression cannot be searched by {mode!r}. Leave out the mode.")
    deadline, hits = time.monotonic() + user_patterns.SECONDS, list[Hit]()
    seen, enough = 0, max(paging.end, MOST_COUNTED) if paging.total else paging.end
    compiled = user_patterns.compile_pattern(pattern, by_line=True)
    try:
        with runtime.db.read() as tx:
            sources = lookup.newest_first(tx, where), notes.passing(tx, where)
            for message in heapq.merge(*sources, key=lambda message: message.said_at, reverse=True):
                if seen >= enough:
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if lines := dict(_lines_at(message.text, compiled.finditer(message.text, timeout=left))):
                    if paging.offset <= seen < paging.end:
                        hits.append(_hit(tx, message, 1, list(lines.items()), around))
                    seen += 1
    except TimeoutError as error:
        raise BadInputError(
            f"The search took over {user_patterns.SECONDS} s. Simplify the pattern, or add a filter."
        ) from error
    return paging.filled(hits, seen if paging.total else None)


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
    if len(excerpt) > _LONG_MESSAGE and message.kind != "note":
        numbered = [f"{number}: {shorten(line, _LINE_SHOWN)}" for number, line in sorted(lines[:_MOST_LINES])]
        excerpt = "\n".join(numbered) or shorten(excerpt, _LONG_MESSAGE)
    before, after = lookup.around(tx, message, around) if around and message.kind != "note" else ([], [])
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
        ) or [note for note in notes.passing(tx, Where()) if str(note.id) == id]
    if not found:
        raise NotFoundError(f"There is no message with the id {id!r}. `search` gives the ids.")
    text = found[0].text
    pages = max(1, -(-len(text) // _PAGE))
    if not 1 <= page <= pages:
        raise NotFoundError(f"Message {id} has no page {page}. It has pages 1 to {pages}.")
    return Page(found[0].id, page, pages, text[(page - 1) * _PAGE : page * _PAGE])
