"""What factstore needs of a database. `sqlite*.py` and `postgres.py` hold all that is particular to one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any, Final, Literal
from weakref import WeakSet

from sqlalchemy import Connection, Engine, inspect, text
from sqlalchemy.exc import SQLAlchemyError

from factstore.errors import FactStoreError
from factstore.project.locations import Location
from factstore.storage.schema import REVISION, VERSION_TABLE

LONGEST_PHRASE = 16  # terms

MEMORY: Final = ":memory:"

Name = Location | Literal[":memory:"]
Corpus = Literal["facts", "messages"]
Indexed = Iterable[tuple[int, str]]  # each row's number, and its terms with spaces between


class TextIndex(ABC):
    """The full-text index of one corpus, within a transaction. It holds terms, and no text."""

    def __init__(self, connection: Connection, corpus: Corpus, scope: str) -> None:
        self.driver: Any = connection.connection.driver_connection
        self.table, self.scope = f"{corpus}_text", scope

    @abstractmethod
    def add(self, rows: Indexed) -> None: ...

    @abstractmethod
    def remove(self, rows: Indexed) -> None:
        """It must be given the same terms again."""

    @abstractmethod
    def best(self, words: Sequence[str], limit: int) -> dict[int, float]:
        """The rows that have any of the terms, by BM25. Higher is better."""

    @abstractmethod
    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        """The newest rows that have any of the runs of terms. Far quicker than scoring them."""

    @abstractmethod
    def differences(self, rows: Indexed) -> int:
        """For how many rows, of all scopes, it holds anything but these terms."""


class Backend(ABC):
    """The connections to one store, shared by its scopes."""

    index: type[TextIndex]
    driver_error: type[Exception]
    is_global = False
    ranks_vectors = False
    after_forgetting: tuple[str, ...] = ()  # where text can be that factstore has no way to remove

    def __init__(self, location: Name, engine: Engine, *, read_only: bool, wait: float) -> None:
        self.location: Name = location
        self.engine = engine
        self.read_only, self.wait = read_only, wait
        self.may_write = not read_only
        self._closed = False
        _open.add(self)

    def bring_up_to_date(self) -> None:
        revision = self.revision()
        if self.read_only:
            if revision != REVISION:
                raise FactStoreError(
                    f"{self.location} holds no store, or one in an older format. Open it for writing once, as `extract` does."
                )
            return
        with self.explained():
            self._prepare(revision)
        if revision != REVISION:
            with self.transaction(write=True) as connection:
                revision = self._revision(connection)  # again: another process may have got there first
                if revision != REVISION:
                    self._migrate(connection, revision)

    def _migrate(self, connection: Connection, revision: str | None) -> None:
        from factstore.storage.maintenance.migrate import upgrade

        upgrade(connection)

    def revision(self) -> str | None:
        """Looks before anything is written, so that a database which is not ours stays untouched."""
        with self.transaction(write=False) as connection:
            return self._revision(connection)

    def _revision(self, connection: Connection) -> str | None:
        if not (tables := inspect(connection).get_table_names()):
            return None
        if VERSION_TABLE not in tables:
            raise FactStoreError(f"{self.location} is another program's database. Choose another.")
        revision = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        self._refuse_newer(revision)
        return revision

    def _refuse_newer(self, revision: str) -> None:
        if not (revision.isdigit() and int(revision) <= int(REVISION)):
            raise FactStoreError(
                f"{self.location} was written by a newer factstore (format {revision}). Upgrade factstore."
            )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, self.driver_error) as error:
            raise self._explain(getattr(error, "orig", None) or error) from error

    @contextmanager
    def transaction(self, *, write: bool, scope: str | None = None) -> Iterator[Connection]:
        """A reader sees one moment. A writer is alone in its scope, or without one in the store."""
        if self._closed:
            raise FactStoreError(f"The store {self.location} is closed. Open it again.")
        if write and self.read_only:
            raise FactStoreError(f"The store {self.location} is open for reading only. Leave out read_only.")
        with self.explained(), self._begun(write, scope) as connection:
            yield connection
            connection.commit()

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()

    def forked(self) -> None:
        """In the child, which must leave its parent's connections alone."""
        self.engine.dispose(close=False)

    @abstractmethod
    def _prepare(self, revision: str | None) -> None:
        """For writing."""

    @abstractmethod
    def _begun(self, write: bool, scope: str | None) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def _explain(self, error: BaseException) -> FactStoreError: ...

    @abstractmethod
    def now(self, connection: Connection) -> datetime:
        """By the clock that all who share the store agree on."""

    @abstractmethod
    def inserted(self, cursor: Any) -> int:
        """The number that the cursor's new row was given."""

    @abstractmethod
    def filled(self, connection: Connection) -> None:
        """After a copy, whose rows came with their numbers."""

    @abstractmethod
    def purge(self) -> list[str]:
        """Drop what deleted text leaves behind. Returns what kept it from that."""

    @abstractmethod
    def check(self, connection: Connection) -> None:
        """Raises if the database's own check finds damage."""

    def nearest(
        self, connection: Connection, among: dict[str, str], queries: list[list[float]], **ranking: float
    ) -> dict[int, float]:
        """Only where it `ranks_vectors`."""
        raise NotImplementedError


_open: WeakSet[Backend] = WeakSet()


def _close_idle_connections() -> None:
    """SQLite in a child takes inherited connections to mean that it holds their locks, and it does not."""
    for backend in list(_open):
        backend.engine.dispose()


def _tell_the_child() -> None:
    for backend in list(_open):
        backend.forked()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_idle_connections, after_in_child=_tell_the_child)
