"""Format 1. Times are microseconds since 1970, in UTC."""

from contextlib import suppress

from alembic import op
from sqlalchemy import ARRAY, JSON, REAL, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Text
from sqlalchemy.exc import IntegrityError, ProgrammingError

revision = "0001"
down_revision = None

SERIAL = BigInteger().with_variant(Integer, "sqlite")
TEXT = Text().with_variant(Text(collation="C"), "postgresql")
VECTOR = LargeBinary().with_variant(ARRAY(REAL), "postgresql")


def upgrade() -> None:
    op.create_table(
        "facts",
        Column("number", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("id", TEXT, nullable=False),
        Column("key", TEXT, nullable=False),
        Column("family", TEXT, nullable=False),
        Column("content", TEXT, nullable=False),
        Column("section", TEXT, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("imported", Boolean, nullable=False),
        Column("shared", JSON),
        Column("status", TEXT, nullable=False),
        Column("reinforcements", Integer, nullable=False),
        Column("said_at", BigInteger, nullable=False),
        Column("superseded_by", TEXT),
        Column("pinned", Boolean, nullable=False),
        Column("conflicts", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("facts_family", "facts", ["scope", "family"])
    op.create_index("facts_id", "facts", ["scope", "id"], unique=True)
    op.create_index("facts_key", "facts", ["scope", "key"], unique=True)
    op.create_index("facts_number", "facts", ["scope", "number"])
    op.create_index("facts_section", "facts", ["scope", "status", "section", "pinned"])

    op.create_table(
        "edges",
        Column("scope", TEXT, primary_key=True),
        Column("id", TEXT, primary_key=True),
        Column("source", TEXT, nullable=False),
        Column("target", TEXT, nullable=False),
        Column("relation", TEXT, nullable=False),
        Column("description", TEXT, nullable=False),
    )

    op.create_table(
        "events",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("run", TEXT, nullable=False),
        Column("verb", TEXT, nullable=False),
        Column("subject", TEXT, nullable=False),
        Column("object", TEXT),
        Column("author", TEXT),
        Column("session", TEXT),
        Column("said_at", BigInteger, nullable=False),
        Column("recorded_at", BigInteger, nullable=False),
        Column("undone_by", TEXT),
        Column("uid", TEXT, nullable=False),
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
        Column("scope", TEXT, primary_key=True),
        Column("event", BigInteger, primary_key=True),
        Column("message", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("quote", TEXT, nullable=False),
        Column("role", TEXT, nullable=False),
        Column("branch", TEXT),
    )
    op.create_index("evidence_message", "evidence", ["scope", "message"])

    op.create_table(
        "sessions",
        Column("scope", TEXT, primary_key=True),
        Column("id", TEXT, primary_key=True),
        Column("agent", TEXT, nullable=False),
        Column("cwd", TEXT),
        Column("from_file", Boolean, nullable=False),
        Column("started_at", BigInteger, nullable=False),
        Column("ended_at", BigInteger, nullable=False),
    )
    op.create_index("sessions_ended", "sessions", ["scope", "ended_at"])

    op.create_table(
        "messages",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("session", TEXT, nullable=False),
        Column("position", Integer, nullable=False),
        Column("key", TEXT, nullable=False),
        Column("message_id", TEXT),
        Column("kind", TEXT, nullable=False),
        Column("subagent", Boolean, nullable=False),
        Column("name", TEXT),
        Column("said_at", BigInteger, nullable=False),
        Column("branch", TEXT),
        Column("failed", Boolean, nullable=False),
        Column("command", TEXT),
        Column("files", JSON),
        Column("size", Integer, nullable=False),
        Column("dropped", Boolean, nullable=False),
        Column("sealed", Boolean, nullable=False),
        Column("erased", Boolean, nullable=False),
        Column("text", TEXT, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("messages_id", "messages", ["scope", "id"])
    op.create_index("messages_key", "messages", ["scope", "key"], unique=True)
    op.create_index("messages_session", "messages", ["scope", "session", "id"])

    op.create_table(
        "episodes",
        Column("scope", TEXT, primary_key=True),
        Column("session", TEXT, primary_key=True),
        Column("title", TEXT, nullable=False),
        Column("narrative", TEXT, nullable=False),
        Column("author", TEXT, nullable=False),
        Column("run", TEXT),
        Column("covers", Integer, nullable=False),
    )

    op.create_table(
        "runs",
        Column("scope", TEXT, primary_key=True),
        Column("id", TEXT, primary_key=True),
        Column("kind", TEXT, nullable=False),
        Column("model", TEXT),
        Column("started_at", BigInteger, nullable=False),
        Column("finished_at", BigInteger),
        Column("errors", JSON, nullable=False),
        Column("holder", TEXT),
        Column("model_calls", Integer),
        Column("input_tokens", BigInteger),
        Column("output_tokens", BigInteger),
        Column("cost", Double),
        Column("undone_by", TEXT),
    )
    op.create_index("runs_kind", "runs", ["scope", "kind", "started_at"])

    op.create_table(
        "proposals",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("run", TEXT, nullable=False),
        Column("session", TEXT),
        Column("author", TEXT, nullable=False),
        Column("type", TEXT, nullable=False),
        Column("content", TEXT, nullable=False),
        Column("quote", TEXT, nullable=False),
        Column("verdict", TEXT, nullable=False),
        Column("reason", TEXT, nullable=False),
        Column("fact", TEXT),
        Column("target", TEXT),
        Column("section", TEXT, nullable=False),
        Column("place", JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("proposals_run", "proposals", ["scope", "run"])
    op.create_index("proposals_verdict", "proposals", ["scope", "verdict"])

    op.create_table(
        "windows",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("run", TEXT, nullable=False),
        Column("session", TEXT, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("stop", Integer),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "work",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("kind", TEXT, nullable=False),
        Column("session", TEXT, nullable=False),
        Column("first", BigInteger, nullable=False),
        Column("start", Integer, nullable=False),
        Column("last", BigInteger, nullable=False),
        Column("stop", Integer),
        Column("covered", BigInteger, nullable=False),
        Column("queued_at", BigInteger, nullable=False),
        Column("grown_at", BigInteger, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("tries", Integer, nullable=False),
        Column("error", TEXT),
        Column("parked", Boolean, nullable=False),
        Column("run", TEXT),
        Column("holder", TEXT),
        Column("held_until", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_index("work_session", "work", ["scope", "session"])

    op.create_table(
        "vectors",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("corpus", TEXT, nullable=False),
        Column("number", BigInteger, nullable=False),
        Column("model", TEXT, nullable=False),
        Column("vector", VECTOR, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("vectors_id", "vectors", ["scope", "corpus", "id"])
    op.create_index("vectors_number", "vectors", ["scope", "corpus", "number", "model"], unique=True)

    op.create_table(
        "notes",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("run", TEXT, nullable=False),
        Column("kind", TEXT, nullable=False),
        Column("text", TEXT, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )

    op.create_table(
        "items",
        Column("id", SERIAL, primary_key=True),
        Column("scope", TEXT, nullable=False),
        Column("space", TEXT, nullable=False),
        Column("key", TEXT, nullable=False),
        Column("value", TEXT, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("updated_at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("items_key", "items", ["scope", "space", "key"], unique=True)

    op.create_table(
        "files",
        Column("scope", TEXT, primary_key=True),
        Column("key", TEXT, primary_key=True),
        Column("stamp", TEXT, nullable=False),
        Column("cwd", TEXT),
        Column("read_from", TEXT),
        Column("bad_lines", Integer, nullable=False),
    )

    op.create_table(
        "state",
        Column("scope", TEXT, primary_key=True),
        Column("key", TEXT, primary_key=True),
        Column("value", JSON, nullable=False),
    )

    if op.get_bind().dialect.name == "sqlite":
        for name in ("facts_text", "messages_text"):
            op.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(terms, content='', tokenize='porter ascii')")
    else:
        _create_gin_indexes()
        _use_pgvector()


def _create_gin_indexes() -> None:
    for name in ("facts_text", "messages_text"):
        op.execute(f"""CREATE TABLE {name} (
            scope text COLLATE "C" NOT NULL, number bigint, part integer, length integer NOT NULL,
            terms tsvector NOT NULL, PRIMARY KEY (number, part))""")
        op.execute(f"CREATE INDEX {name}_scope ON {name} (scope, part, length)")
        # Each search reads all of the pending list, which is 4 MB by default.
        op.execute(
            f"CREATE INDEX {name}_terms ON {name} USING gin (terms) WITH (gin_pending_list_limit = 256)"
        )


def _use_pgvector() -> None:
    connection = op.get_bind()
    if connection.exec_driver_sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").scalar():
        # The role may lack the right, or another store may just have done it. The next query tells.
        with suppress(ProgrammingError, IntegrityError), connection.begin_nested():
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    usable = """SELECT extnamespace::regnamespace::text FROM pg_extension
        WHERE extname = 'vector' AND extversion !~ '^0[.][0-4][.]' AND has_schema_privilege(extnamespace, 'USAGE')"""
    if home := connection.exec_driver_sql(usable).scalar():
        op.execute(f"ALTER TABLE vectors ALTER vector TYPE {home}.vector")
