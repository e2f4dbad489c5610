"""One read-only statement of the user's, over views of one scope."""

import secrets
import sqlite3
import time
from contextlib import closing
from typing import Any

from factstore.errors import FactStoreError
from factstore.records import ROLES, Table
from factstore.storage import sqlite
from factstore.storage.database import Database
from factstore.text.normalise import storable

_SECONDS = 5
MOST_ROWS = 1000
_LONGEST_VALUE = 20_000_000  # bytes
_MOST_OUTPUT = 50_000_000  # characters

_ROLE = (
    "CASE kind " + " ".join(f"WHEN '{kind}' THEN '{role}'" for kind, role in ROLES.items()) + " END AS role"
)
# Each view's columns, and a condition beside its scope. A name that ends in _at is given as UTC text.
VIEWS = {
    "facts": (
        "id, content, section, status, reinforcements, pinned, superseded_by, said_at, created_at",
        "status NOT IN ('undone', 'forgotten')",
    ),
    "events": ("id, run, verb, subject, object, author, session, undone_by, said_at, recorded_at", "1"),
    "evidence": ("event, message, quote, role, branch", "1"),
    "edges": ("id, source, target, relation, description", "1"),
    "episodes": ("session, title, narrative, author", "1"),
    "sessions": ("id, agent, cwd, started_at, ended_at", "1"),
    "messages": (f"id, session, {_ROLE}, kind, name, text, failed, branch, said_at", "NOT erased"),
    "runs": ("id, kind, model, model_calls, input_tokens, output_tokens, cost, undone_by, started_at", "1"),
    "proposals": ("id, run, session, type, content, quote, verdict, reason, fact, author", "1"),
}


def query(db: Database, statement: str) -> Table:
    if not isinstance(db.backend, sqlite.SQLite):
        raise FactStoreError(
            f"`sql` is for SQLite. For {db.backend.location}, use the server's own client, psql."
        )
    with closing(sqlite.connect(db.backend.path, read_only=True, wait=db.backend.wait)) as connection:
        _confine(connection, db.scope)
        try:
            cursor = connection.execute(storable(statement))
            rows: list[list[Any]] = []
            size = 0
            while len(rows) <= MOST_ROWS and size < _MOST_OUTPUT and (row := cursor.fetchone()):
                rows.append([value.hex() if isinstance(value, bytes) else value for value in row])
                size += sum(len(str(value)) for value in rows[-1])
        except sqlite3.Error as error:
            cause = f"it took over {_SECONDS} s" if "interrupted" in str(error) else str(error).rstrip(".")
            raise FactStoreError(
                f"The query failed: {cause}. It must be one SELECT over: {', '.join(VIEWS)}."
            ) from error
        columns = [column[0] for column in cursor.description or ()]
    return Table(columns, rows[:MOST_ROWS], cut_short=len(rows) > MOST_ROWS or size >= _MOST_OUTPUT)


def _confine(connection: sqlite3.Connection, scope: str) -> None:
    """An authorizer cannot filter rows, so tables may be read only from inside views that do.

    Those have names that the statement cannot know, since a CTE of the same name would pass for one.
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
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 100)
    connection.set_authorizer(authorize)
