"""What is particular to SQLite, in a file or in memory: its errors and FTS5."""

import json
import re
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache
from typing import Any, cast

from sqlalchemy import Connection

from factstore.clock import Clock
from factstore.errors import BusyError, FactStoreError, ReadOnlyError
from factstore.storage.backends.base import Backend, Indexed, TextIndex
from factstore.storage.backends.stems import FTS5
from factstore.storage.schema import REVISION, VERSION_TABLE, metadata
from factstore.text.normalise import shorten

_OLDEST = (3, 33)  # the oldest that the tests were run on
# Rewrites the indexes and the pages, in which deleted text would otherwise stay.
DROP_DELETED_TEXT = (
    *(f"INSERT INTO {name}_terms({name}_terms) VALUES ('optimize')" for name in ("facts", "messages")),
    "VACUUM",
)
# What SQLite says if a byte of the schema or of a text has changed.
_DAMAGE = re.compile(
    "Could not decode|malformed database schema|table .* has no column"
    "|no such (fts5 )?(table|column|module|tokenizer)"
)


class Fts5(TextIndex):
    def add(self, rows: Indexed) -> None:
        self.driver.executemany(f"INSERT INTO {self.table}(rowid, terms) VALUES (?, ?)", rows)

    def remove(self, rows: Indexed) -> None:
        statement = f"INSERT INTO {self.table}({self.table}, rowid, terms) VALUES ('delete', ?, ?)"
        self.driver.executemany(statement, rows)

    def best(
        self, words: Sequence[str], limit: int, needed: Sequence[str], among: Collection[int] | None
    ) -> dict[int, float]:
        some = _any_of([word] for word in needed or words)
        others = _any_of([word] for word in words if word not in needed) if needed else ""
        search = f"SELECT rowid AS number, -bm25({self.table}) FROM {self.table} WHERE {self.table} MATCH ?"
        chosen = [] if among is None else [json.dumps(list(among))]
        if chosen:  # with `+`, or FTS5 would search once for each number
            search += " AND +rowid IN (SELECT value FROM json_each(?))"
        queries = [some, *chosen]
        if others:  # FTS5 has no optional words, so the rows with and without them are searched apart
            queries = [f"({some}) AND ({others})", *chosen, some, *chosen]
            search = f"""WITH mixed AS ({search}) SELECT * FROM mixed
                UNION ALL {search} AND +rowid NOT IN (SELECT number FROM mixed)"""
        return dict(self.driver.execute(f"{search} ORDER BY 2 DESC, 1 DESC LIMIT ?", [*queries, limit]))

    def counts(self, words: Sequence[str]) -> list[int]:
        each = ", ".join([f"(SELECT count(*) FROM {self.table} WHERE {self.table} MATCH ?)"] * len(words))
        return list(self.driver.execute(f"SELECT {each}", [_any_of([[word]]) for word in words]).fetchone())

    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        statement = f"SELECT rowid FROM {self.table} WHERE {self.table} MATCH ? ORDER BY rowid DESC LIMIT ?"
        return [row[0] for row in self.driver.execute(statement, [_any_of(phrases), limit])]

    def differences(self, rows: Indexed) -> int:
        # Only FTS5 knows its stems, so build a second index to compare with.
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
    index, driver_error = Fts5, sqlite3.Error

    def _explain(self, error: BaseException) -> FactStoreError:
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
        path = self.location
        if cause == "CORRUPT" or _DAMAGE.match(str(error)):
            return self._damaged(str(error).partition(" with text")[0])
        if cause == "BUSY":
            return BusyError(f"Another process keeps {path} locked. Try again when it is done.")
        if cause == "READONLY":
            return ReadOnlyError(
                f"The store {path} is read-only. Writing needs access to the file and its folder."
            )
        messages = {
            "NOTADB": f"{path} is not a database, or its start is damaged. Name a store or a backup of one.",
            "CANTOPEN": f"Cannot open the store {path}. Check the permissions of the file and its folder.",
            "FULL": f"The disk that holds {path} is full. Free some space and try again.",
            "IOERR": f"Cannot read or write {path} ({error}). Check that its disk is not full.",
        }
        other = f"The store {path} failed: {error}. `factstore status --verify` tells if it is damaged."
        return FactStoreError(messages.get(cause, other))

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            with super().explained():
                yield
        except UnicodeDecodeError as error:  # SQLite's message quotes the bad byte, and Python cannot read it
            if not _DAMAGE.match(message := error.object.decode(errors="replace")):
                raise
            raise self._damaged(message) from error

    @contextmanager
    def _holding(self, lock: "threading.Lock | threading.RLock") -> Iterator[None]:
        """Hold a lock that this process's threads share. Wait no longer for it than for another process."""
        if not lock.acquire(timeout=min(self.wait, threading.TIMEOUT_MAX)):
            raise BusyError(f"Another thread keeps {self.location} locked. Try again when it is done.")
        try:
            yield
        finally:
            lock.release()

    def now(self, connection: Connection, local: Clock) -> datetime:
        return local()

    def inserted_number(self, cursor: Any) -> int:
        return int(cursor.lastrowid)

    def finish_copy(self, connection: Connection) -> None:
        """Do nothing: AUTOINCREMENT follows the numbers by itself."""

    def check(self, connection: Connection) -> None:
        if (found := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()) != "ok":
            raise self._damaged(found)
        connection.exec_driver_sql("SELECT * FROM sqlite_master").all()  # raises if it is not all text
        for table in metadata.sorted_tables:
            connection.execute(table.select().limit(0))  # raises if a name in it has changed

    def _damaged(self, cause: object) -> FactStoreError:
        return FactStoreError(
            f"The store {self.location} is damaged or cut short ({shorten(str(cause), 80)}). Restore it from a backup."
        )

    def copy_into(self, target: sqlite3.Connection) -> None:
        with self.transaction(write=False) as connection:
            driver_of(connection).backup(target)


@cache
def require_recent_sqlite() -> None:
    """Raise if Python's SQLite lacks what factstore needs. A store in PostgreSQL needs it too, for its stems."""
    remedy = "Use a Python from python.org, uv or conda-forge."
    if sqlite3.sqlite_version_info < _OLDEST:
        raise FactStoreError(
            f"factstore needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later, and this Python has {sqlite3.sqlite_version}. {remedy}"
        )
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("SELECT fts5_source_id(), json(1)")
        except sqlite3.OperationalError as error:
            raise FactStoreError(
                f"factstore needs SQLite with FTS5 and JSON, and this Python's lacks one ({error}). {remedy}"
            ) from error


def driver_of(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def is_current(driver: sqlite3.Connection) -> bool:
    """Tell whether it holds a store in this version's format. Quick enough for every transaction."""
    try:
        return driver.execute(f"SELECT version_num FROM {VERSION_TABLE}").fetchall() == [(REVISION,)]
    except sqlite3.OperationalError as error:
        if str(error).startswith("no such table"):
            return False
        raise
