"""Format 1. Times are microseconds since 1970, in UTC."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

SERIAL = BigInteger().with_variant(Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "facts",
        Column("number", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("family", Text, nullable=False),
        Column("content", Text, nullable=False),
        Column("section", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("imported", Boolean, nullable=False),
        Column("shared", JSON),
        Column("status", Text, nullable=False),
        Column("reinforcements", Integer, nullable=False),
        Column("said_at", BigInteger, nullable=False),
        Column("superseded_by", Text),
        Column("pinned", Boolean, nullable=False),
        Column("conflicts", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("facts_family", "facts", ["scope", "family"])
    op.create_index("facts_id", "facts", ["scope", "id"], unique=True)
    op.create_index("facts_key", "facts", ["scope", "key"], unique=True)
    op.create_index("facts_number", "facts", ["scope", "number"])
    op.create_index("facts_section", "facts", ["scope", "status", "section", "pinned"])

    op.create_table(
        "edges",
        Column("scope", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("source", Text, nullable=False),
        Column("target", Text, nullable=False),
        Column("relation", Text, nullable=False),
        Column("description", Text, nullable=False),
    )

    op.create_table(
        "events",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("run", Text, nullable=False),
        Column("verb", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("object", Text),
        Column("author", Text),
        Column("session", Text),
        Column("said_at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("undone_by", Text),
        Column("uid", Text, nullable=False),
        Column("arrival", BigInteger),
        Column("weight", Integer, nullable=False),
        Column("imported", Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("events_run", "events", ["scope", "run"])
    op.create_index("events_session", "events", ["scope", "session"])
    op.create_index("events_subject", "events", ["scope", "subject"])

    op.create_table(
        "evidence",
        Column("scope", Text, primary_key=True),
        Column("event", BigInteger, primary_key=True),
        Column("message", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("quote", Text, nullable=False),
        Column("role", Text, nullable=False),
        Column("branch", Text),
    )
    op.create_index("evidence_message", "evidence", ["scope", "message"])

    op.create_table(
        "sessions",
        Column("scope", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("agent", Text, nullable=False),
        Column("cwd", Text),
        Column("from_file", Boolean, nullable=False),
        Column("started_at", BigInteger, nullable=False),
        Column("ended_at", BigInteger, nullable=False),
    )
    op.create_index("sessions_ended", "sessions", ["scope", "ended_at"])

    op.create_table(
        "messages",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("session", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("message_id", Text),
        Column("kind", Text, nullable=False),
        Column("subagent", Boolean, nullable=False),
        Column("name", Text),
        Column("said_at", BigInteger, nullable=False),
        Column("branch", Text),
        Column("failed", Boolean, nullable=False),
        Column("command", Text),
        Column("files", JSON),
        Column("size", Integer, nullable=False),
        Column("dropped", Boolean, nullable=False),
        Column("sealed", Boolean, nullable=False),
        Column("erased", Boolean, nullable=False),
        Column("text", Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("messages_id", "messages", ["scope", "id"])
    op.create_index("messages_key", "messages", ["scope", "key"], unique=True)
    op.create_index("messages_session", "messages", ["scope", "session", "id"])

    op.create_table(
        "episodes",
        Column("scope", Text, primary_key=True),
        Column("session", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("narrative", Text, nullable=False),
        Column("author", Text, nullable=False),
        Column("run", Text),
        Column("covers", Integer, nullable=False),
    )

    op.create_table(
        "runs",
        Column("scope", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("model", Text),
        Column("started_at", BigInteger, nullable=False),
        Column("finished_at", BigInteger),
        Column("errors", JSON, nullable=False),
        Column("holder", Text),
        Column("model_calls", Integer),
        Column("input_tokens", BigInteger),
        Column("output_tokens", BigInteger),
        Column("cost", Double),
        Column("undone_by", Text),
    )
    op.create_index("runs_kind", "runs", ["scope", "kind", "started_at"])

    op.create_table(
        "proposals",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("run", Text, nullable=False),
        Column("session", Text),
        Column("author", Text, nullable=False),
        Column("type", Text, nullable=False),
        Column("content", Text, nullable=False),
        Column("quote", Text, nullable=False),
        Column("verdict", Text, nullable=False),
        Column("reason", Text, nullable=False),
        Column("fact", Text),
        Column("target", Text),
        Column("section", Text, nullable=False),
        Column("place", JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("proposals_run", "proposals", ["scope", "run"])
    op.create_index("proposals_verdict", "proposals", ["scope", "verdict"])

    op.create_table(
        "windows",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("run", Text, nullable=False),
        Column("session", Text, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("stop", Integer),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "work",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("session", Text, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("stop", Integer),
        Column("covered", BigInteger, nullable=False),
        Column("queued_at", BigInteger, nullable=False),
        Column("grown_at", BigInteger, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("tries", Integer, nullable=False),
        Column("error", Text),
        Column("parked", Boolean, nullable=False),
        Column("run", Text),
        Column("holder", Text),
        Column("held_until", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("work_session", "work", ["scope", "session"])

    op.create_table(
        "vectors",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("corpus", Text, nullable=False),
        Column("number", BigInteger, nullable=False),
        Column("model", Text, nullable=False),
        Column("vector", LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("vectors_id", "vectors", ["scope", "corpus", "id"])
    op.create_index("vectors_number", "vectors", ["scope", "corpus", "number", "model"], unique=True)

    op.create_table(
        "notes",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("run", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "items",
        Column("id", SERIAL, primary_key=True),
        Column("scope", Text, nullable=False),
        Column("space", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("value", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("items_key", "items", ["scope", "space", "key"], unique=True)

    op.create_table(
        "files",
        Column("scope", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("stamp", Text, nullable=False),
        Column("cwd", Text),
        Column("read_from", Text),
        Column("bad_lines", Integer, nullable=False),
    )

    op.create_table(
        "state",
        Column("scope", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )

    for name in ("facts", "messages"):
        op.execute(f"CREATE VIRTUAL TABLE {name}_text USING fts5(terms, content='', tokenize='porter ascii')")
