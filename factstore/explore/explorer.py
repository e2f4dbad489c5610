"""`store.explore`: reads the store for the pictures and the NetworkX graph, and writes the report."""

from dataclasses import dataclass
from typing import Any

from factstore.errors import needs_extra
from factstore.explore import pictures
from factstore.explore.masking import masked
from factstore.explore.pictures import Picture
from factstore.explore.report import page
from factstore.ledger import reading
from factstore.project.edits import write
from factstore.project.locations import PathLike
from factstore.runtime import Runtime
from factstore.storage.tables import events, facts


@dataclass(frozen=True, slots=True)
class Explorer:
    """Pictures and the report. None of these methods writes to the store."""

    _runtime: Runtime

    def graph(self, id: str | None = None, depth: int = 2) -> Picture:
        """Draw the facts and the edges between them.

        Args:
            id: Draw only the facts around this one. By default, all connected facts are drawn.
            depth: How many edges away from `id` a fact may be.

        Returns:
            A picture for a notebook.

        Raises:
            NotFoundError: There is no such fact.
        """
        with self._runtime.db.read() as tx:
            if id is None:
                shown, centre = list(facts.listed(tx, ["active"])), None
            else:
                centre = facts.current(tx, facts.get(tx, id))
                shown = [centre, *reading.neighbours(tx, id, depth)]
            by_id = {fact.id: fact for fact in shown}
            edges = [edge for edge in reading.live_edges(tx) if {edge.source, edge.target} <= by_id.keys()]
        by_id = {id: masked(self._runtime, fact) for id, fact in by_id.items()}
        return pictures.graph(
            by_id,
            masked(self._runtime, edges),
            self._runtime.settings.sections,
            centre.id if centre else None,
        )

    def growth(self) -> Picture:
        """Draw how the number of facts in each section grew over time.

        Returns:
            A picture for a notebook.
        """
        with self._runtime.db.read() as tx:
            return pictures.growth(events.first_said(tx), self._runtime.settings.sections)

    def to_networkx(self) -> Any:
        """Convert the active facts and their edges to a NetworkX graph.

        Returns:
            A `MultiDiGraph` with a node for each fact's id. An edge's key is its relation.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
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

    def report(self, file: PathLike) -> str:
        """Write one HTML page of the memory, which needs no network. It holds quotes and episodes.

        Args:
            file: Where to write it. An existing file is replaced.

        Returns:
            The file's path.

        Raises:
            BadInputError: `file` is a database or a folder.
            FactStoreError: The file cannot be written.
        """
        write(file, page.render(self._runtime, self.graph().html, self.growth().html))
        return str(file)
