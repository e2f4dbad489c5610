"""What is particular to SQLite: the file, its connections, its errors and FTS5."""

import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, create_engine

from factstore.clock import now
from factstore.errors import FactStoreError
from factstore.places import global_store
from factstore.storage.backend import Backend, Indexed, TextIndex
from factstore.storage.schema import REVISION
from factstore.storage.stems import FTS5
from factstore.text.normalise import shorten

_PAGE = 4096  # bytes


class _Fts5(TextIndex):
    def add(self, rows: Indexed) -> None:
        self.driver.executemany(f"INSERT INTO {self.table}(rowid, terms) VALUES (?, ?)", rows)

    def remove(self, rows: Indexed) -> None:
        statement = f"INSERT INTO {self.table}({self.table}, rowid, terms) VALUES ('delete', ?, ?)"
        self.driver.executemany(statement, rows)

    def best(self, words: Sequence[str], limit: int) -> dict[int, float]:
        statement = f"""SELECT rowid, -bm25({self.table}) AS score FROM {self.table}
            WHERE {self.table} MATCH ? ORDER BY score DESC, rowid DESC LIMIT ?"""
        return dict(self.driver.execute(statement, [_any_of([word] for word in words), limit]))

    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        statement = f"SELECT rowid FROM {self.table} WHERE {self.table} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [row[0] for row in self.driver.execute(statement, [_any_of(phrases), limit])]

    def differences(self, rows: Indexed) -> int:
        """Only FTS5 knows its stems, so it builds a second index to compare with."""
        run = self.driver.execute
        run(f"CREATE VIRTUAL TABLE temp.again USING {FTS5}")
        self.driver.executemany("INSERT INTO again(rowid, terms) VALUES (?, ?)", rows)
        run("CREATE VIRTUAL TABLE temp.wanted USING fts5vocab(temp, again, instance)")
        run(f"CREATE VIRTUAL TABLE temp.held USING fts5vocab(main, {self.table}, instance)")
        ((count,),) = run("""SELECT count(DISTINCT doc) FROM (
            SELECT doc FROM (SELECT * FROM wanted UNION ALL SELECT * FROM held)
            GROUP BY term, doc, offset HAVING count(*) != 2)""")
        for table in ("held", "wanted", "again"):
            run(f"DROP TABLE temp.{table}")
        return int(count)


def _any_of(phrases: Iterable[Sequence[str]]) -> str:
    return " OR ".join('"' + " ".join(run).replace('"', '""') + '"' for run in phrases)


class SQLite(Backend):
    """Without a path, a store that lasts until it is closed."""

    index, driver_error = _Fts5, sqlite3.Error

    def __init__(self, path: Path | None, *, read_only: bool, wait: float) -> None:
        self._folder = None
        if path is None:
            self._folder = tempfile.TemporaryDirectory(prefix="factstore-")
            path = Path(self._folder.name, "memory.db")
        if os.path.isdir(path):
            raise FactStoreError(f"{path} is a folder. Name the store's file, such as {path / 'memory.db'}.")
        if not read_only:
            _create_file(path)
        elif not os.path.exists(path):
            raise FactStoreError(
                f"There is no store at {path} that you can read. `factstore extract` or `remember` creates one."
            )
        self.path, self.is_global = path, path == global_store()
        self._writer = threading.Lock()  # threads queue here, where SQLite would have them poll
        self._process = os.getpid()
        engine = create_engine(
            "sqlite://",
            creator=lambda: connect(self.path, read_only=read_only, wait=wait),
            poolclass=QueuePool,
            pool_use_lifo=True,  # the connection whose page cache is warm
            max_overflow=-1,
            hide_parameters=True,
        )
        super().__init__(path, engine, read_only=read_only, wait=wait)

    def bring_up_to_date(self) -> None:
        """A reader must not migrate the file, so it reads a migrated copy."""
        self._refuse_if_cut()
        if self.read_only:
            if self.revision() == REVISION:
                return
            self._folder = tempfile.TemporaryDirectory(prefix="factstore-")
            self.copy_file(copy := Path(self._folder.name, "memory.db"))
            with closing(SQLite(copy, read_only=False, wait=self.wait)) as writer:
                writer.bring_up_to_date()
            self.path = copy
            self.engine.dispose()
        super().bring_up_to_date()

    def _refuse_if_cut(self) -> None:
        """SQLite misses a cut within the last page. While the WAL holds pages, one may be half written."""
        if _size(self.path) % _PAGE and not _size(Path(f"{self.path}-wal")):
            self.revision()  # for what is no store at all, this has the better words
            raise self._damaged("it ends within a page")

    def _prepare(self, revision: str | None) -> None:
        """Switching to WAL ignores the busy timeout, so wait for other writers here."""
        deadline = time.monotonic() + self.wait
        with closing(self.engine.raw_connection()) as connection:
            while True:
                try:
                    connection.cursor().execute("PRAGMA journal_mode=WAL").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    def _back_up(self, revision: str) -> None:
        with new_file(Path(f"{self.path}.format-{revision}-{now():%Y%m%d-%H%M%S-%f}")) as draft:
            self.copy_file(draft)

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        """A writer takes the lock first: upgrading a read fails at once if another has committed."""
        with self._writer if write else nullcontext(), self.engine.connect() as connection:
            connection.begin()
            connection.connection.cursor().execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection

    def _explain(self, error: BaseException) -> FactStoreError:
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
        path = self.location
        if cause == "CORRUPT" or str(error).startswith("Could not decode"):
            return self._damaged(str(error).partition(" with text")[0])
        return FactStoreError(
            {
                "NOTADB": f"{path} is not a database, or its start is damaged. Name a store or a backup of one.",
                "BUSY": f"Another process keeps {path} locked. Try again when it is done.",
                "READONLY": f"The store {path} is read-only. Writing needs access to the file and its folder.",
                "CANTOPEN": f"Cannot open the store {path}. Check the permissions of the file and its folder.",
                "FULL": f"The disk that holds {path} is full. Free some space and try again.",
                "IOERR": f"Cannot read or write {path} ({error}). Check that its disk is not full.",
            }.get(
                cause,
                f"The store {path} failed: {error}. `factstore status --verify` tells if it is damaged.",
            )
        )

    def now(self, connection: Connection) -> datetime:
        return now()

    def inserted(self, cursor: Any) -> int:
        return int(cursor.lastrowid)

    def filled(self, connection: Connection) -> None:
        """AUTOINCREMENT has followed the numbers by itself."""

    def purge(self) -> list[str]:
        """Deleted text stays in the index, in pages and in the WAL."""
        with self.explained(), self._writer, closing(self.engine.raw_connection()) as connection:
            cursor = connection.cursor()
            for name in ("facts", "messages"):
                cursor.execute(f"INSERT INTO {name}_text({name}_text) VALUES ('optimize')")
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA busy_timeout=3000")
            blocked = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
            connection.detach()  # with its short timeout
        backups = (
            path for path in self.path.parent.iterdir() if path.name.startswith(f"{self.path.name}.format-")
        )
        return [
            *["A reader kept old pages of the file alive. Do this again when it has finished."] * blocked,
            *(
                f"{backup}, the backup from before a migration, may hold the text. Delete it."
                for backup in backups
            ),
        ]

    def check(self, connection: Connection) -> None:
        if (found := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()) != "ok":
            raise self._damaged(found)

    def _damaged(self, cause: object) -> FactStoreError:
        return FactStoreError(
            f"The store {self.location} is damaged or cut short ({shorten(str(cause), 80)}). Restore it from a backup."
        )

    def copy_file(self, target: Path) -> None:
        _create_file(target)
        with (
            self.explained(),
            closing(self.engine.raw_connection()) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)

    def forked(self) -> None:
        super().forked()
        self._writer = threading.Lock()

    def close(self) -> None:
        super().close()
        if self._folder and self._process == os.getpid():
            self._folder.cleanup()


def connect(path: Path, *, read_only: bool, wait: float) -> sqlite3.Connection:
    # A kill during the switch to WAL leaves a journal, and even a reader must roll that back.
    mode = "ro" if read_only and not Path(f"{path}-journal").exists() else "rw"
    if read_only and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        mode += "&immutable=1"  # a reader of a WAL store must otherwise create files beside it
    uri = f"{path.as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")
    return connection


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0  # opening it will say why


def _create_file(path: Path) -> None:
    """Owner-only from the start: the WAL inherits the file's mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing a second descriptor would drop this process's locks on the file
            path.touch(mode=0o600)
    except OSError as error:
        raise FactStoreError(
            f"Cannot create the store {path}: {error.strerror}. Choose a folder that you can write to."
        ) from error


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """Under another name until it is whole. Linking it then fails if the target has come to exist."""
    if os.path.lexists(target):
        raise FactStoreError(f"{target} exists, and a copy never overwrites. Name a new file.")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            dir=target.parent, prefix=f"{target.name}.", suffix=".part"
        ) as folder:
            yield Path(folder, "copy.db")
            target.hardlink_to(Path(folder, "copy.db"))
    except OSError as error:
        raise FactStoreError(
            f"Cannot copy the store to {target}: {error.strerror}. Name another file."
        ) from error
