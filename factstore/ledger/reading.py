"""Answers questions from the events: a fact's history, the facts at a date, a run's changes, and edges."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cache

from factstore.ledger import views
from factstore.ledger.fold import Standing, links, rank, reinforcements, versions_of
from factstore.records import GLOBAL_STORE, LISTED, Change, Edge, Event, Fact, Results, RunDiff, Why, in_words
from factstore.records.facts import status_at
from factstore.storage.database import Tx
from factstore.storage.tables import branches, edges, events, facts, proposals, reviews, runs


def why(tx: Tx, id: str) -> Why:
    """Return a fact with its events and its versions, oldest first."""
    fact, family = facts.get(tx, id, hidden=True), facts.family(tx, id)
    history = events.about(tx, [member.id for member in family])
    chain = versions_of(id, *links(history))
    versions = [member for member in family if member.id in chain and member.status != "undone"]
    own = sorted((event for event in history if id in (event.subject, event.object)), key=rank)
    stated = [
        event.session
        for event in own
        if event.verb == "state" and event.subject == id and not event.undone_by
    ]
    projects = sorted({name for name in stated if name}) if tx.backend.is_global else []
    return Why(fact, own, sorted(versions, key=lambda version: version.said_at), projects)


def versions(tx: Tx, id: str) -> list[Fact]:
    """Return every fact that replaced this one or was replaced by it, itself and undone ones included."""
    family = facts.family(tx, id)
    history = [replace(event, undone_by=None) for event in events.about(tx, [fact.id for fact in family])]
    chain = versions_of(id, *links(history))
    return [fact for fact in family if fact.id in chain]


def current_versions(tx: Tx, fact: Fact) -> list[Fact]:
    """Return the fact, or if it is superseded, the versions of it that are not, latest first.

    There are none if what replaced it has since given way to another fact that it had replaced.
    """
    if not fact.superseded_by:
        return [fact]
    family = facts.family(tx, fact.id)
    history = views.counted(events.about(tx, [member.id for member in family]), branches.get(tx, tx.branch))
    chain = versions_of(fact.id, *links(history))
    found = [f for f in family if f.id in chain and not f.superseded_by and f.status != "undone"]
    return sorted(found, key=lambda version: version.said_at, reverse=True)


def as_of(tx: Tx, time: datetime) -> list[Fact]:
    """Return the facts as they stood, going by what had been said until `time`."""
    known, standings = branches.listed(tx), dict[str, Standing]()
    for _, history in histories(tx):
        # A supersession has no date of its own: it only says that two facts conflict.
        said = [e for e in history if e.said_at <= time or e.verb == "supersede"]
        standings |= views.standings(said, known.get(tx.branch or ""), known)
    everything = facts.listed(tx, LISTED)
    then = (replace(fact, **standings[fact.id]._asdict()) for fact in everything if fact.id in standings)
    return [replace(fact, status=status_at(time, fact.status, fact.expires_at)) for fact in then]


def histories(tx: Tx) -> list[tuple[list[Fact], list[Event]]]:
    """Return each family of facts with its events."""
    about = defaultdict(list)
    for event in events.listed(tx):
        about[event.subject].append(event)
    return [(family, [event for fact in family for event in about[fact.id]]) for family in facts.families(tx)]


def diff(tx: Tx, run: str) -> RunDiff:
    """Return what a run changed, and the proposals that it did not apply."""
    found, changes = runs.get(tx, run), []
    history = events.of_run(tx, run)
    drawn = {link.id: link for link in edges.listed(tx)} if any(e.verb == "connect" for e in history) else {}
    for event in (event for event in history if event.subject):
        if link := drawn.get(event.subject):
            changes.append(Change("connect", link.source, f"{link.relation} {link.target}"))
            continue
        fact = facts.get(tx, event.subject, hidden=True)
        if event.verb == "state":
            counting = (e for e in events.about(tx, [fact.id]) if e.undone_by in (None, event.undone_by))
            first = next(e for e in counting if e.verb == "state")
            changes.append(Change("add" if first.id == event.id else "reinforce", fact.id, in_words(fact)))
        else:
            other = facts.get(tx, event.object, hidden=True) if event.object else fact
            if event.verb == "supersede" and fact.superseded_by == other.id and fact.said_at < other.said_at:
                other = fact  # it was the older of the two
            changes.append(Change(event.verb, other.id, in_words(other)))
    stopped = [p for p in proposals.of_run(tx, run) if p.verdict != "applied"]
    if found.kind == "review":
        stopped += filter(
            None, (proposals.get(tx, id) for id, by in sorted(reviews.dropped(tx).items()) if by == run)
        )
    return RunDiff(found, changes, stopped)


def live_edges(tx: Tx, id: str | None = None) -> Results[Edge]:
    """Return the edges between active facts, or those of one fact. Each end is its fact's current version."""
    follow = cache(lambda id: facts.current(tx, facts.get(tx, id, hidden=True)))
    versions = [version.id for version in facts.family(tx, follow(id).id)] if id else None
    stored = {link.id: link for link in edges.listed(tx, versions)}
    drawn: dict[tuple[str, str, str], list[Event]] = defaultdict(list)
    for event in events.about(tx, stored.keys()) if id else events.of_verb(tx, "connect"):
        link = stored[event.subject]
        source, target = follow(link.source), follow(link.target)
        wanted = not event.undone_by and (not id or follow(id) in (source, target))
        if wanted and source.id != target.id and source.status == target.status == "active":
            drawn[source.id, target.id, link.relation].append(event)
    return Results(
        Edge(
            *ends, max((stored[event.subject].description for event in times), key=len), reinforcements(times)
        )
        for ends, times in drawn.items()
    )


def neighbours(tx: Tx, id: str, depth: int) -> Results[Fact]:
    """Return the facts within `depth` edges in either direction, nearest first. `via` is the edge to each."""
    start = facts.current(tx, facts.get(tx, id)).id
    found: dict[str, Fact] = {}
    frontier = [start]
    while frontier and depth >= 1:
        depth -= 1
        reached, frontier = frontier, []
        for edge in (edge for fact in reached for edge in live_edges(tx, fact)):
            for end in (edge.source, edge.target):
                if end != start and end not in found:
                    found[end] = replace(
                        facts.get(tx, end), via=f"{edge.source} {edge.relation} {edge.target}"
                    )
                    frontier.append(end)
    return Results(found.values())


def with_neighbours(tx: Tx, hits: Results[Fact], limit: int, wanted: Callable[[Fact], bool]) -> Results[Fact]:
    """Return the hits, followed by at most `limit` wanted facts that an edge ties to one of them."""
    own = [hit for hit in hits if hit.via != GLOBAL_STORE]
    near = {fact.id: fact for hit in own for fact in neighbours(tx, hit.id, 1) if fact not in hits}
    return Results([*hits, *list(filter(wanted, near.values()))[:limit]])
