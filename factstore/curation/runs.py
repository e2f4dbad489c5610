"""`store.runs`: lists the writes so far, and shows what one changed."""

from dataclasses import dataclass

from factstore.ledger.reading import diff
from factstore.recall import ids
from factstore.records import Results, Run, RunDiff
from factstore.records.shown import results_of
from factstore.runtime import Runtime
from factstore.storage.tables import runs


@dataclass(frozen=True, slots=True)
class Runs:
    """The writes so far. A run is one extraction, `remember`, import or other call that changed memory."""

    _runtime: Runtime

    def list(self, limit: int = 20, *, offset: int = 0) -> Results[Run]:
        """List the latest runs.

        Args:
            limit: The most runs to return. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The runs, newest first.
        """
        with self._runtime.db.read() as tx:
            return results_of(Run, runs.listed(tx, limit, offset))

    def show(self, run: str) -> RunDiff:
        """Show what a run did.

        Args:
            run: The run's id.

        Returns:
            The run, its changes, and the proposals that it held or rejected.

        Raises:
            NotFoundError: There is no such run.
        """
        with self._runtime.db.read() as tx:
            return diff(tx, ids.run_id(tx, run))
