"""What is read from the events, and not from a fact's own row."""

from collections import defaultdict
from functools import cache

from factstore.ledger.fold import rank, reinforcements
from factstore.records import Edge, Event, Fact, Results, Why
from factstore.storage import edges, events, facts
from factstore.storage.database import Tx


def current(tx: Tx, fact: Fact) -> Fact:
    """The version that has taken this fact's place, or the fact itself."""
    while fact.superseded_by:
        fact = facts.get(tx, fact.superseded_by)
    return fact


def why(tx: Tx, id: str) -> Why:
    fact, family = facts.get(tx, id), facts.family(tx, id)
    history = [e for e in events.about(tx, [version.id for version in family]) if id in (e.subject, e.object)]
    return Why(fact, sorted(history, key=rank), sorted(family, key=lambda version: version.said_at))


def live_edges(tx: Tx, id: str | None = None) -> Results[Edge]:
    """Edges between active facts. Each has followed its ends to their current versions."""
    follow = cache(lambda id: current(tx, facts.get(tx, id)))
    versions = [version.id for version in facts.family(tx, follow(id).id)] if id else None
    links = {link.id: link for link in edges.listed(tx, versions)}
    drawn: dict[tuple[str, str, str], list[Event]] = defaultdict(list)
    for event in events.about(tx, links.keys()) if id else events.of_verb(tx, "connect"):
        link = links[event.subject]
        source, target = follow(link.source), follow(link.target)
        wanted = not id or follow(id) in (source, target)
        if wanted and source.id != target.id and source.status == target.status == "active":
            drawn[source.id, target.id, link.relation].append(event)
    return Results(
        Edge(
            *ends, max((links[event.subject].description for event in times), key=len), reinforcements(times)
        )
        for ends, times in drawn.items()
    )
