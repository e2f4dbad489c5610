"""The day's count of paid tokens, kept in the store so that all of a scope's extractions share it."""

from datetime import datetime

from factstore.models.meter import DAY, PaidTokens
from factstore.storage.database import Database, Tx
from factstore.storage.tables import bookmarks


def paid_today(tx: Tx) -> tuple[int, datetime]:
    """Return the day's tokens, and when it began. A day begins with a paid call, once the last one is over."""
    marks, now = bookmarks.get(tx), tx.now()
    if marks.paid_since and marks.paid_since <= now < marks.paid_since + DAY:
        return marks.paid_tokens, marks.paid_since
    return 0, now


class PaidDay(PaidTokens):
    def __init__(self, db: Database) -> None:
        self._db = db

    def used(self) -> tuple[int, datetime]:
        with self._db.read() as tx:
            return paid_today(tx)

    def add(self, tokens: int) -> None:
        with self._db.write() as tx:
            before, since = paid_today(tx)
            bookmarks.change(tx, paid_tokens=before + tokens, paid_since=since)
