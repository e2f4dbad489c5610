"""Turns records into the rows that the report's script reads."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from factstore.records import Episode, Event, Fact, Proposal, Run
from factstore.records.changes import FactChange
from factstore.storage.tables.edges import Link
from factstore.text.normalise import shorten
from factstore.text.sameness import sameness

Row = dict[str, Any]

_MOST_QUOTES = 20  # of each fact
_TEXT_LENGTH = 600  # characters of a quote or a proposal


def minute(time: datetime) -> str:
    """Return a time in UTC as text that sorts as the time does."""
    return time.isoformat()[:16]


def picked(record: object, names: str) -> Row:
    """Return the named fields. Only what the page shows goes into a file that may be sent to others."""
    return {name: getattr(record, name) for name in names.split()}


def fact_row(fact: Fact, mask: Callable[[str], str]) -> Row:
    """`mask` is for the keys of its metadata, which `masked` leaves as they are."""
    names = (
        "id content section status reinforcements superseded_by pinned path branch imported by_agent disputed"
    )
    return picked(fact, names) | {
        "conflicts": tuple(fact.conflicts),
        "said_at": minute(fact.said_at),
        "expires_at": fact.expires_at and minute(fact.expires_at),
        "metadata": mask(json.dumps(fact.metadata, ensure_ascii=False, indent=1)) if fact.metadata else None,
    }


def event_rows(
    events: Sequence[Event],
    facts: Mapping[str, Fact],
    links: Mapping[str, Link],
    changes: Iterable[FactChange],
) -> list[Row]:
    """Return a row for each event, latest first. One about a fact that is not in `facts` has no details."""
    statements = dict(_kinds_of_statement(events))
    effects = {(change.run, change.kind, change.id, change.old_id) for change in changes}
    quotes: Counter[str] = Counter()
    moves: dict[tuple[str, str], Row] = {}
    found = []
    for event in reversed(events):
        row: Row = {
            "verb": statements.get(event.id, event.verb),
            "run": event.run,
            "undone_by": event.undone_by,
        }
        row |= {"fact": event.subject, "other": event.object, "said_at": minute(event.said_at)}
        if link := links.get(event.subject):
            row |= {"fact": link.source, "other": link.target}
            row["relation"] = link.relation if {link.source, link.target} <= facts.keys() else None
        elif fact := facts.get(event.subject):
            if event.verb == "supersede" and (event.run, "replaced", event.object, fact.id) in effects:
                row |= {"fact": event.object, "other": fact.id}  # it was the older of the two
            if event.verb == "move":
                row["moved_to"] = event.section or event.path or "the whole project"
                if (
                    move := moves.setdefault((event.run, fact.id), row)
                ) is not row:  # to a section and a path
                    move["moved_to"] = f"{row['moved_to']} and {move['moved_to']}"
                    continue
            if event.verb == "archive" and not event.undone_by:
                row["idle"] = (event.run, "archived", fact.id, fact.id) not in effects
            row |= {"session": event.session, "author": event.author, "imported": event.imported}
            row["branch"] = event.branch or (event.evidence and event.evidence.branch)
            if event.evidence and not event.object:
                row["role"] = event.evidence.role
                quotes[fact.id] += 1
                if quotes[fact.id] <= _MOST_QUOTES:
                    row["quote"] = shorten(event.evidence.quote, _TEXT_LENGTH)
        if row["fact"]:
            found.append(row)
    return found


def change_row(change: FactChange) -> Row:
    row = picked(change, "kind id old new old_id section branch session title run")
    return row | {"changed_at": minute(change.changed_at)}


def _kinds_of_statement(events: Sequence[Event]) -> Iterator[tuple[int, str]]:
    """Tell what each statement did: add a fact, add a version of one, reinforce it, or only repeat it."""
    replacing = {(event.run, event.subject) for event in events if event.verb == "supersede"}
    sessions: dict[str, set[str | None]] = defaultdict(set)
    for event in (event for event in events if event.verb == "state"):
        earlier = sessions[event.subject]
        if not earlier:
            yield event.id, "version" if (event.run, event.subject) in replacing else "add"
        else:
            yield event.id, "repeat" if event.session and event.session in earlier else "reinforce"
        if not event.undone_by:
            earlier.add(event.session)


def stopped_rows(proposals: Iterable[Proposal]) -> list[Row]:
    """Return the held and rejected proposals, latest first. What a run stopped for one reason is one row."""
    groups: dict[object, list[Proposal]] = defaultdict(list)
    for p in sorted(proposals, key=lambda proposal: -proposal.id):
        groups[p.run, p.verdict, p.type, p.target, sameness(p.content), p.reason].append(p)
    return [
        picked(group[0], "run verdict type target reason session")
        | {name: shorten(getattr(group[0], name), _TEXT_LENGTH) for name in ("content", "quote")}
        | {"times": len(group)}
        for group in groups.values()
    ]


def run_row(run: Run, stopped: Counter[tuple[str, str]]) -> Row:
    row = picked(run, "id kind model model_calls input_tokens output_tokens cost undone_by")
    row |= {"started_at": minute(run.started_at), "unfinished": run.finished_at is None}
    row["errors"] = tuple(dict.fromkeys(run.errors))
    return row | {verdict: stopped[run.id, verdict] for verdict in ("held", "rejected")}


def episode_row(episode: Episode) -> Row:
    story = [line for line in episode.narrative.splitlines() if line.strip() and line not in episode.lessons]
    row = picked(episode, "title author outcome") | {"story": tuple(story), "lessons": tuple(episode.lessons)}
    return row | {"id": episode.session, "ended_at": minute(episode.ended_at)}
