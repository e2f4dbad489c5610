from dataclasses import dataclass, replace

from factstore.curation.forget import purged
from factstore.records import Forgotten, Results
from factstore.storage import facts, scopes
from factstore.storage.database import Database


@dataclass(frozen=True, slots=True)
class Scopes:
    """`store.scopes`."""

    _db: Database

    def list(self) -> Results[str]:
        with self._db.read() as tx:
            return Results(scopes.listed(tx))

    def erase(self, scope: str) -> Forgotten:
        """Remove all of a scope from the store. This cannot be undone."""
        with replace(self._db, scope=scope).write() as tx:
            ids = [fact.id for fact in facts.listed(tx, facts.statuses("all"))]
            scopes.erase(tx)
        return purged(self._db, "", ids, [])
