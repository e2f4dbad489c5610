import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from factstore.errors import needs_extra
from factstore.explore import pictures
from factstore.explore.pictures import Picture
from factstore.ledger import reading
from factstore.ledger.fold import rank
from factstore.project.edits import write
from factstore.project.locations import Server
from factstore.records import LISTED, Why
from factstore.records.html_form import macro, templates
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, facts, proposals, runs

T = TypeVar("T")

_MOST_RUNS = 30
_MOST_EPISODES = 500


@dataclass(frozen=True, slots=True)
class Explorer:
    """`store.explore`. None of it writes to the store."""

    _runtime: Runtime

    def graph(self, id: str | None = None, depth: int = 2) -> Picture:
        """The edges around one fact, or of the whole store."""
        with self._runtime.db.read() as tx:
            if id is None:
                shown, centre = list(facts.listed(tx, ["active"])), None
            else:
                centre = facts.current(tx, facts.get(tx, id))
                shown = [centre, *reading.neighbours(tx, id, depth)]
            by_id = {fact.id: fact for fact in shown}
            edges = [edge for edge in reading.live_edges(tx) if {edge.source, edge.target} <= by_id.keys()]
        by_id = {id: self._masked(fact) for id, fact in by_id.items()}
        return pictures.graph(
            by_id, self._masked(edges), self._runtime.settings.sections, centre.id if centre else None
        )

    def growth(self) -> Picture:
        """The facts of each section over time."""
        with self._runtime.db.read() as tx:
            return pictures.growth(events.first_said(tx), self._runtime.settings.sections)

    def to_networkx(self) -> Any:
        """A MultiDiGraph of the active facts, with relations as its edges' keys."""
        with needs_extra("notebook"):
            import networkx as nx

        graph: Any = nx.MultiDiGraph()
        with self._runtime.db.read() as tx:
            for fact in facts.listed(tx, ["active"]):
                graph.add_node(
                    fact.id, content=fact.content, section=fact.section, reinforcements=fact.reinforcements
                )
            for e in reading.live_edges(tx):
                graph.add_edge(
                    e.source, e.target, e.relation, description=e.description, reinforcements=e.reinforcements
                )
        return graph

    def report(self, file: str | os.PathLike[str]) -> str:
        """One HTML page that needs no network. It holds quotes and episodes, so share it as you would those."""
        with self._runtime.db.read() as tx:
            whys, told = _histories(tx), episodes.listed(tx)
            shown = [(run, proposals.of_run(tx, run.id)) for run in runs.eventful(tx, _MOST_RUNS)]
        episode_count = len(told)
        whys, told, shown = self._masked((whys, told[:_MOST_EPISODES], shown))
        sections = list(
            dict.fromkeys([*self._runtime.settings.sections, *sorted({why.fact.section for why in whys})])
        )
        whys.sort(
            key=lambda why: (
                sections.index(why.fact.section),
                not why.fact.pinned,
                -why.fact.said_at.timestamp(),
            )
        )
        location = self._runtime.db.backend.location
        name = location.schema if isinstance(location, Server) else Path(location).stem
        name = self._runtime.project.root.name if location == self._runtime.project.store else name
        page = (
            templates()
            .get_template("report.html")
            .render(
                name=name,
                scope=self._runtime.db.scope,
                made=self._runtime.db.clock(),
                rows=[
                    [
                        w.fact.section,
                        w.fact.status,
                        f"{w.fact.content} {w.fact.id}".lower(),
                        str(macro("folded", w)),
                    ]
                    for w in whys
                ],
                active=sum(why.fact.status == "active" for why in whys),
                sections=[name for name in sections if any(why.fact.section == name for why in whys)],
                episodes=told,
                episode_count=episode_count,
                runs=shown,
                graph=self.graph().html,
                growth=self.growth().html,
            )
        )
        write(file, page)
        return str(file)

    def _masked(self, value: T) -> T:
        return cast(T, _with_texts(value, cache(self._runtime.db.redact.mask)))


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of records, and of lists of them, with `change` applied to each text."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [_with_texts(item, change) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _with_texts(getattr(value, f.name), change) for f in fields(value)})
    return value


def _histories(tx: Tx) -> list[Why]:
    """What `why` gives, for every fact at once. Its versions are those next to it."""
    everything = {fact.id: fact for fact in facts.listed(tx, LISTED)}
    stated = defaultdict(list)
    versions: dict[str, set[str | None]] = defaultdict(set)
    for event in sorted(events.listed(tx), key=rank):
        if not event.undone_by and not event.object:
            stated[event.subject].append(event)
    for fact in everything.values():
        if fact.superseded_by in everything:
            versions[fact.id] |= {fact.id, fact.superseded_by}
            versions[str(fact.superseded_by)] |= {fact.id, fact.superseded_by}
    return [
        Why(
            fact,
            stated[id][-20:],
            sorted((everything[str(v)] for v in versions[id]), key=lambda f: f.said_at),
            [],
        )
        for id, fact in everything.items()
    ]
