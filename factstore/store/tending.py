"""The facade's methods for looking after a memory, and its groups of rarer methods."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

from factstore.records import Forgotten, Results, Scrubbed, StoreStatus, Undone
from factstore.records.changes import FactChange
from factstore.records.shown import page_of
from factstore.store.base import HasRuntime
from factstore.text.times import parse_since

if TYPE_CHECKING:
    from factstore.curation.review import Review
    from factstore.curation.runs import Runs
    from factstore.curation.scopes import Scopes
    from factstore.exchange.exchange import Exchange
    from factstore.explore.explorer import Explorer


class Tending(HasRuntime):
    def status(self, *, probe: bool = True, verify: bool = False) -> StoreStatus:
        """Tell whether memory is working.

        Args:
            probe: Also look for the project's transcripts, and check that the model can be reached.
            verify: Also check the whole store for damage, in every scope.

        Returns:
            The counts, the pending work, the last run, and with `verify` the faults.

        Raises:
            FactStoreError: The store is too damaged to be read.
        """
        from factstore.curation.status import status

        return status(self._runtime, probe=probe, verify=verify)

    def changes(
        self, since: str | date = "7d", *, limit: int | None = None, offset: int = 0
    ) -> Results[FactChange]:
        """Tell what was added, replaced, archived and held. What was only repeated, or was undone, is left out.

        Args:
            since: A date, a span such as "30d", "today", "yesterday" or "all". It counts when this store
                learned of a change, and not when it was said.
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The changes, each with its old and its new text. Those of a session are together, the latest last.

        Raises:
            BadInputError: `since` is not a date.
        """
        from factstore.curation.changes import changes

        with self._runtime.db.read() as tx:
            return page_of(changes(tx, parse_since(since)), limit, offset)

    def undo(self, run: str | None = None, *, session: str | None = None, redo: bool = False) -> Undone:
        """Revert a run, even after later ones, or all that a session taught.

        Args:
            run: The run's id.
            session: The session's name, in place of `run`.
            redo: Have the next `extract` read those messages again.

        Returns:
            How many changes were reverted, and which could not be.

        Raises:
            NotFoundError: There is no such run or session.
            BadInputError: Both or neither were given, or the run is still running or is itself an undo or a forget.
        """
        from factstore.curation.undo import undo

        return undo(self._runtime, run, session, redo=redo)

    def forget(
        self, id: str | Iterable[str] | None = None, *, session: str | None = None, versions: bool = False
    ) -> Forgotten:
        """Remove a fact's text and its copies, or a whole session. This cannot be undone.

        Args:
            id: The fact's id, or a list of ids.
            session: The session's name, in place of `id`. The facts that only it taught go too.
            versions: Also forget the fact's earlier and later versions.

        Returns:
            What was forgotten. `unfinished` names each place where the text may be left.

        Raises:
            NotFoundError: There is no such fact or session.
            BadInputError: Both or neither were given.
        """
        from factstore.curation.forget import forget

        return forget(self._runtime, id, session, versions=versions)

    def scrub(self, *, dry_run: bool = False) -> Scrubbed:
        """Blank the secrets that any scope of the store holds, and nothing else. This cannot be undone.

        Args:
            dry_run: Only count them.

        Returns:
            How many secrets were found, and where one may be left.
        """
        from factstore.curation.scrub import scrub

        return scrub(self._runtime, dry_run=dry_run)

    @property
    def review(self) -> "Review":
        """What waits for a person: `list`, `accept`, `reject` and `edit`."""
        from factstore.curation.review import Review

        return Review(self._runtime)

    @property
    def runs(self) -> "Runs":
        """The writes so far: `list` and `show`."""
        from factstore.curation.runs import Runs

        return Runs(self._runtime)

    @property
    def scopes(self) -> "Scopes":
        """All scopes of the store: `list`, `status`, `merge` and `erase`."""
        from factstore.curation.scopes import Scopes

        return Scopes(self._runtime)

    @property
    def exchange(self) -> "Exchange":
        """Sharing and backups: `export`, `import_`, `sync` and `copy`."""
        from factstore.exchange.exchange import Exchange

        return Exchange(self._runtime)

    @property
    def explore(self) -> "Explorer":
        """Pictures and the report: `graph`, `growth`, `to_networkx` and `report`."""
        from factstore.explore.explorer import Explorer

        return Explorer(self._runtime)
