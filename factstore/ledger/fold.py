"""What the events about one family of facts add up to. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import inf
from typing import NamedTuple

from factstore.records import Event, Status

Rank = tuple[datetime, float, datetime]
Links = dict[str, set[str]]


class Standing(NamedTuple):
    status: Status
    reinforcements: int
    said_at: datetime
    superseded_by: str | None


def rank(event: Event) -> Rank:
    """Time is when it was said. On a tie, the message that arrived later is the later."""
    return event.said_at, event.evidence.message if event.evidence else inf, event.recorded_at


def reinforcements(events: Iterable[Event]) -> int:
    """Distinct sessions, where each direct call without one counts as one."""
    return len({event.session or event.id for event in events})


def fold(events: Sequence[Event]) -> dict[str, Standing]:
    stated: dict[str, list[Event]] = defaultdict(list)
    for event in sorted(events, key=rank):
        if event.verb == "state":
            stated[event.subject].append(event)
    latest = {fact: rank(said[-1]) for fact, said in stated.items()}
    archived = {e.subject for e in events if e.verb == "archive" and rank(e) >= latest[e.subject]}
    successors = _successors(events, latest)
    return {
        fact: Standing(
            "superseded" if fact in successors else "archived" if fact in archived else "active",
            reinforcements(said),
            said[-1].said_at,
            successors.get(fact),
        )
        for fact, said in stated.items()
    }


def _successors(events: Sequence[Event], latest: dict[str, Rank]) -> dict[str, str]:
    """A supersession only says that two facts conflict. Along a chain of them, later evidence wins."""
    replaces: Links = defaultdict(set)
    replaced_by: Links = defaultdict(set)
    for event in events:
        if event.verb == "supersede" and event.object:
            replaces[event.subject].add(event.object)
            replaced_by[event.object].add(event.subject)
    successors: dict[str, str] = {}
    for links in (replaces, replaced_by):
        reached: set[str] = set()
        for winner in sorted(latest, key=latest.__getitem__, reverse=True):
            chain = [winner]
            while chain:
                if (fact := chain.pop()) not in reached:
                    reached.add(fact)
                    chain += links[fact]
                    if fact != winner:
                        successors.setdefault(fact, winner)
    for fact in successors:  # the next version, where one is linked, says more than the last
        if later := [other for other in replaces[fact] | replaced_by[fact] if latest[other] > latest[fact]]:
            successors[fact] = min(later, key=latest.__getitem__)
    return successors
