"""The process in which a user's SELECT runs. It is a script, and imports only the standard library.

SQLite cannot be interrupted within a function such as `instr`, and its memory can only be capped for a whole
process. The arguments of `answer` come pickled on stdin, and what it returns goes to stdout.
"""

import os
import pickle
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SECONDS = 5
TOO_SLOW = 124  # the exit status
MOST_OUTPUT = 50_000_000  # characters
_LONGEST_VALUE = 20_000_000  # bytes
_MOST_MEMORY = 250_000_000  # bytes

Rows = tuple[list[str], list[list[Any]], bool]  # the columns, the rows, and whether any row was left out


def answer(
    source: str | bytes, views: dict[str, str], statement: str, limit: int | None
) -> Rows | sqlite3.Error:
    """Run the statement on a store, given as a URI or as its bytes. `views` maps names to their SELECTs."""
    try:
        connection = _open(source)
        _confine(connection, views)
        with _time_limit():
            return _rows(connection.execute(statement), limit)
    except MemoryError:
        return sqlite3.DataError(f"it needs over {_MOST_MEMORY // 10**6} MB of memory")
    except sqlite3.Error as error:
        return error


def _open(source: str | bytes) -> sqlite3.Connection:
    if isinstance(source, str):
        connection, size = sqlite3.connect(source, uri=True), 0
    else:
        connection, size = sqlite3.connect(":memory:"), len(source)
        connection.deserialize(source)
        connection.execute("PRAGMA temp_store=MEMORY")
    connection.execute(f"PRAGMA hard_heap_limit={size + _MOST_MEMORY}")
    return connection


@contextmanager
def _time_limit() -> Iterator[None]:
    timer = threading.Timer(SECONDS, os._exit, [TOO_SLOW])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _rows(cursor: sqlite3.Cursor, limit: int | None) -> Rows:
    columns = [column[0] for column in cursor.description or ()]
    rows: list[list[Any]] = []
    size = 0
    for row in cursor:
        size += sum(1 + (2 * len(value) if isinstance(value, bytes) else len(str(value))) for value in row)
        if size > MOST_OUTPUT or len(rows) == limit:
            return columns, rows, True
        rows.append([value.hex() if isinstance(value, bytes) else value for value in row])
    return columns, rows, False


def _confine(connection: sqlite3.Connection, views: dict[str, str]) -> None:
    """Let the connection read nothing but the views.

    An authorizer cannot filter rows, so it allows reading a table only from inside a view that does.
    Those views get random names, since a CTE of the same name would pass for one.
    """
    inner = {name: f"{name}_{os.urandom(8).hex()}" for name in views}
    for name, rows in views.items():
        connection.execute(f"CREATE TEMP VIEW {inner[name]} AS {rows}")
        connection.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {inner[name]}")
    stored = {row[0] for row in connection.execute("SELECT lower(name) FROM main.sqlite_master")}

    def authorize(
        action: int, table: str | None, column: str | None, schema: str | None, view: str | None
    ) -> int:
        allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
        if action == sqlite3.SQLITE_READ:
            name = (table or "").lower()
            is_ours = name in views and (schema or "temp").lower() == "temp"
            allowed = (
                view in inner.values()
                or is_ours
                or not (name in stored or name.startswith(("sqlite_", "pragma_", "dbstat")))
            )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    connection.execute("PRAGMA query_only=ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    connection.set_authorizer(authorize)


if __name__ == "__main__":
    pickle.dump(answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
