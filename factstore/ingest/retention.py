"""Drops the text of old messages. Their keys stay, so that they are not read in again."""

from datetime import timedelta

from factstore.storage.database import Database
from factstore.storage.tables import messages, work

_BATCH = 500  # messages


def expire(db: Database, days: int, *, model_expected: bool) -> int:
    """Drop the text of messages older than `days`, and return how many there were.

    Those that a run has claimed stay. Where a model is expected, pending ones wait `days` for it.
    """
    cutoff, dropped = db.clock() - timedelta(days=days), 0
    while True:
        with db.write() as tx:
            spared = work.being_read(tx)
            if model_expected:
                spared |= work.queued_since(cutoff)
            ids = messages.said_before(tx, cutoff, spared, _BATCH)
            messages.erase(tx, ids)
            if not ids:
                if dropped:
                    work.remove_empty(tx)
                return dropped
        dropped += len(ids)
