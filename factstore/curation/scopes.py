"""`store.scopes`: lists the scopes of a store, and erases one."""

from dataclasses import dataclass, replace

from factstore.curation import kept_files
from factstore.project import instruction_block
from factstore.records import Forgotten, Results
from factstore.records.shown import results_of
from factstore.runtime import Runtime
from factstore.storage.tables import facts, scopes


@dataclass(frozen=True, slots=True)
class Scopes:
    """All scopes of a store. A scope keeps one user's or tenant's memory apart from the others'."""

    _runtime: Runtime

    def list(self) -> Results[str]:
        """List the scopes that hold anything.

        Returns:
            Their names.
        """
        with self._runtime.db.read() as tx:
            return results_of(str, scopes.listed(tx))

    def erase(self, scope: str) -> Forgotten:
        """Remove all of a scope from the store. This cannot be undone.

        Args:
            scope: The scope's name.

        Returns:
            The ids of its facts. `unfinished` names each place where their text may be left.

        Raises:
            BadInputError: The name is not valid.
        """
        with replace(self._runtime.db, scope=scope).write() as tx:
            ids = [fact.id for fact in facts.listed(tx, facts.statuses("all"))]
            blocks, synced = kept_files.find(tx, self._runtime.project)
            emptied = (instruction_block.without(path, lambda _: True) for path in blocks)
            left = [*(edit.path for edit in emptied if edit.old != edit.new), *synced]
            scopes.erase(tx)
        unfinished = [f"{path} may hold the scope's facts. Delete them there." for path in left]
        backend = self._runtime.db.backend
        return Forgotten("", ids, unfinished + backend.purge(), list(backend.after_forgetting))
