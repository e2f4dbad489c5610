"""Reads what the global store and a shared scope have to add to a briefing."""

from typing import NamedTuple

from factstore.agent.briefing.relevance import relevant_facts
from factstore.agent.briefing.unasked import (
    count_available,
    nearest_first,
    pinned_facts,
)
from factstore.recall.facts import Filter
from factstore.recall.nearness import Nearness
from factstore.recall.query import Query
from factstore.records import Fact
from factstore.runtime import Runtime

_MOST_SHARED = 10  # relevant facts from the global store, or from a shared scope


class Origin(NamedTuple):
    """Where facts come from that are not one's own, and the most of the budget that they get."""

    mark: str
    rules_heading: str
    rules_share: float
    relevant_heading: str
    relevant_share: float


_GLOBAL = Origin("global", "Global rules (the project's own win):", 0.2, "Global facts:", 0.1)
_SHARED_SCOPE = Origin("shared", "Shared rules (other facts here win):", 0.15, "Shared facts:", 0.25)


class Offer(NamedTuple):
    """What the global store or a shared scope has to offer."""

    origin: Origin
    rules: list[Fact]  # pinned facts and constraints
    relevant: list[Fact]
    available: int  # how many facts could be shown


def shared_offers(
    runtime: Runtime, most: int, wanted: Filter, query: Query | None = None, scope: str | None = None
) -> list[Offer]:
    """Read the global store, if this scope sees it, and the shared scope, if one is named."""

    def offer(other: Runtime, origin: Origin) -> list[Offer]:
        relevant = relevant_facts(other, query, _MOST_SHARED, wanted) if query else []
        with other.db.read() as tx:
            near, where = Nearness.of(tx, wanted.in_hand), wanted.where
            found = [*pinned_facts(tx, where), *nearest_first(tx, "Constraints", most, near, where)]
            rules = list({fact.id: fact for fact in found}.values())
            return [Offer(origin, rules, relevant, count_available(tx, [*rules, *relevant], where))]

    offers: list[Offer] = runtime.from_global(lambda other: offer(other, _GLOBAL), [])
    if scope is not None and scope != runtime.db.scope:
        offers += offer(runtime.scoped(scope), _SHARED_SCOPE)
    return offers
