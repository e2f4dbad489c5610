"""Runs a user's SELECT over read-only views of one scope."""

import os
import pickle
import sqlite3
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from factstore.errors import BadInputError, FactStoreError
from factstore.records import ROLES, Table
from factstore.storage import sql_process
from factstore.storage.backends.sqlite import SQLite
from factstore.storage.database import Database
from factstore.text.normalise import storable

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
    with db.read() as tx:  # which keeps the WAL's files in place for a process that may not create them
        result = _ask(_source(tx.driver), _views(db.scope, tx.clock()), storable(statement), limit)
        if isinstance(result, sqlite3.Error):
            if getattr(result, "sqlite_errorname", "").startswith(_STORE_FAULTS):
                raise result
            raise BadInputError(
                f"The query failed: {str(result).rstrip('.')}. It must be one SELECT over: {', '.join(VIEWS)}."
            ) from result
    columns, rows, cut_short = result
    if cut_short and limit is None:
        raise BadInputError(
            f"The result has over {sql_process.MOST_OUTPUT:,} characters. Select fewer columns, or use LIMIT and OFFSET."
        )
    return Table(columns, rows, cut_short)


def _source(connection: sqlite3.Connection) -> str | bytes:
    """Return the URI of the store's file, or the store itself if it has no file."""
    query = (
        "SELECT CAST(file AS BLOB) FROM pragma_database_list WHERE name = 'main'"  # a name need not be text
    )
    if file := connection.execute(query).fetchone()[0]:
        return f"{Path(os.fsdecode(file)).as_uri()}?mode=ro"
    if not hasattr(connection, "serialize"):
        raise FactStoreError(
            "`sql` on a store in memory needs SQLite 3.36. Write it to a file with `copy`, and query that."
        )
    image = connection.serialize()
    return b"".join([image[:18], b"\1\1", memoryview(image)[20:]])  # with a header that asks for no WAL


def _views(scope: str, now: datetime) -> dict[str, str]:
    quoted = "'" + scope.replace("'", "''") + "'"
    has_expired = f"status = 'active' AND expires_at / 1e6 < {now.timestamp()}"
    computed = {"status": f"CASE WHEN {has_expired} THEN 'expired' ELSE status END AS status"}
    views = {}
    for name, (columns, condition) in VIEWS.items():
        listed = (
            f"datetime({c} / 1000000, 'unixepoch') AS {c}" if c.endswith("_at") else computed.get(c, c)
            for c in columns.split(", ")
        )
        views[name] = f"SELECT {', '.join(listed)} FROM main.{name} WHERE scope = {quoted} AND {condition}"
    return views


def _ask(*arguments: object) -> sql_process.Rows | sqlite3.Error:
    argv = [sys.executable, "-I", "-S", sql_process.__file__]
    try:
        done = subprocess.run(argv, input=pickle.dumps(arguments), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        if getattr(error, "returncode", None) == sql_process.TOO_SLOW:
            return sqlite3.OperationalError(f"it took over {sql_process.SECONDS} s")
        cause = getattr(error, "stderr", b"").decode(errors="replace").strip().rpartition("\n")[2] or error
        raise FactStoreError(
            f"The query's process failed ({cause}). Check that {sys.executable} can be run."
        ) from error
    result: sql_process.Rows | sqlite3.Error = pickle.loads(done.stdout)
    return result
