"""The latest compactions, for `status`."""

from dataclasses import asdict, fields

from factstore.records import Compaction
from factstore.storage.database import Tx
from factstore.storage.schema import compactions

_KEPT = 10


def add(tx: Tx, compaction: Compaction) -> None:
    tx.insert(compactions, **asdict(compaction))
    newest = tx.select(compactions, compactions.c.id).order_by(compactions.c.id.desc()).limit(_KEPT)
    tx.delete(compactions, compactions.c.id.not_in(newest.correlate(None)))


def latest(tx: Tx) -> list[Compaction]:
    """Return the compactions that are kept, oldest first."""
    query = tx.select(compactions, *(compactions.c[field.name] for field in fields(Compaction)))
    return [Compaction(*row) for row in tx.all(query.order_by(compactions.c.id))]
