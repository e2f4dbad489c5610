"""Dropping the text of old messages. Their keys stay, so that they are not read in again."""

from datetime import timedelta

from factstore.clock import now
from factstore.storage import messages, work
from factstore.storage.database import Database

_BATCH = 500  # messages


def expire(db: Database, days: int, *, model_expected: bool) -> int:
    """Returns how many messages were dropped. Where a model is expected, pending ones wait `days` for it."""
    cutoff, dropped = now() - timedelta(days=days), 0
    while True:
        with db.write() as tx:
            ids = messages.said_before(
                tx, cutoff, work.queued_since(cutoff) if model_expected else None, _BATCH
            )
            messages.erase(tx, ids)
            if not ids:
                if dropped:
                    work.remove_empty(tx)
                return dropped
        dropped += len(ids)
