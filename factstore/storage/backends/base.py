"""What factstore needs of a database. `sqlite*.py` and `postgres*.py` provide it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any, Final, Literal
from weakref import WeakSet

from sqlalchemy import Connection, Engine, inspect, text
from sqlalchemy.exc import SQLAlchemyError

from factstore.clock import Clock
from factstore.errors import BadInputError, FactStoreError, NotFoundError, ReadOnlyError, TooNewError
from factstore.project.locations import Location
from factstore.storage.schema import REVISION, VERSION_TABLE

LONGEST_PHRASE = 16  # terms
_WAIT_IN_A_HURRY = 2  # seconds, in which a usual write of another process is over

MEMORY: Final = ":memory:"

Name = Location | Literal[":memory:"]
Corpus = Literal["facts", "messages"]
Indexed = Iterable[tuple[int, str]]  # each row's number, and its terms with spaces between


class TextIndex(ABC):
    """The full-text index of one corpus, within a transaction. It holds terms, and no text."""

    def __init__(self, connection: Connection, corpus: Corpus, scope: str) -> None:
        self.driver: Any = connection.connection.driver_connection
        self.table, self.scope = f"{corpus}_terms", scope

    @abstractmethod
    def add(self, rows: Indexed) -> None: ...

    @abstractmethod
    def remove(self, rows: Indexed) -> None:
        """Remove rows. They must come with the terms that they were added with."""

    @abstractmethod
    def best(
        self, words: Sequence[str], limit: int, needed: Sequence[str], among: Collection[int] | None
    ) -> dict[int, float]:
        """Return the BM25 scores of the best rows that have any of the words. Higher is better.

        If some of the words are `needed`, only the rows that have one of those are scored.
        With `among`, only the rows with those numbers are.
        """

    @abstractmethod
    def counts(self, words: Sequence[str]) -> list[int]:
        """Return how many rows have each word."""

    @abstractmethod
    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        """Return the newest rows that have any of the phrases. This is far quicker than scoring them."""

    @abstractmethod
    def differences(self, rows: Indexed) -> int:
        """Count the rows that are missing, surplus or different in the index. `rows` covers all scopes."""


class Backend(ABC):
    """The connections to one store, shared by its scopes."""

    index: type[TextIndex]
    driver_error: type[Exception]
    is_global = False
    is_migrating = False
    has_pgvector = False
    after_forgetting: tuple[
        str, ...
    ] = ()  # notes on where forgotten text may remain, beyond factstore's reach

    def __init__(self, location: Name, engine: Engine, *, read_only: bool, wait: float) -> None:
        self.location: Name = location
        self.engine = engine
        self.read_only, self.wait = read_only, wait
        self.may_write = not read_only
        self._closed = False
        _open.add(self)

    def bring_up_to_date(self) -> None:
        """Create or migrate the store. If it is open for reading only, check that it needs neither."""
        revision = self.revision()
        if self.read_only:
            if revision is None:
                raise no_store_at(self.location)
            if revision != REVISION:
                raise ReadOnlyError(
                    f"{self.location} is in an older format. Open it for writing once, as `extract` does."
                )
            return
        with self.explained():
            self._prepare(revision)
        if revision != REVISION:
            with self.transaction(write=True) as connection:
                revision = self._revision(connection)  # again: another process may have got there first
                if revision != REVISION:
                    self.is_migrating = True
                    self._migrate(connection, revision)
            self.is_migrating = False

    def _migrate(self, connection: Connection, revision: str | None) -> None:
        from factstore.storage.maintenance.migrate import upgrade

        upgrade(connection)

    def revision(self) -> str | None:
        """Return the store's format, or None if it is empty. Only reads, so another program's data is safe."""
        with self.transaction(write=False) as connection:
            return self._revision(connection)

    def _revision(self, connection: Connection) -> str | None:
        if not (tables := inspect(connection).get_table_names()):
            return None
        if VERSION_TABLE not in tables:
            raise BadInputError(f"{self.location} is another program's database. Choose another.")
        revision = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        self._refuse_newer(revision)
        return revision

    def _refuse_newer(self, revision: str) -> None:
        if not (revision.isdigit() and int(revision) <= int(REVISION)):
            raise TooNewError(
                f"{self.location} was written by a newer factstore (format {revision}). Upgrade factstore."
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the database's errors into factstore's."""
        try:
            yield
        except (SQLAlchemyError, self.driver_error) as error:
            raise self._explain(getattr(error, "orig", None) or error) from error

    @contextmanager
    def transaction(self, *, write: bool, scope: str | None = None) -> Iterator[Connection]:
        """Run a transaction. A reader sees a snapshot. A writer locks its scope, or with no scope the store."""
        if self._closed:
            raise FactStoreError(f"The store {self.location} is closed. Open it again.")
        if write and self.read_only:
            raise ReadOnlyError(f"The store {self.location} is open for reading only. Leave out read_only.")
        with self.explained(), self._begun(write, scope) as connection:
            yield connection
            connection.commit()

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()

    def hurry(self) -> None:
        """Cut short the waits for a lock, also those that have begun."""
        self.wait = min(self.wait, _WAIT_IN_A_HURRY)

    def forked(self) -> None:
        """Drop the parent's connections without closing them. Runs in the child after a fork."""
        self.engine.dispose(close=False)

    @abstractmethod
    def _prepare(self, revision: str | None) -> None:
        """Get the database ready for writing, before any migration."""

    @abstractmethod
    def _begun(self, write: bool, scope: str | None) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _explain(self, error: BaseException) -> FactStoreError: ...

    @abstractmethod
    def now(self, connection: Connection, local: Clock) -> datetime:
        """Return the time by a clock that all users of the store share: the server's, or else `local`."""

    @abstractmethod
    def inserted_number(self, cursor: Any) -> int:
        """Return the number that the cursor's new row was given."""

    @abstractmethod
    def finish_copy(self, connection: Connection) -> None:
        """Make new rows be numbered after the copied ones, which brought their own numbers."""

    @abstractmethod
    def purge(self) -> list[str]:
        """Wipe deleted text from the storage itself. Return a message for each place where it may remain."""

    @abstractmethod
    def check(self, connection: Connection) -> None:
        """Raise if the database's own check finds damage."""


def milliseconds(seconds: float) -> int:
    """Return a wait as both databases take it. It is never 0, which to PostgreSQL means for ever."""
    return int(min(max(seconds, 0) * 1000 + 1, 2**31 - 1))


def no_store_at(location: Name) -> NotFoundError:
    return NotFoundError(f"There is no store at {location}. `factstore extract` or `remember` creates one.")


_open: WeakSet[Backend] = WeakSet()


def any_is_migrating() -> bool:
    return any(backend.is_migrating for backend in list(_open))


def hurry_all() -> None:
    """Have each open store wait only briefly for locks, since the process was asked to end."""
    for backend in list(_open):
        backend.hurry()


def _close_idle_connections() -> None:
    """Close them before a fork, or SQLite in the child would wrongly believe that it holds their locks."""
    for backend in list(_open):
        backend.engine.dispose()


def _reset_in_child() -> None:
    for backend in list(_open):
        backend.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle_connections, after_in_child=_reset_in_child)
