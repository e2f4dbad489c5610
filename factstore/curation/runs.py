from dataclasses import dataclass

from factstore.ledger.reading import diff
from factstore.records import Results, Run, RunDiff
from factstore.runtime import Runtime
from factstore.storage.tables import runs


@dataclass(frozen=True, slots=True)
class Runs:
    """`store.runs`."""

    _runtime: Runtime

    def list(self, limit: int = 20) -> Results[Run]:
        """Newest first."""
        with self._runtime.db.read() as tx:
            return runs.listed(tx, limit)

    def show(self, run: str) -> RunDiff:
        """What a run changed, and what it held or rejected."""
        with self._runtime.db.read() as tx:
            return diff(tx, run)
