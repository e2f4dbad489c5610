"""`store.explore`: the public methods for pictures, tables, the NetworkX graph and the report."""

from dataclasses import dataclass
from typing import Any

from factstore.explore import pictures, tool_use
from factstore.explore.masking import masked
from factstore.explore.network import network
from factstore.explore.pictures import Picture
from factstore.explore.report import page
from factstore.ledger import reading
from factstore.project.edits import write
from factstore.project.locations import PathLike
from factstore.recall.ids import fact_id
from factstore.records.shown import Results, results_of
from factstore.records.tables import ChangedFile, ToolCall
from factstore.runtime import Runtime
from factstore.storage.tables import events, facts


@dataclass(frozen=True, slots=True)
class Explorer:
    """Pictures, tables and the report. None of these methods writes to the store."""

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
                id = fact_id(self._runtime, tx, id)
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

    def tool_calls(self) -> Results[ToolCall]:
        """List the tool calls of all sessions, each with its result.

        Returns:
            The calls, oldest first.
        """
        with self._runtime.db.read() as tx:
            return results_of(ToolCall, tool_use.calls(tx))

    def files_changed(self) -> Results[ChangedFile]:
        """List each change that an agent's tool made to a file.

        Returns:
            The changes, oldest first.
        """
        with self._runtime.db.read() as tx:
            return results_of(ChangedFile, tool_use.files_changed(tx))

    def to_networkx(self, *, versions: bool = False) -> Any:
        """Convert the active facts and their edges to a NetworkX graph.

        Args:
            versions: Add the superseded facts, each with an edge "superseded_by" to its next version.

        Returns:
            A `MultiDiGraph` with a node for each fact's id. An edge's key is its relation.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
        with self._runtime.db.read() as tx:
            return network(tx, versions=versions)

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
        write(file, page.render(self._runtime))
        return str(file)
