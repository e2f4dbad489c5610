"""The tables as the newest migration leaves them. A test checks that they agree.

Text is ordered by its bytes in both databases: the migrations give PostgreSQL's columns the collation C.
"""

import json
from array import array
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    cast,
    false,
)

REVISION = "0002"
VERSION_TABLE = "factstore_version"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Time(TypeDecorator[datetime]):
    """An instant as microseconds since 1970, which every database compares alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


class _Floats(TypeDecorator[bytes]):
    """Packed float32s as a `real[]`, which PostgreSQL casts to and from pgvector's type."""

    impl = ARRAY(REAL)
    cache_ok = True

    def column_expression(self, column: Any) -> Any:
        return cast(column, self)

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> list[float]:
        return array("f", value or b"").tolist()

    def process_result_value(self, value: list[float] | None, dialect: Dialect) -> bytes:
        return array("f", value or ()).tobytes()


class _Pairs(TypeDecorator[dict[str, Any]]):
    """Keys and values as JSON text, or NULL for none."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: dict[str, Any] | None, dialect: Dialect) -> str | None:
        return json.dumps(value, ensure_ascii=False) if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> dict[str, Any]:
        return dict(json.loads(value)) if value else {}


metadata = MetaData()


def _required(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, nullable=False)


def _numbered(name: str, serial: str, *items: Any) -> Table:
    """Define a table whose rows are numbered in order of arrival, across scopes. Numbers are never reused."""
    number = Column(serial, BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    return Table(name, metadata, number, _required("scope", Text), *items, sqlite_autoincrement=True)


def _keyed(name: str, key: str, *items: Any) -> Table:
    keys = [Column(column, Text, primary_key=True) for column in ("scope", key)]
    return Table(name, metadata, *keys, *items)


def _standing() -> list[Column[Any]]:
    """Return the columns that cache what is worked out from a fact's events."""
    return [
        _required("status", Text),
        _required("reinforcements", Integer),
        _required("said_at", Time),
        Column("superseded_by", Text),
        _required("pinned", Boolean),
        _required("conflicts", Text),  # ids, with spaces between
        Column("path", Text),  # a file, folder or glob, from the project's root
        Column("path_inferred", Boolean, nullable=False, server_default=false()),
        Column("by_agent", Boolean, nullable=False, server_default=false()),
        Column("disputed", Boolean, nullable=False, server_default=false()),
        Column("branch", Text),
        Column("expires_at", Time),
        Column("metadata", _Pairs),
    ]


facts = _numbered(
    "facts",
    "number",
    _required("id", Text),
    _required("key", Text),  # equal for the same text and given path
    _required("family", Text),  # shared by all versions of a fact
    _required("content", Text),
    _required("section", Text),
    _required("created_at", Time),
    _required("imported", Boolean),
    # Its id and spelling in exports, if another store had it first.
    Column("shared", JSON(none_as_null=True)),
    *_standing(),  # on the default branch
    Column("first_section", Text),  # if it was moved: the section that it was stated for
    Index("facts_path", "scope", "path"),
    Index("facts_id", "scope", "id", unique=True),
    Index("facts_key", "scope", "key", unique=True),
    Index("facts_section", "scope", "status", "section", "pinned", "expires_at"),
    Index("facts_number", "scope", "number"),
    Index("facts_family", "scope", "family"),
)

# The few facts that stand otherwise on a branch than on the default branch.
branch_facts = Table(
    "branch_facts",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("branch_id", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    *_standing(),
    Index("branch_facts_number", "scope", "number"),
)

# tables/branches.py explains the columns.
branches = _keyed(
    "branches",
    "id",
    _required("name", Text),
    _required("since", Time),
    Column("clone", Text),
    Column("gone_at", Time),
    _required("dropped", Boolean),
    _required("former_names", JSON),
    _required("includes", JSON),
    *(Column(name, Text) for name in ("tip", "last_move", "commit", "checked", "merged_commit", "merged_by")),
    Column("merged_at", Time),
)

# Each repository that uses the store, with the stamp of its refs when its branches were last looked at.
clones = _keyed("clones", "id", _required("refs", Text))

edges = _keyed(
    "edges",
    "id",
    _required("source", Text),
    _required("target", Text),
    _required("relation", Text),
    _required("description", Text),
)

events = _numbered(
    "events",
    "id",
    _required("run", Text),
    _required("verb", Text),
    _required("subject", Text),
    Column("object", Text),
    Column("author", Text),
    Column("session", Text),
    _required("said_at", Time),
    _required("recorded_at", Time),
    Column("undone_by", Text),
    _required("uid", Text),
    Column("arrival", BigInteger),
    _required("weight", Integer),
    _required("imported", Boolean),
    Column("path", Text),
    Column("path_inferred", Boolean, nullable=False, server_default=false()),
    Column("branch", Text),
    Column("branch_id", Text),
    Column("expires_at", Time),
    Column("metadata", _Pairs),
    Column("section", Text),
    Index("events_branch", "scope", "branch_id"),
    Index("events_run", "scope", "run"),
    Index("events_subject", "scope", "subject"),
    Index("events_session", "scope", "session"),
)

evidence = Table(
    "evidence",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("event", BigInteger, primary_key=True),
    _required("message", BigInteger),
    _required("start", Integer),
    _required("quote", Text),
    _required("role", Text),
    Column("branch", Text),
    Index("evidence_message", "scope", "message"),
)

sessions = _keyed(
    "sessions",
    "id",
    _required("agent", Text),
    Column("cwd", Text),
    _required("from_file", Boolean),
    _required("started_at", Time),
    _required("ended_at", Time),
    Index("sessions_ended", "scope", "ended_at"),
)

messages = _numbered(
    "messages",
    "id",
    _required("session", Text),
    _required("position", Integer),  # counts from the start of its session, without the gaps that ids have
    _required("key", Text),  # survives moves and forks
    Column("message_id", Text),
    _required("kind", Text),
    _required("subagent", Boolean),
    Column("name", Text),
    _required("said_at", Time),
    Column("branch", Text),
    _required("failed", Boolean),
    Column("command", Text),  # for a result: the command that gave it
    Column("files", JSON(none_as_null=True)),
    _required("size", Integer),  # as read, which tells when a message has grown
    _required("dropped", Boolean),  # compaction took it out of a live conversation
    _required("sealed", Boolean),  # ingest may not update it: that would bring forgotten words back
    _required("erased", Boolean),  # its text is gone, and its key keeps it from coming back
    _required("text", Text),
    Column("replaced", Boolean, nullable=False, server_default=false()),  # by an edit under the same id
    Column("earlier_marks", Text),  # its fingerprints before it grew, with spaces between
    Column("utc_offset", Integer),  # the speaker's offset from UTC, in minutes
    Column("stamped_at", Time),  # the time that it came with, if that was later than it was ingested
    Column("metadata", _Pairs),
    Index("messages_key", "scope", "key", unique=True),
    Index("messages_id", "scope", "id"),
    Index("messages_session", "scope", "session", "id"),
)

# tables/metadata_index.py explains it.
metadata_index = _numbered(
    "metadata_index",
    "id",
    _required("corpus", Text),
    _required("number", BigInteger),
    _required("variant", Integer),
    _required("key", Text),
    _required("value", Text),
    Index("metadata_index_value", "scope", "corpus", "key", "value", "number", "variant"),
    Index("metadata_index_number", "scope", "corpus", "number", "key", "variant", "value"),
)

# How each session's message lists have arrived. Like a message's key, this outlives `forget`.
lists = _keyed(
    "lists",
    "session",
    _required("last_call", Text),  # how many messages the session then had, and the call's fingerprints
    Column("overlapped", Boolean),  # false if it is fed turn by turn, NULL until that is known
)

episodes = _keyed(
    "episodes",
    "session",
    _required("title", Text),
    _required("narrative", Text),
    _required("author", Text),
    Column("run", Text),
    _required("covers", Integer),  # how many spoken messages it narrates
    Column("outcome", Text, nullable=False, server_default="unknown"),  # by its author
    Column("lessons", Text, nullable=False, server_default=""),  # one on each line
)

# Those that a person or a program has set. They overrule an episode's own.
outcomes = _numbered(
    "outcomes",
    "id",
    _required("run", Text),
    _required("session", Text),
    _required("outcome", Text),
    _required("set_at", Time),
    Index("outcomes_session", "scope", "session"),
)

runs = _keyed(
    "runs",
    "id",
    _required("kind", Text),
    Column("model", Text),
    _required("started_at", Time),
    Column("finished_at", Time),
    _required("errors", JSON),
    Column("holder", Text),  # its machine and process, until it finishes
    Column("model_calls", Integer),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost", Double),
    Column("undone_by", Text),
    Index("runs_kind", "scope", "kind", "started_at"),
)

proposals = _numbered(
    "proposals",
    "id",
    _required("run", Text),
    Column("session", Text),
    _required("author", Text),
    _required("type", Text),
    _required("content", Text),
    _required("quote", Text),
    _required("verdict", Text),
    _required("reason", Text),
    Column("fact", Text),
    Column("target", Text),
    _required("section", Text),
    Column("place", JSON(none_as_null=True)),  # of its quote: role, time, branch, message, start
    Column("question", Text, nullable=False, server_default=""),  # while it is held: what would settle it
    Column("key", Text),  # while it is held: its target, or else the sameness of its text
    Column("expires_at", Time),
    Column("reviews", JSON(none_as_null=True)),  # tables/reviews.py explains it
    Index("proposals_run", "scope", "run"),
    Index("proposals_verdict", "scope", "verdict", "key"),
)

windows = _numbered(
    "windows",
    "id",
    _required("run", Text),
    _required("session", Text),
    _required("first", BigInteger),
    _required("start", Integer),
    _required("last", BigInteger),
    Column("stop", Integer),
)

work = _numbered(
    "work",
    "id",
    _required("kind", Text),
    _required("session", Text),
    # From character `start` of message `first` to character `stop` (NULL: the end) of message `last`.
    _required("first", BigInteger),
    _required("start", Integer),
    _required("last", BigInteger),
    Column("stop", Integer),
    _required("covered", BigInteger),  # the last message that the rules or the template have seen
    _required("queued_at", Time),
    _required("grown_at", Time),
    _required("size", BigInteger),  # characters of speech that have gathered
    _required("tries", Integer),
    Column("error", Text),
    _required("parked", Boolean),
    Column("run", Text),  # the last run that claimed it
    Column("holder", Text),  # the machine and process that claim it now
    Column("held_until", Time),
    Index("work_session", "scope", "session"),
)

vectors = _numbered(
    "vectors",
    "id",
    _required("corpus", Text),
    _required("number", BigInteger),
    _required("model", Text),
    _required("vector", LargeBinary().with_variant(_Floats(), "postgresql")),  # float32, of length 1
    Index("vectors_number", "scope", "corpus", "number", "model", unique=True),
    Index("vectors_id", "scope", "corpus", "id"),
)

notes = _numbered(
    "notes",
    "id",
    _required("run", Text),
    _required("kind", Text),
    _required("text", Text),
    _required("created_at", Time),
    Column("worktree", Text, nullable=False, server_default=""),  # git's name for it; "" for the main one
)

items = _numbered(
    "items",
    "id",
    _required("space", Text),
    _required("key", Text),
    _required("value", Text),
    _required("created_at", Time),
    _required("updated_at", Time),
    Column("searched", Text),  # as JSON, the paths in its value that a query goes by; NULL for all of it
    Index("items_key", "scope", "space", "key", unique=True),
)

files = _keyed(
    "files",
    "key",  # a digest of the path
    _required("stamp", Text),
    Column("cwd", Text),
    Column("read_from", Text),
    _required("bad_lines", Integer),  # how many have been reported
    Column("unknown", JSON(none_as_null=True)),  # how many records of each type its reader did not know
    Column("worked_in", Text),
    Column("sessions", Text),
)

# One row for each scope. tables/bookmarks.py explains the columns.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("model", Text),
    Column("reported", BigInteger, nullable=False, server_default="0"),
    Column("warned_at", Time),
    Column("pruned", JSON(none_as_null=True)),
    Column("since", Time),
    Column("hook_message", BigInteger, nullable=False, server_default="0"),
    Column("hook_started_at", Time),
    Column("store_id", Text),
    Column("paid_tokens", BigInteger, nullable=False, server_default="0"),
    Column("paid_since", Time),
    Column("paces", JSON(none_as_null=True)),
)

# tables/judges.py explains the columns.
judges = _keyed(
    "judges",
    "name",
    _required("proposal", BigInteger),
    _required("event", BigInteger),
    _required("controls", JSON),
)

# In the global store: the last event that promotion has read from each project's store.
promoted_until = _keyed("promoted_until", "store_id", _required("event", BigInteger))

# Every row of the corpus up to `number` has a vector from the model, or was refused by it.
embedded_until = _numbered(
    "embedded_until",
    "id",
    _required("corpus", Text),
    _required("model", Text),
    _required("number", BigInteger),
    Index("embedded_until_model", "scope", "corpus", "model", unique=True),
)

compactions = _numbered(
    "compactions",
    "id",
    _required("created_at", Time),
    _required("session", Text),
    _required("tokens_saved", BigInteger),
    Column("summary_by", Text),
    _required("fallbacks", Integer),
    Index("compactions_id", "scope", "id"),
)

given_facts = _numbered(
    "given_facts",
    "id",
    _required("session", Text),
    _required("fact", Text),
    _required("in_context", Boolean),  # false once the agent's context has been cleared or compacted
    Column("reader", Text, nullable=False, server_default=""),  # `Audience` in hook_queries.py explains it
    Column("in_briefing", Boolean, nullable=False, server_default=false()),  # and not pointed out since
    Index("given_facts_fact", "scope", "session", "fact", "reader", unique=True),
)

instruction_files = Table(
    "instruction_files",
    metadata,
    Column("scope", Text, primary_key=True),
    Column("path", LargeBinary, primary_key=True),  # bytes, since a file's name need not be valid text
)

# The sessions whose episode no import may bring back. This outlives `forget`, so it holds digests of names.
declined_episodes = _keyed("declined_episodes", "session_digest")

# `identity` is a digest of a model's name and address, since an address may hold a password.
schemaless_models = _keyed("schemaless_models", "identity", _required("noticed_at", Time))

# At most one row, whose scope is "": the profile holds for the whole store.
profile = Table("profile", metadata, Column("scope", Text, primary_key=True), _required("name", Text))
