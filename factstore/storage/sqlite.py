"""What is particular to SQLite: the file, its connections and its errors."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine

from factstore.errors import FactStoreError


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


def connect(path: Path, *, read_only: bool, wait: float) -> sqlite3.Connection:
    mode = "ro" if read_only else "rw"
    if read_only and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
        mode += "&immutable=1"  # a reader of a WAL store must otherwise create files beside it
    uri = f"{path.as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, uri=True, timeout=wait, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")
    return connection


def open_engine(path: Path, *, read_only: bool, wait: float) -> Engine:
    return create_engine(
        "sqlite://",
        creator=lambda: connect(path, read_only=read_only, wait=wait),
        poolclass=QueuePool,
        pool_use_lifo=True,  # the connection whose page cache is warm
        max_overflow=-1,
        hide_parameters=True,
    )


def use_wal(engine: Engine, wait: float) -> None:
    """Switching to WAL ignores the busy timeout, so wait for other writers here."""
    deadline = time.monotonic() + wait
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
    connection.begin()
    connection.connection.cursor().execute("BEGIN IMMEDIATE" if write else "BEGIN")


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
            "BUSY": f"Another process keeps {path} locked. Try again when it is done.",
            "READONLY": f"The store {path} is read-only. Writing needs access to the file and its folder.",
            "CANTOPEN": f"Cannot open the store {path}. Check the permissions of the file and its folder.",
            "FULL": f"The disk that holds {path} is full. Free some space and try again.",
        }.get(cause, f"The store {path} failed: {error}.")
    )


def purge(engine: Engine) -> bool:
    """Drop what deleted text leaves in the index, in pages and in the WAL. False if a reader is in the way."""
    with closing(engine.raw_connection()) as connection:
        cursor = connection.cursor()
        for name in ("facts", "messages"):
            cursor.execute(f"INSERT INTO {name}_text({name}_text) VALUES ('optimize')")
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA busy_timeout=3000")
        blocked = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
        connection.detach()  # with its short timeout
        return not blocked
