"""What is particular to SQLite: the file, its connections, its errors and its full-text index."""

import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, Subquery, column, create_engine, select, table, text

from factstore.errors import FactStoreError
from factstore.text.terms import terms

BUSY_SECONDS = 60


def create_file(path: Path) -> None:
    """Owner-only from the start: the WAL inherits the file's mode."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # closing a second descriptor would drop this process's locks on the file
            path.touch(mode=0o600)
    except OSError as error:
        raise FactStoreError(
            f"Cannot create the store {path}: {error.strerror}. Choose a folder that you can write to."
        ) from error


def open_engine(path: Path, *, read_only: bool) -> Engine:
    mode = "ro" if read_only else "rw"
    if read_only and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        mode += "&immutable=1"  # a reader of a WAL store must otherwise create files beside it

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode={mode}",
            uri=True,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA secure_delete=ON")
        return connection

    return create_engine(
        "sqlite://", creator=connect, poolclass=QueuePool, max_overflow=-1, hide_parameters=True
    )


def use_wal(engine: Engine) -> None:
    """Switching to WAL ignores the busy timeout, so wait for other writers here."""
    deadline = time.monotonic() + BUSY_SECONDS
    with closing(engine.raw_connection()) as connection:
        while True:
            try:
                connection.cursor().execute("PRAGMA journal_mode=WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def begin(connection: Connection, *, write: bool) -> None:
    """A writer takes the lock first: upgrading a read fails at once if another has committed."""
    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")


def copy(engine: Engine, target: Path) -> None:
    create_file(target)
    with closing(engine.raw_connection()) as source, closing(sqlite3.connect(target)) as destination:
        source.backup(destination)


def explain(error: BaseException, path: Path) -> FactStoreError:
    cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
    return FactStoreError(
        {
            "NOTADB": f"{path} is not a database. Name a factstore store, or a new path for one.",
            "CORRUPT": f"The store {path} is damaged ({error}). Restore it from a backup.",
            "BUSY": f"Another process has kept {path} locked for {BUSY_SECONDS} s. Try again when it is done.",
            "READONLY": f"The store {path} is read-only. Writing needs access to the file and its folder.",
            "CANTOPEN": f"Cannot open the store {path}. Check the permissions of the file and its folder.",
            "FULL": f"The disk that holds {path} is full. Free some space and try again.",
        }.get(cause, f"The store {path} failed: {error}.")
    )


def _prefix(scope: str) -> str:
    """Each scope has its own terms, so that a large one neither slows nor skews a small one.

    Consonants alone, which leave the stemmer's view of a word as it is.
    """
    code = zlib.crc32(scope.encode())
    return "".join("bcdfghjkmnpqrvwx"[code >> shift & 15] for shift in (0, 4, 8, 12))


def _indexed(scope: str, rows: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    glue = " " + _prefix(scope)
    return [(number, glue.join(["", *terms(content)])) for number, content in rows]


def index(connection: Connection, scope: str, name: str, rows: Iterable[tuple[int, str]]) -> None:
    """Make rows of the table `name`, given as (number, text), findable."""
    if values := _indexed(scope, rows):
        connection.exec_driver_sql(f"INSERT INTO {name}_text(rowid, terms) VALUES (?, ?)", values)


def unindex(connection: Connection, scope: str, name: str, rows: Iterable[tuple[int, str]]) -> None:
    """The index keeps no text, so it must be given the same text again to remove it."""
    if values := _indexed(scope, rows):
        statement = f"INSERT INTO {name}_text({name}_text, rowid, terms) VALUES ('delete', ?, ?)"
        connection.exec_driver_sql(statement, values)


def matches(scope: str, name: str, wanted: Sequence[str]) -> Subquery:
    """`number` and `score` (higher is better) of the rows of `name` that have any of the terms."""
    prefix = _prefix(scope)
    query = " OR ".join('"' + prefix + term.replace('"', '""') + '"' for term in wanted)
    return (
        select(column("rowid").label("number"), (-column("rank")).label("score"))
        .select_from(table(f"{name}_text"))
        .where(text(f"{name}_text MATCH :query").bindparams(query=query))
        .subquery()
    )


def purge(engine: Engine) -> bool:
    """Drop what deleted text leaves in the index, in pages and in the WAL. False if a reader is in the way."""
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        for name in ("facts", "messages"):
            cursor.execute(f"INSERT INTO {name}_text({name}_text) VALUES ('optimize')")
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA busy_timeout=3000")
        try:
            return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
