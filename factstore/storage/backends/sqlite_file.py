"""A store in an SQLite file."""

import errno
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine

from factstore.errors import BadInputError, FactStoreError, ReadOnlyError
from factstore.project.places import global_store
from factstore.storage.backends.base import no_store_at
from factstore.storage.backends.sqlite import DROP_DELETED_TEXT, SQLite, driver_of, is_current

_ONE_TRY = 0.1  # seconds that SQLite waits for a lock, during which Python sees no Ctrl-C


class _Gone(FactStoreError):
    """The file that was opened is no longer at its path."""


class File(SQLite):
    def __init__(self, path: Path, *, read_only: bool, wait: float) -> None:
        if os.path.isdir(path):
            raise BadInputError(f"{path} is a folder. Name the store's file, such as {path / 'memory.db'}.")
        if not read_only:
            _create_file(path)
        if not (found := file_status(path)):
            raise no_store_at(path)
        self.path, self.is_global = path, path == global_store()
        self.wal, self.journal = (Path(f"{path.resolve()}-{end}") for end in ("wal", "journal"))
        self._opened = found
        self._is_up_to_date = False
        self._writer = threading.Lock()  # threads queue here, where SQLite would have them poll
        engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_use_lifo=True,  # the connection whose page cache is warm
            max_overflow=-1,
            hide_parameters=True,
        )
        super().__init__(path, engine, read_only=read_only, wait=wait)

    def _connect(self) -> sqlite3.Connection:
        self._refuse_if_gone()
        # A kill during the switch to WAL leaves a journal, and even a reader must roll that back.
        mode = "ro" if self.read_only and not self.journal.exists() else "rw"
        uri = f"{self.path.as_uri()}?mode={mode}"
        driver = sqlite3.connect(
            uri, uri=True, timeout=min(self.wait, _ONE_TRY), isolation_level=None, check_same_thread=False
        )
        try:
            self._when_free(driver, "PRAGMA synchronous=FULL")  # the first statement reads the schema
            driver.execute("PRAGMA secure_delete=ON")
            driver.execute("PRAGMA cache_size=-8000")  # KB at most: what searches read of 10,000 facts
        except BaseException:
            driver.close()
            raise
        return driver

    def _when_free(self, driver: sqlite3.Connection, statement: str, since: float | None = None) -> None:
        """Run a statement that needs a lock. Try until `wait` has passed, counted from `since` or from now."""
        since = since or time.monotonic()
        while True:
            try:
                driver.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > since + self.wait:
                    raise
                time.sleep(0.01)  # some statements, such as the switch to WAL, do not wait by themselves

    def _refuse_if_gone(self) -> os.stat_result:
        """Raise if the file was deleted or replaced. SQLite would go on writing where nobody else can see."""
        found = file_status(self.path)
        if not (found and os.path.samestat(found, self._opened)):
            raise _Gone(f"The store {self.path} was deleted or replaced while it was open. Open it again.")
        return found

    def bring_up_to_date(self) -> None:
        self._refuse_if_cut()
        super().bring_up_to_date()
        self._is_up_to_date = True

    def _refuse_if_cut(self) -> None:
        """Raise if the file ends within a page, which SQLite misses. That is normal while the WAL holds pages."""
        size = _size(self.path)
        if not _size(self.wal):
            with self.transaction(write=False) as connection:
                if size % driver_of(connection).execute("PRAGMA page_size").fetchone()[0]:
                    self._revision(connection)  # raises a clearer error if the file is no store at all
                    raise self._damaged("it ends within a page")

    def _prepare(self, revision: str | None) -> None:
        with self.engine.connect() as connection:
            self._when_free(driver_of(connection), "PRAGMA journal_mode=WAL")

    def _migrate(self, connection: Connection, revision: str | None) -> None:
        from factstore.storage.maintenance import backups

        with backups.kept_during_migration(self, connection, revision) if revision else nullcontext():
            super()._migrate(connection, revision)

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        # A writer takes the lock first: upgrading a read fails at once if another has committed.
        since = time.monotonic()  # the wait for threads and that for processes count together
        with self._holding(self._writer) if write else nullcontext():
            try:
                self._refuse_if_gone()
                with self.engine.connect() as connection:
                    connection.begin()
                    if write:
                        self._when_free(driver_of(connection), "BEGIN IMMEDIATE", since)
                    else:
                        driver_of(connection).execute("BEGIN")
                        self._when_free(
                            driver_of(connection), "PRAGMA schema_version", since
                        )  # takes the lock
                    if self._is_up_to_date and not is_current(driver_of(connection)):
                        self._revision(connection)  # raises a clearer error if the format is newer
                        raise FactStoreError(f"The store {self.path} changed its format. Open it again.")
                    yield connection
                if write:
                    self._refuse_if_gone()  # it may have gone before the commit
            except _Gone:
                self._empty_wal_of_replaced_file()
                raise

    def _empty_wal_of_replaced_file(self) -> None:
        """Keep SQLite from applying the old file's WAL to the file that took its place, and damaging it."""
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError, _Gone):  # nothing to protect
            found = self.path.stat()
            is_replaced = not os.path.samestat(found, self._opened)
            # A WAL that was written after the replacement belongs to the new file.
            if is_replaced and not self.read_only and self.wal.stat().st_mtime_ns <= found.st_ctime_ns:
                with self.explained(), self.engine.connect() as connection:
                    _empty_wal(connection)

    def purge(self) -> list[str]:
        from factstore.storage.maintenance import backups

        self._refuse_if_gone()
        with self.explained(), self._holding(self._writer), self.engine.connect() as connection:
            for statement in DROP_DELETED_TEXT:
                self._when_free(driver_of(connection), statement)
            is_empty = _empty_wal(connection)
        left = []
        if not is_empty:
            left.append("A reader kept old pages of the file alive. Do this again when it has finished.")
        try:
            backups.remove_if_verified(self)
        except backups.NotVerified:
            for backup in backups.beside(self.path):
                left.append(f"{backup}, the backup from before a migration, may hold the text. Delete it.")
        return left

    def forked(self) -> None:
        super().forked()
        self._writer = threading.Lock()

    def close(self) -> None:
        try:
            self._empty_wal_of_replaced_file()
        finally:
            super().close()


def _empty_wal(connection: Connection) -> bool:
    """Move the WAL's pages into the file and truncate it. Return False if a reader prevented that."""
    driver = driver_of(connection)
    connection.detach()  # so that its timeout goes with it
    driver.execute("PRAGMA busy_timeout=3000")
    return not driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]


def file_status(path: Path) -> os.stat_result | None:
    """Return None if there is no such file, and raise if that cannot be told."""
    try:
        return os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise FactStoreError(
            f"Cannot read the store {path}: {error.strerror}. Check the path and the permissions of its folders."
        ) from error


def _size(path: Path) -> int:
    found = file_status(path)
    return found.st_size if found else 0


def open_at_rest(path: Path) -> AbstractContextManager[sqlite3.Connection]:
    """Open a file that nobody is writing. This takes no lock, creates no file and ignores the WAL."""
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True))


def copy_to_file(source: SQLite, target: Path) -> None:
    _create_file(target)
    with source.explained(), closing(sqlite3.connect(target)) as copy:
        source.copy_into(copy)


def _create_file(path: Path) -> None:
    """Create the file for its owner only. That cannot wait, since the WAL inherits the file's mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing a second descriptor would drop this process's locks on the file
            path.touch(mode=0o600)
    except OSError as error:
        kind = ReadOnlyError if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS) else FactStoreError
        raise kind(
            f"Cannot create the store {path}: {error.strerror}. Choose a folder that you can write to."
        ) from error


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """Yield a temporary path to write, and then give the file its name. Never overwrites `target`."""
    if os.path.lexists(target):
        raise BadInputError(f"{target} exists, and a copy never overwrites. Name a new file.")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=target.parent, prefix=f"{target.name}.", suffix=".part"
        ) as folder:
            yield Path(folder, "copy.db")
            _give_name(Path(folder, "copy.db"), target)
    except OSError as error:
        raise FactStoreError(
            f"Cannot copy the store to {target}: {error.strerror}. Name another file."
        ) from error


def _give_name(draft: Path, target: Path) -> None:
    """Raise FileExistsError if the name is taken, where a plain rename would overwrite."""
    try:
        target.hardlink_to(draft)
    except OSError:  # exFAT and many network drives have no hard links
        target.touch(mode=0o600, exist_ok=False)
        draft.replace(target)
