"""The day's count of paid tokens, kept in the store so that all of a scope's runs share it."""

from collections.abc import Collection
from contextlib import closing, suppress
from datetime import datetime
from time import monotonic
from weakref import WeakKeyDictionary

from factstore.errors import FactStoreError
from factstore.models.meter import DAY, PaidTokens
from factstore.project.locations import Location
from factstore.storage.backends.base import Backend
from factstore.storage.database import Database, Tx, open_backend
from factstore.storage.tables import bookmarks

_RECOUNT_AFTER = 30  # seconds, since other processes may be spending in the other stores

# The time and tokens of each call by scope, for the open stores that cannot be written to.
_unstored: WeakKeyDictionary[Backend, dict[str, list[tuple[datetime, int]]]] = WeakKeyDictionary()


def paid_today(tx: Tx) -> tuple[int, datetime]:
    """Return the day's tokens, and when it began. A day begins with a paid call, once the last one is over."""
    marks, now = bookmarks.get(tx), tx.now()
    if marks.paid_since and marks.paid_since <= now < marks.paid_since + DAY:
        return marks.paid_tokens, marks.paid_since
    return 0, now


class PaidDay(PaidTokens):
    """Counts in `db`. What the other `stores` of the run have used today is added to that."""

    def __init__(self, db: Database, stores: Collection[Location] = ()) -> None:
        self._db, self._stores = db, stores
        self._elsewhere: list[tuple[datetime, int]] = []
        self._recount_at = monotonic()
        self._unstored = _unstored.setdefault(db.backend, {}).setdefault(db.scope, [])

    def used(self) -> tuple[int, datetime]:
        with self._db.read() as tx:
            tokens, since = paid_today(tx)
        if monotonic() >= self._recount_at:
            self._elsewhere, self._recount_at = self._count_elsewhere(), monotonic() + _RECOUNT_AFTER
        more = [(at, count) for at, count in self._unstored + self._elsewhere if at > self._db.clock() - DAY]
        return tokens + sum(count for _, count in more), min([since, *(at for at, _ in more)])

    def _count_elsewhere(self) -> list[tuple[datetime, int]]:
        counts = []
        for store in self._stores:
            # One that is yet to be created has spent nothing, and one that is broken is reported in its turn.
            with (
                suppress(FactStoreError),
                closing(open_backend(store, read_only=True)) as backend,
                Database(backend, self._db.scope, self._db.redact).read() as tx,
            ):
                tokens, since = paid_today(tx)
                counts.append((since, tokens))
        return counts

    def add(self, tokens: int) -> None:
        if not self._db.backend.may_write:
            self._unstored.append((self._db.clock(), tokens))
            return
        with self._db.write() as tx:
            before, since = paid_today(tx)
            bookmarks.change(tx, paid_tokens=before + tokens, paid_since=since)
