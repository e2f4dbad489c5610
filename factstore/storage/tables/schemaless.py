"""The models whose server refused or ignored a JSON schema, so that later runs do not pay to find out again."""

from dataclasses import dataclass
from datetime import timedelta

from factstore.storage.database import Database
from factstore.storage.schema import schemaless_models as table

_LAPSES_AFTER = timedelta(weeks=4)  # since servers are upgraded


@dataclass(frozen=True, slots=True)
class SchemalessModels:
    """A set that is kept in the store. Use it outside any transaction."""

    db: Database

    def __contains__(self, identity: str) -> bool:
        with self.db.read() as tx:
            is_recent = table.c.noticed_at > tx.clock() - _LAPSES_AFTER
            return bool(tx.count(table, table.c.identity == identity, is_recent))

    def add(self, identity: str) -> None:
        with self.db.write() as tx:
            tx.upsert(table, {"identity": identity}, noticed_at=tx.clock())

    def discard(self, identity: str) -> None:
        with self.db.write() as tx:
            tx.delete(table, table.c.identity == identity)
