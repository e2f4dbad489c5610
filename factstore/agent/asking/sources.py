"""Finds the facts and messages that may answer a question, and shows them to a model under labels."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from factstore.jobs import prompts
from factstore.recall import passages
from factstore.recall.facts import Filter, recall
from factstore.recall.query import Paging, Query
from factstore.records import GLOBAL_STORE, Citation, Fact, in_words
from factstore.runtime import Runtime
from factstore.text.budget import characters, fit
from factstore.text.escaping import printable
from factstore.text.times import with_weekday

_MOST_FACTS = 15
_FACTS_SHARE = 3  # they take at most a third of the room, since the messages have the reasons and details
_LABEL = 6  # characters, with the space and the line break


class Source(NamedTuple):
    citation: Citation
    line: str  # without its label
    day: date
    heading: str = ""  # a message's day


def search(runtime: Runtime, text: str, room: int) -> list[Source]:
    """Return facts and messages in turn, best first, for about `room` characters."""
    found = recall(
        runtime,
        text,
        Paging(_MOST_FACTS),
        Filter(),
        "both",
        connected=False,
        include_global=runtime.sees_global,
        other_branches=False,
    )
    facts = (_of_fact(runtime, fact) for fact in found)
    said = map(_of_passage, passages.find(runtime, Query.of(text), room))
    return in_turn([fit(facts, room // _FACTS_SHARE, lambda source: source.line, characters), said])


def _of_fact(runtime: Runtime, fact: Fact) -> Source:
    content = runtime.db.redact.mask(in_words(fact))
    mark = " (disputed)" if fact.conflicts or fact.disputed else ""
    mark += " (by the agent)" if fact.by_agent else ""
    mark += " (global)" if fact.via == GLOBAL_STORE else ""
    day = fact.said_at.date()
    return Source(Citation("fact", fact.id, content, fact.said_at), f"{day}{mark}: {content}", day)


def _of_passage(passage: passages.Passage) -> Source:
    said, is_old = passage.message, bool(passage.retired)
    citation = Citation(
        "message", said.id, passage.text, said.said_at, passage.speaker, said.session, said.message_id, is_old
    )
    return Source(citation, passage.line, said.said_on, f"On {with_weekday(said.said_on)}:")


def in_turn(rankings: Iterable[Iterable[Source]]) -> list[Source]:
    """Merge rankings: the first of each, then the second of each. Each source comes once."""
    merged: dict[str | int, Source] = {}
    for source in filter(None, chain.from_iterable(zip_longest(*rankings))):
        merged.setdefault(source.citation.id, source)
    return list(merged.values())


def labelled(best_first: Sequence[Source], room: int) -> dict[str, Source]:
    """Return those that fit into `room` characters by label, oldest first. No label depends on a random id."""
    facts, said, headed = list[Source](), list[Source](), set()
    for source in best_first:
        heading = "" if _group(source) in headed else source.heading
        if (size := characters(printable(heading + source.line)) + _LABEL) <= room:
            room -= size
            headed.add(_group(source))
            (facts if source.citation.kind == "fact" else said).append(source)
    facts.sort(key=lambda source: source.line)
    said.sort(key=lambda source: (source.citation.said_at, source.citation.id))
    return {
        f"{letter}{n}": source
        for letter, kind in (("F", facts), ("M", said))
        for n, source in enumerate(kind, 1)
    }


def _group(source: Source) -> tuple[str | None, str]:
    return source.citation.session, source.heading


def block(shown: dict[str, Source]) -> str:
    return prompts.block("memory", _lines(shown)) or "Nothing was found."


def _lines(shown: dict[str, Source]) -> Iterator[str]:
    for (_, heading), labels in groupby(shown, lambda label: _group(shown[label])):
        yield heading or "Facts:"
        yield from (f"{label} {shown[label].line}" for label in labels)
