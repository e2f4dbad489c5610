"""Runs a user's SELECT over read-only views of one scope."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from factstore.errors import BadInputError
from factstore.records import ROLES, Table
from factstore.storage.backends.sqlite import SQLite
from factstore.storage.database import Database
from factstore.text.normalise import storable

_SECONDS = 5
_LONGEST_VALUE = 20_000_000  # bytes
_MOST_OUTPUT = 50_000_000  # characters
_STORE_FAULTS = ("SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_BUSY")  # the statement is not to blame

_ROLE = (
    "CASE kind " + " ".join(f"WHEN '{kind}' THEN '{role}'" for kind, role in ROLES.items()) + " END AS role"
)
_OUTCOME = """coalesce((SELECT o.outcome FROM main.outcomes o JOIN main.runs r ON r.scope = o.scope AND r.id = o.run
    WHERE o.scope = episodes.scope AND o.session = episodes.session AND r.undone_by IS NULL
    ORDER BY o.set_at DESC,o.outcome),outcome) AS outcome"""  # a comma with a space would end the column
# Each view's columns, and a condition beside its scope. A name that ends in _at is given as UTC text.
VIEWS = {
    "facts": (
        "id, content, section, path, branch, status, reinforcements, pinned, superseded_by, said_at, created_at, expires_at, metadata",
        "status NOT IN ('undone', 'forgotten')",
    ),
    "events": (
        "id, run, verb, subject, object, author, session, branch, undone_by, said_at, recorded_at",
        "1",
    ),
    "evidence": ("event, message, quote, role, branch", "1"),
    "edges": ("id, source, target, relation, description", "1"),
    "episodes": (f"session, title, narrative, author, lessons, {_OUTCOME}", "1"),
    "sessions": ("id, agent, cwd, started_at, ended_at", "1"),
    "messages": (
        f"id, session, {_ROLE}, kind, name, text, failed, branch, said_at, metadata",
        "NOT erased AND NOT replaced",
    ),
    "runs": ("id, kind, model, model_calls, input_tokens, output_tokens, cost, undone_by, started_at", "1"),
    "proposals": ("id, run, session, type, content, quote, verdict, reason, fact, author", "1"),
}


def query(db: Database, statement: str, limit: int | None = None) -> Table:
    """Return all rows of the result, or raise. Only a `limit` can make the table `cut_short`."""
    if not isinstance(db.backend, SQLite):
        raise BadInputError(
            f"`sql` is for SQLite. For {db.backend.location}, use the server's own client, psql."
        )
    if not isinstance(statement, str):
        raise BadInputError(f"{statement!r:.40} cannot be a query. Give one SELECT, as text.")
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise BadInputError(f"{limit!r:.40} cannot be a limit. Give a number of rows, or leave it out.")
    with db.read() as tx, _restored(tx.driver):
        _confine(tx.driver, db.scope)
        try:
            with closing(tx.driver.execute(storable(statement))) as cursor:
                return _table(cursor, limit)
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith(_STORE_FAULTS):
                raise
            cause = f"it took over {_SECONDS} s" if "interrupted" in str(error) else str(error).rstrip(".")
            raise BadInputError(
                f"The query failed: {cause}. It must be one SELECT over: {', '.join(VIEWS)}."
            ) from error


def _table(cursor: sqlite3.Cursor, limit: int | None) -> Table:
    columns = [column[0] for column in cursor.description or ()]
    rows: list[list[Any]] = []
    size = 0
    for row in cursor:
        values = [value.hex() if isinstance(value, bytes) else value for value in row]
        size += sum(len(str(value)) + 1 for value in values)
        if size > _MOST_OUTPUT and limit is None:
            raise BadInputError(
                f"The result has over {_MOST_OUTPUT:,} characters. Select fewer columns, or use LIMIT and OFFSET."
            )
        if size > _MOST_OUTPUT or len(rows) == limit:
            return Table(columns, rows, cut_short=True)
        rows.append(values)
    return Table(columns, rows, cut_short=False)


@contextmanager
def _restored(connection: sqlite3.Connection) -> Iterator[None]:
    """Undo `_confine` afterwards, since the store goes on using the connection."""

    def drop_views() -> None:
        if connection.in_transaction:  # some errors roll it back themselves
            connection.execute("ROLLBACK TO confined")
            connection.execute("RELEASE confined")

    length = sqlite3.SQLITE_LIMIT_LENGTH
    with ExitStack() as undo:
        connection.execute("SAVEPOINT confined")
        undo.callback(drop_views)
        undo.callback(connection.execute, "PRAGMA query_only=OFF")
        undo.callback(connection.setlimit, length, connection.getlimit(length))
        undo.callback(connection.set_progress_handler, None, 0)
        undo.callback(connection.set_authorizer, None)
        yield


def _confine(connection: sqlite3.Connection, scope: str) -> None:
    """Let the connection read nothing but the scope's views.

    An authorizer cannot filter rows, so it allows reading a table only from inside a view that does.
    Those views get random names, since a CTE of the same name would pass for one.
    """
    inner = {name: f"{name}_{secrets.token_hex(8)}" for name in VIEWS}
    quoted = connection.execute("SELECT quote(?)", [scope]).fetchone()[0]
    for name, (columns, condition) in VIEWS.items():
        listed = (
            f"datetime({c} / 1000000, 'unixepoch') AS {c}" if c.endswith("_at") else c
            for c in columns.split(", ")
        )
        rows = f"SELECT {', '.join(listed)} FROM main.{name} WHERE scope = {quoted} AND {condition}"
        connection.execute(f"CREATE TEMP VIEW {inner[name]} AS {rows}")
        connection.execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {inner[name]}")
    stored = {row[0] for row in connection.execute("SELECT lower(name) FROM main.sqlite_master")}

    def authorize(
        action: int, table: str | None, column: str | None, schema: str | None, view: str | None
    ) -> int:
        allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
        if action == sqlite3.SQLITE_READ:
            name = (table or "").lower()
            is_ours = name in VIEWS and (schema or "temp").lower() == "temp"
            allowed = (
                view in inner.values()
                or is_ours
                or not (name in stored or name.startswith(("sqlite_", "pragma_", "dbstat")))
            )
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + _SECONDS
    connection.execute("PRAGMA query_only=ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 100)
    connection.set_authorizer(authorize)
