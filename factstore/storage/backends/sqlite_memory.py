"""A store that has no file, so that nothing of it outlives its process."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, StaticPool, create_engine

from factstore.storage.backends.base import MEMORY, Name
from factstore.storage.backends.sqlite import DROP_DELETED_TEXT, SQLite

_COPY_IN_MEMORY = 256_000  # KiB


class _OnlyConnection(sqlite3.Connection):
    """A connection that SQLAlchemy cannot close, as it would at a fork or at Ctrl-C: that would lose the store.

    `Memory` ends transactions itself, since one may be inside another.
    """

    def close(self) -> None: ...

    def commit(self) -> None: ...

    def rollback(self) -> None: ...


class Memory(SQLite):
    """Threads take turns at one connection. The memdb VFS would allow several, but holds only 1 GB.

    `copy_of` names the store that it is a copy of. That may be larger than memory, so SQLite moves what
    is over `_COPY_IN_MEMORY` to a file that has no name.
    """

    def __init__(self, *, read_only: bool = False, wait: float, copy_of: Name = MEMORY) -> None:
        self.driver = driver = sqlite3.connect(
            MEMORY if copy_of == MEMORY else "",
            factory=_OnlyConnection,
            isolation_level=None,
            check_same_thread=False,
        )
        self._free = weakref.finalize(self, sqlite3.Connection.close, driver)
        self._free.atexit = False  # a thread may still be using it
        driver.execute("PRAGMA secure_delete=ON")
        driver.execute(
            "PRAGMA temp_store=MEMORY" if copy_of == MEMORY else f"PRAGMA cache_size=-{_COPY_IN_MEMORY}"
        )
        self._turn = threading.RLock()
        engine = create_engine(
            "sqlite://", creator=lambda: driver, poolclass=StaticPool, hide_parameters=True
        )
        super().__init__(copy_of, engine, read_only=read_only, wait=wait)

    def bring_up_to_date(self) -> None:
        """Create the tables even for a reader, since nobody else can."""
        read_only, self.read_only = self.read_only, False
        super().bring_up_to_date()
        self.read_only = read_only

    def _prepare(self, revision: str | None) -> None:
        """Do nothing: memory needs no preparing."""

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        with self._holding(self._turn), self.engine.connect() as connection:
            is_outermost = not self.driver.in_transaction
            try:
                connection.begin()
                self.driver.execute("SAVEPOINT turn")
                yield connection
                self.driver.execute("RELEASE turn")
            except BaseException:
                if self.driver.in_transaction:  # some errors end it themselves
                    for statement in ["ROLLBACK"] if is_outermost else ["ROLLBACK TO turn", "RELEASE turn"]:
                        self.driver.execute(statement)
                raise

    def purge(self) -> list[str]:
        with self.explained(), self._holding(self._turn):
            for statement in DROP_DELETED_TEXT:
                self.driver.execute(statement)
        return []

    def forked(self) -> None:
        """Keep the connection, since the child has its own copy of the memory."""
        self._turn = threading.RLock()

    def close(self) -> None:
        with self._turn:
            super().close()
            self._free()
