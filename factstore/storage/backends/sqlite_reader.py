"""A store's file, opened for reading only."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from factstore.errors import FactStoreError
from factstore.storage.backends.sqlite import driver_of, is_current
from factstore.storage.backends.sqlite_file import File, file_status, open_at_rest
from factstore.storage.backends.sqlite_memory import Memory

_TICK = 0.02  # seconds: two changes that are further apart give a file different times
_TRIES = 100


class Reader(File):
    """Reads the file in place if it can. If not, it reads a copy, which it renews when the file changes.

    It needs a copy of an older format, which a reader must not migrate. It also needs one in a folder that
    it cannot write to, while no writer has the store open: SQLite would have to create its WAL there.
    """

    def __init__(self, path: Path, *, wait: float) -> None:
        super().__init__(path, read_only=True, wait=wait)
        self._copy: Memory | None = None
        self._copied_at_rest: tuple[int, int] | None = None
        self._choosing = threading.Lock()

    def bring_up_to_date(self) -> None:
        self._refuse_if_cut()
        self.revision()

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        with ExitStack() as stack:
            with self._choosing:
                source = self._source(stack)
            yield (
                stack.enter_context(source.transaction(write=False)) if isinstance(source, Memory) else source
            )

    def _source(self, stack: ExitStack) -> Connection | Memory:
        for _ in range(_TRIES):
            if self._copy and self._copied_at_rest and self._copied_at_rest == self._state_at_rest():
                return self._copy
            self._copied_at_rest = None
            try:
                return self._file_or_migrated_copy(stack)
            except (sqlite3.OperationalError, OperationalError) as error:
                cause = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
                if not (
                    cause.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")) and os.access(self.path, os.R_OK)
                ):
                    raise
            if copy := self._copy_at_rest():
                return copy
        raise FactStoreError(
            f"Cannot read {self.path} without write access to its folder, while its last writes are in "
            f"{self.wal.name}. Make its -wal and -shm files readable, or open it for writing once."
        )

    def _file_or_migrated_copy(self, stack: ExitStack) -> Connection | Memory:
        with ExitStack() as attempt:
            connection = attempt.enter_context(super()._begun(False, None))
            driver = driver_of(connection)
            if is_current(driver):
                self._copy = None
                stack.push(attempt.pop_all())
                return connection
            version = driver.execute("PRAGMA data_version").fetchall()  # each connection counts for itself
            if not self._copy or connection.info.get("copied") != version:
                self._revision(connection)  # raises for a newer format or another program's database
                copy = Memory(wait=self.wait, copy_of=self.path)
                driver.backup(copy.driver)
                copy.bring_up_to_date()
                self._copy, connection.info["copied"] = copy, version
            return self._copy

    def _copy_at_rest(self) -> Memory | None:
        """Copy the file without a lock. Return None if a writer changed it meanwhile, which may tear the copy."""
        before = self._state_at_rest()
        if not before or abs(time.time() - before[1] / 1e9) < _TICK:
            time.sleep(_TICK)
            return None
        copy = Memory(wait=self.wait, copy_of=self.path)
        try:
            with open_at_rest(self.path) as source:
                source.backup(copy.driver)
        except sqlite3.DatabaseError:
            if self._state_at_rest() == before:
                raise
            return None
        if self._state_at_rest() != before:
            return None
        copy.bring_up_to_date()
        self._copy, self._copied_at_rest = copy, before
        return copy

    def _state_at_rest(self) -> tuple[int, int] | None:
        """Return the file's size and time, or None if a part of the store is in its WAL or journal."""
        if any(found and found.st_size for found in map(file_status, (self.wal, self.journal))):
            return None
        found = self._refuse_if_gone()
        return found.st_size, found.st_mtime_ns

    def forked(self) -> None:
        super().forked()
        self._choosing = threading.Lock()

    def close(self) -> None:
        super().close()
        if self._copy:
            self._copy.close()
