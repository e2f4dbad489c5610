"""Computes the standing of a family of facts from its events. It uses no database or clock."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from math import inf
from typing import Any, NamedTuple

from factstore.records import AGENT, Event, Status
from factstore.text.paths import common_folder

Rank = tuple[datetime, float, datetime, str]
Links = dict[str, set[str]]


class Standing(NamedTuple):
    """What a fact's events add up to. It is cached on the fact's row."""

    status: Status
    reinforcements: int
    said_at: datetime
    superseded_by: str | None
    pinned: bool
    conflicts: tuple[str, ...]
    path: str | None
    path_inferred: bool
    by_agent: bool
    disputed: bool
    branch: str | None
    expires_at: datetime | None
    metadata: dict[str, Any]


def rank(event: Event) -> Rank:
    """Return the key that orders events: by when they were said, then by when their message arrived."""
    return event.said_at, event.arrival or inf, event.recorded_at, event.uid


def is_a_persons(event: Event) -> bool:
    """Whether a person did or said it. A shared event that has lost its quote is taken to be a person's."""
    return event.author != AGENT and (event.evidence is None or event.evidence.role == "user")


def reinforcements(events: Iterable[Event]) -> int:
    """Count the distinct sessions. Each direct call without a session counts as one."""
    weights: dict[str | int, int] = defaultdict(int)
    for event in events:
        weights[event.session or event.id] = max(weights[event.session or event.id], event.weight)
    return sum(weights.values())


def fold(
    events: Iterable[Event], overrules: Callable[[Event], bool] = lambda _: False
) -> dict[str, Standing]:
    """Return the standing of each fact that has a `state` event which is not undone.

    An event that `overrules` counts as later than all that do not.
    """
    events = sorted((event for event in events if not event.undone_by), key=lambda e: (overrules(e), rank(e)))
    stated: dict[str, list[Event]] = defaultdict(list)
    archived: dict[str, bool] = {}
    pinned: dict[str, bool] = {}
    disputed: dict[str, bool] = {}
    for event in events:
        if event.verb == "state":
            stated[event.subject].append(event)
        if event.verb in ("state", "archive", "unarchive"):
            archived[event.subject] = event.verb == "archive"
        elif event.verb in ("pin", "unpin"):
            pinned[event.subject] = event.verb == "pin"
        if event.verb in ("dispute", "uphold", "archive") and not event.object:
            disputed[event.subject] = event.verb == "dispute"
    successors = _successors(events, {e.subject: n for n, e in enumerate(events) if e.verb == "state"})
    status: dict[str, Status] = {
        fact: "superseded" if fact in successors else "archived" if archived[fact] else "active"
        for fact in stated
    }
    # Forgotten elsewhere, a fact is only archived here, until the user confirms the erasure.
    status |= {event.subject: "archived" for event in events if event.verb == "forget"}
    status |= {
        event.subject: "forgotten" for event in events if event.verb == "forget" and not event.imported
    }
    metadata = {event.subject: event.metadata for event in events if event.metadata}
    moved = {event.subject: event.path for event in events if event.verb == "move" and not event.section}
    conflicts = _conflicts(events, {fact for fact in stated if status[fact] == "active"})
    return {
        fact: Standing(
            status[fact],
            reinforcements(said),
            max(event.said_at for event in said),
            successors.get(fact),
            pinned.get(fact, False),
            tuple(sorted(conflicts[fact])),
            *((moved[fact], False) if fact in moved else path_of(said)),
            by_agent=any(event.author == AGENT for event in said) and not any(map(is_a_persons, said)),
            disputed=disputed.get(fact, False) and status[fact] == "active",
            branch=said[-1].branch if all(event.branch for event in said) else None,
            expires_at=_expiry_of([e for e in said if e.author is None] if pinned.get(fact) else said),
            metadata=metadata.get(fact, {}),
        )
        for fact, said in stated.items()
    }


def path_of(said: Sequence[Event]) -> tuple[str | None, bool]:
    """Return the path of a fact that these events state, oldest first, and whether it is inferred.

    The latest path that was given holds. An inferred one only widens: said without one, the fact is for everywhere.
    An agent that repeats another's fact does not move it.
    """
    if given := [event.path for event in said if event.path and not event.path_inferred]:
        return given[-1], False
    deciding = [event for event in said if event.author != AGENT] or said
    path = common_folder(event.path or "" for event in deciding)
    return path, path is not None


def _expiry_of(said: Sequence[Event]) -> datetime | None:
    """Return when a fact that these events state, oldest first, expires.

    A direct call decides, and so does a statement after the expiry. Any other keeps the expiry unless it gives
    one, and an agent cannot give one to another's fact.
    """
    expiry, is_the_agents = None, True
    for event in said:
        is_the_agents &= event.author == AGENT
        gives_one = event.expires_at and (is_the_agents or event.author != AGENT)
        if event.author is None or gives_one or (expiry and expiry < event.said_at):
            expiry = event.expires_at
    return expiry


def links(events: Iterable[Event]) -> tuple[Links, Links]:
    """Return, for each fact, the facts that it supersedes, and the facts that supersede it.

    A link between two facts that are on one chain already is left out. Otherwise a fact that comes back
    would get onto the chain of every other fact that its successor had replaced.
    """
    replaces: Links = defaultdict(set)
    replaced_by: Links = defaultdict(set)
    supersessions = (event for event in events if event.verb == "supersede" and not event.undone_by)
    for event in sorted(supersessions, key=lambda event: (event.recorded_at, event.said_at, event.uid)):
        new, old = event.subject, event.object
        if old and old not in reach(new, replaces) + reach(new, replaced_by):
            replaces[new].add(old)
            replaced_by[old].add(new)
    return replaces, replaced_by


def versions_of(fact: str, replaces: Links, replaced_by: Links) -> set[str]:
    """Return the facts that go back to a fact that this one goes back to, itself included.

    So two facts that replaced the same one are versions of each other. Two that one fact replaced are not.
    """
    found: set[str] = set()
    for origin in reach(fact, replaces):
        reach(origin, replaced_by, seen=found)
    return found


def reach(start: str, direction: Links, seen: set[str] | None = None) -> list[str]:
    """Return the facts that the links lead to from `start`, itself included, and that are not yet `seen`."""
    seen = set() if seen is None else seen
    found, open_ = [], [start]
    while open_:
        if (fact := open_.pop()) not in seen:
            seen.add(fact)
            found.append(fact)
            open_ += direction[fact]
    return found


def _successors(events: Sequence[Event], latest: dict[str, int]) -> dict[str, str]:
    """Return what replaced each superseded fact.

    A supersession only says that two facts conflict. Along a chain of them, the latest evidence wins.
    """
    replaces, replaced_by = links(events)
    successors: dict[str, str] = {}
    for direction in (replaces, replaced_by):
        seen: set[str] = set()
        for winner in sorted(latest, key=latest.__getitem__, reverse=True):
            for fact in reach(winner, direction, seen=seen):
                if fact != winner and fact in latest:
                    successors.setdefault(fact, winner)
    for fact in successors:  # name the next version, where one is linked, rather than the last
        linked = (replaces[fact] | replaced_by[fact]) & latest.keys()
        if later := [other for other in linked if latest[other] > latest[fact]]:
            successors[fact] = min(later, key=latest.__getitem__)
    # If one fact was replaced on two branches, the later replacement wins where both count.
    made_on: dict[str, set[str | None]] = defaultdict(set)
    for event in (event for event in events if event.verb == "supersede"):
        made_on[event.subject].add(event.branch_id)
    rivals = (made_on.keys() & latest.keys()) - successors.keys()
    for fact in rivals:
        others = (other for other in rivals if made_on[other].isdisjoint(made_on[fact]))
        later = [
            o for o in others if latest[o] > latest[fact] and o in versions_of(fact, replaces, replaced_by)
        ]
        if later:
            successors[fact] = min(later, key=latest.__getitem__)
    return successors


def _conflicts(events: Sequence[Event], active: set[str]) -> Links:
    """Return each fact's conflicts: those that were marked, and its other versions that are also active."""
    versions = links(events)
    pairs = {frozenset((a, b)): True for a in active for b in versions_of(a, *versions) if b != a}
    for event in events:
        if event.verb in ("conflict", "dispute", "reconcile") and event.object:
            pairs[frozenset((event.subject, event.object))] = event.verb != "reconcile"
    conflicts: Links = defaultdict(set)
    for pair in (pair for pair, holds in pairs.items() if holds and pair <= active):
        for fact in pair:
            conflicts[fact] |= pair - {fact}
    return conflicts
