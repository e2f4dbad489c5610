"""Makes the NetworkX graph. Its attributes are text, numbers and booleans, which GraphML and GEXF can hold."""

from collections import defaultdict
from typing import Any

from factstore.errors import needs_extra
from factstore.ledger import reading
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts

_NEXT_VERSION = "superseded_by"
_ATTRIBUTES = ("content", "section", "status", "reinforcements", "pinned", "path", "branch")


def network(tx: Tx, *, versions: bool) -> Any:
    with needs_extra("notebook"):
        import networkx as nx

    said = defaultdict(list)
    for event in events.of_verb(tx, "state"):
        if not event.undone_by:
            said[event.subject].append(event.said_at)
    graph: Any = nx.MultiDiGraph()
    nodes = facts.listed(tx, ["active", "superseded"] if versions else ["active"])
    for fact in nodes:
        values = {name: value for name in _ATTRIBUTES if (value := getattr(fact, name)) is not None}
        first = min(said[fact.id], default=fact.said_at)
        graph.add_node(fact.id, **values, first_said_at=first.isoformat(), said_at=fact.said_at.isoformat())
    for e in reading.live_edges(tx):
        graph.add_edge(
            e.source, e.target, e.relation, description=e.description, reinforcements=e.reinforcements
        )
    graph.add_edges_from(
        (fact.id, fact.superseded_by, _NEXT_VERSION, {}) for fact in nodes if fact.superseded_by in graph
    )
    return graph
