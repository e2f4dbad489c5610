"""Format 2. Times are microseconds since 1970, in UTC."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Integer,
    LargeBinary,
    Table,
    Text,
    bindparam,
    column,
    false,
    select,
    sql,
    text,
)

from factstore.clock import now
from factstore.ledger.fold import fold
from factstore.ledger.stamps import said_by_then
from factstore.records import Event
from factstore.storage.backends.base import Corpus
from factstore.storage.backends.postgres_text import GinIndex
from factstore.storage.backends.sqlite import Fts5
from factstore.storage.schema import Time
from factstore.storage.tables import facts, messages
from factstore.text.normalise import digest
from factstore.text.sameness import sameness

revision = "0002"
down_revision = "0001"

SERIAL = BigInteger().with_variant(Integer, "sqlite")
TEXT = Text().with_variant(Text(collation="C"), "postgresql")
# Every letter whose terms have changed is in these blocks: Latin beyond ASCII, Hebrew, Arabic and Hangul.
NEW_TERMS = re.compile("[\u00c6-\u024f\u0591-\u06ff\u1d00-\u1eff\uac00-\ud7af\ufb1d-\ufefc]")


def upgrade() -> None:
    _track_message_lists()
    _add_offsets_and_questions()
    _add_paths()
    _mark_what_agents_wrote()
    _add_branches()
    _add_metadata_and_expiry()
    _add_moves_and_reviews()
    _correct_messages_stamped_ahead()
    _correct_events_and_fold_again()
    _make_fact_keys_case_aware()
    _key_held_proposals()
    _split_the_state_table()
    _infer_the_person_profile()
    _track_schemaless_models()
    _add_outcomes_and_lessons()
    _read_transcripts_again()
    _rename_the_indexes()
    _index_other_scripts_again()
    op.add_column("items", Column("searched", TEXT))
    op.add_column("notes", Column("worktree", TEXT, nullable=False, server_default=""))
    if op.get_bind().dialect.name == "postgresql":
        _grant_rights_on_new_tables()


def _track_message_lists() -> None:
    op.add_column("messages", Column("replaced", Boolean, nullable=False, server_default=false()))
    op.add_column("messages", Column("earlier_marks", TEXT))
    op.create_table(
        "lists",
        Column("scope", TEXT, primary_key=True),
        Column("session", TEXT, primary_key=True),
        Column("last_call", TEXT, nullable=False),
        Column("overlapped", Boolean),
    )


def _read_transcripts_again() -> None:
    """Release 1 did not notice unknown records, rewound prompts or scripted runs."""
    op.add_column("files", Column("unknown", JSON(none_as_null=True)))
    op.add_column("files", Column("worked_in", TEXT))
    op.add_column("files", Column("sessions", TEXT))
    op.execute("UPDATE files SET read_from = NULL WHERE read_from = ''")


def _rename_the_indexes() -> None:
    """A process of release 1 that has the file open would add terms of the old kind. Now its write fails whole."""
    for corpus in ("facts", "messages"):
        op.rename_table(f"{corpus}_text", f"{corpus}_terms")


def _index_other_scripts_again() -> None:
    """Index a table anew if any of its terms have changed. FTS5 can drop a single row only by its old terms."""
    connection = op.get_bind()
    of_messages = "scope text kind name utc_offset erased replaced".split()
    times = column("said_at", Time), column("stamped_at", Time)
    corpora: dict[Corpus, Any] = {
        "facts": (
            sql.table("facts", column("number", BigInteger), *map(column, ["scope", "content"])),
            facts.indexed,
        ),
        "messages": (
            sql.table("messages", column("id", BigInteger), *map(column, of_messages), *times),
            messages.indexed,
        ),
    }
    for corpus, (table, indexed) in corpora.items():
        texts = (value for page in _pages(table) for row in page for value in row if isinstance(value, str))
        if not any(NEW_TERMS.search(value) for value in texts if not value.isascii()):
            continue
        is_sqlite, name = connection.dialect.name == "sqlite", f"{corpus}_terms"
        op.execute(
            f"INSERT INTO {name}({name}) VALUES ('delete-all')" if is_sqlite else f"DELETE FROM {name}"
        )
        for page in _pages(table):
            for scope, rows in groupby(page, lambda row: row.scope):
                (Fts5 if is_sqlite else GinIndex)(connection, corpus, scope).add(indexed(rows))


def _pages(table: Any) -> Iterator[Sequence[Any]]:
    """Yield a table's rows in the order of its first column, a few at a time."""
    last = 0
    while (
        page := op.get_bind()
        .execute(select(table).where(table.c[0] > last).order_by(table.c[0]).limit(500))
        .all()
    ):
        yield page
        last = page[-1][0]


def _track_schemaless_models() -> None:
    op.create_table(
        "schemaless_models",
        Column("scope", TEXT, primary_key=True),
        Column("identity", TEXT, primary_key=True),
        Column("noticed_at", BigInteger, nullable=False),
    )


def _add_outcomes_and_lessons() -> None:
    op.add_column("episodes", Column("outcome", TEXT, nullable=False, server_default="unknown"))
    op.add_column("episodes", Column("lessons", TEXT, nullable=False, server_default=""))
    op.create_table(
        "outcomes",
        Column("id", SERIAL, primary_key=True),
        *(Column(name, TEXT, nullable=False) for name in ("scope", "run", "session", "outcome")),
        Column("set_at", BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("outcomes_session", "outcomes", ["scope", "session"])


def _add_offsets_and_questions() -> None:
    op.add_column("messages", Column("utc_offset", Integer))
    op.add_column("proposals", Column("question", TEXT, nullable=False, server_default=""))
    op.add_column("proposals", Column("key", TEXT))
    op.drop_index("proposals_verdict")
    op.create_index("proposals_verdict", "proposals", ["scope", "verdict", "key"])


def _add_paths() -> None:
    for table in ("facts", "events"):
        op.add_column(table, Column("path", TEXT))
        op.add_column(table, Column("path_inferred", Boolean, nullable=False, server_default=false()))
    op.create_index("facts_path", "facts", ["scope", "path"])


def _mark_what_agents_wrote() -> None:
    for name in ("by_agent", "disputed"):
        op.add_column("facts", Column(name, Boolean, nullable=False, server_default=false()))
    stated = """
        SELECT 1 FROM events LEFT JOIN evidence ON evidence.scope = events.scope AND evidence.event = events.id
        WHERE events.scope = facts.scope AND subject = facts.id AND verb = 'state' AND undone_by IS NULL"""
    op.execute(f"""
        UPDATE facts SET by_agent = TRUE WHERE EXISTS ({stated} AND author = 'agent')
        AND NOT EXISTS ({stated} AND coalesce(author, '') != 'agent' AND coalesce(role, 'user') = 'user')""")


def _add_moves_and_reviews() -> None:
    op.add_column("facts", Column("first_section", TEXT))
    op.add_column("events", Column("section", TEXT))
    op.add_column("proposals", Column("reviews", JSON))


def _add_branches() -> None:
    op.add_column("facts", Column("branch", TEXT))
    op.add_column("events", Column("branch", TEXT))
    op.add_column("events", Column("branch_id", TEXT))
    op.create_index("events_branch", "events", ["scope", "branch_id"])
    commits = ("tip", "last_move", "commit", "checked", "merged_commit", "merged_by")
    op.create_table(
        "branches",
        Column("scope", TEXT, primary_key=True),
        Column("id", TEXT, primary_key=True),
        Column("name", TEXT, nullable=False),
        Column("since", BigInteger, nullable=False),
        Column("clone", TEXT),
        Column("gone_at", BigInteger),
        Column("dropped", Boolean, nullable=False),
        Column("former_names", JSON, nullable=False),
        Column("includes", JSON, nullable=False),
        *(Column(name, TEXT) for name in commits),
        Column("merged_at", BigInteger),
    )
    op.create_table(
        "branch_facts",
        Column("scope", TEXT, primary_key=True),
        Column("branch_id", TEXT, primary_key=True),
        Column("number", BigInteger, primary_key=True),
        Column("status", TEXT, nullable=False),
        Column("reinforcements", Integer, nullable=False),
        Column("said_at", BigInteger, nullable=False),
        Column("superseded_by", TEXT),
        Column("pinned", Boolean, nullable=False),
        Column("conflicts", TEXT, nullable=False),
        Column("path", TEXT),
        Column("path_inferred", Boolean, nullable=False, server_default=false()),
        Column("by_agent", Boolean, nullable=False, server_default=false()),
        Column("disputed", Boolean, nullable=False, server_default=false()),
        Column("branch", TEXT),
    )
    op.create_index("branch_facts_number", "branch_facts", ["scope", "number"])
    op.create_table(
        "clones",
        Column("scope", TEXT, primary_key=True),
        Column("id", TEXT, primary_key=True),
        Column("refs", TEXT, nullable=False),
    )


def _add_metadata_and_expiry() -> None:
    for table in ("facts", "branch_facts", "events", "proposals"):
        op.add_column(table, Column("expires_at", BigInteger))
    for table in ("facts", "branch_facts", "events", "messages"):
        op.add_column(table, Column("metadata", TEXT))
    op.drop_index("facts_section")
    op.create_index("facts_section", "facts", ["scope", "status", "section", "pinned", "expires_at"])
    op.create_table(
        "metadata_index",
        Column("id", SERIAL, primary_key=True),
        *(Column(name, TEXT, nullable=False) for name in ("scope", "corpus")),
        Column("number", BigInteger, nullable=False),
        Column("variant", Integer, nullable=False),
        *(Column(name, TEXT, nullable=False) for name in ("key", "value")),
        sqlite_autoincrement=True,
    )
    for name, rest in ("value", "key value number variant"), ("number", "number key variant value"):
        op.create_index(f"metadata_index_{name}", "metadata_index", ["scope", "corpus", *rest.split()])


def _correct_messages_stamped_ahead() -> None:
    """Format 1 did not note when it ingested a message. It was before the first event that quotes it."""
    op.add_column("messages", Column("stamped_at", BigInteger))
    connection, latest = op.get_bind(), _microseconds(now().timestamp())
    quoted = """
        SELECT message, min(recorded_at) FROM events JOIN evidence
        ON evidence.scope = events.scope AND evidence.event = events.id
        JOIN messages ON messages.id = message AND messages.said_at = events.said_at
        WHERE events.said_at > recorded_at GROUP BY message"""
    ahead = "SELECT id, CAST(:now AS BIGINT) FROM messages WHERE said_at > :now"
    bounds = {
        id: at for query in (ahead, quoted) for id, at in connection.execute(text(query), {"now": latest})
    }
    if not bounds:
        return
    connection.execute(
        text("""
            UPDATE messages SET stamped_at = said_at, said_at = :at
            WHERE id = :id AND said_at > :at AND NOT erased"""),
        [{"id": id, "at": at} for id, at in bounds.items()],
    )
    own = "FROM messages WHERE messages.scope = sessions.scope AND session = sessions.id AND NOT erased"
    op.execute(f"""
        UPDATE sessions SET ended_at = (SELECT max(said_at) {own}),
        started_at = coalesce((SELECT min(said_at) {own} AND said_at < started_at), started_at)
        WHERE EXISTS (SELECT 1 {own} AND stamped_at IS NOT NULL)""")
    proposals = sql.table("proposals", column("id"), column("place", JSON))
    for id, place in connection.execute(select(proposals).where(proposals.c.place.is_not(None))).all():
        if place["message"] in bounds:
            said_at = min(datetime.fromisoformat(place["said_at"]), _time(bounds[place["message"]]))
            corrected = place | {"said_at": said_at.isoformat()}
            connection.execute(proposals.update().where(proposals.c.id == id).values(place=corrected))


def _correct_events_and_fold_again() -> None:
    """Count each event as said no later than it was recorded, and let the corrections that lost to it win.

    Versions are folded again too, since facts that one fact replaced are no longer versions of each other.
    """
    connection = op.get_bind()
    names = "id run verb subject object author session undone_by uid arrival weight".split()
    times = column("said_at", Time), column("recorded_at", Time)
    events = sql.table("events", column("scope"), *map(column, names), *times, column("imported", Boolean))
    for scope in connection.scalars(
        text("SELECT DISTINCT scope FROM events WHERE said_at > recorded_at OR verb = 'supersede'")
    ).all():
        query = select(*events.c[1:]).where(events.c.scope == scope)
        stored = [Event(**row._asdict()) for row in connection.execute(query)]
        said_at = said_by_then((event.said_at, event.recorded_at) for event in stored)
        history = [replace(event, said_at=said_at[event.said_at, event.recorded_at]) for event in stored]
        for old, new in zip(stored, history, strict=True):
            if new != old:
                connection.execute(events.update().where(events.c.id == new.id).values(said_at=new.said_at))
        _refold(scope, stored, history)


def _refold(scope: str, old: list[Event], new: list[Event]) -> None:
    update = text("""
        UPDATE facts SET said_at = :said_at, superseded_by = :superseded_by, pinned = :pinned,
        conflicts = :conflicts, status = CASE content WHEN '' THEN status ELSE :status END
        WHERE scope = :scope AND id = :id""").bindparams(bindparam("said_at", type_=Time))
    before = fold(old)
    versions = {id for event in new if event.verb == "supersede" for id in (event.subject, event.object)}
    for id, standing in fold(new).items():
        if standing != before[id] or id in versions:
            values = standing._asdict() | {"conflicts": " ".join(standing.conflicts)}
            op.get_bind().execute(update, values | {"scope": scope, "id": id})


def _time(microseconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=microseconds)


def _make_fact_keys_case_aware() -> None:
    """Recompute the keys. The new ones only tell more texts apart, so no two facts come to share one."""
    connection = op.get_bind()
    rows = connection.execute(
        text("SELECT number, key, content FROM facts WHERE key != id AND content != ''")
    )
    changed = [
        {"number": number, "key": new} for number, key, content in rows if (new := sameness(content)) != key
    ]
    if changed:
        connection.execute(text("UPDATE facts SET key = :key WHERE number = :number"), changed)


def _key_held_proposals() -> None:
    connection = op.get_bind()
    rows = connection.execute(text("SELECT id, target, content FROM proposals WHERE verdict = 'held'"))
    if keys := [{"id": id, "key": target or sameness(content)} for id, target, content in rows]:
        connection.execute(text("UPDATE proposals SET key = :key WHERE id = :id"), keys)


def _split_the_state_table() -> None:
    """Move format 1's keys and JSON values into one table for each kind of thing."""
    connection = op.get_bind()
    tables = _create_tables_for_state()
    by_scope: dict[str, dict[str, Any]] = {}
    for scope, key, value in connection.execute(
        text("SELECT scope, key, value FROM state").columns(value=JSON)
    ):
        by_scope.setdefault(scope, {})[key] = value
    rows: dict[str, list[dict[str, Any]]] = {}
    for scope, state in by_scope.items():
        stored = connection.scalars(text("SELECT id FROM sessions WHERE scope = :scope"), {"scope": scope})
        forgotten = set(state.get("unwanted episodes", ())) - set(stored)
        for table, row in _rows_of_state(state):
            if row.get("session") not in forgotten:
                rows.setdefault(table, []).append({"scope": scope, **row})
    for table, its_rows in rows.items():
        connection.execute(tables[table].insert(), its_rows)
    op.drop_table("state")


def _rows_of_state(state: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the new rows for one scope's state, each with the name of its table."""
    started = state.get("started", {})
    bookmarks = {
        "model": state.get("model"),
        "reported": state.get("reported", 0),
        "warned_at": _microseconds(state.get("warned")),
        "pruned": state.get("pruned"),
        "hook_message": started.get("message", 0),
        "hook_started_at": _microseconds(started.get("at")),
        "store_id": state.get("id"),
    }
    yield "bookmarks", bookmarks
    for entry in state.get("compactions", ()):
        seconds = datetime.fromisoformat(entry["created_at"]).timestamp()
        yield "compactions", entry | {"created_at": _microseconds(seconds)}
    for session in state.get("unwanted episodes", ()):
        yield "declined_episodes", {"session_digest": digest(session)}
    for store_id, event in _named(state, "promoted ").items():
        yield "promoted_until", {"store_id": store_id, "event": event}
    for corpus, numbers in _named(state, "embedded ").items():
        for model, number in numbers.items():
            yield "embedded_until", {"corpus": corpus, "model": model, "number": number}
    given, in_context = _named(state, "given "), _named(state, "in context ")
    for session in given | in_context:
        known = in_context.get(session, [])
        for fact in dict.fromkeys(known + given.get(session, [])):
            yield "given_facts", {"session": session, "fact": fact, "in_context": fact in known}


def _named(state: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Return the values whose keys start with the prefix, by the rest of the key."""
    return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}


def _microseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1_000_000)


def _create_tables_for_state() -> dict[str, Table]:
    def keyed(name: str, *columns: Column[Any]) -> Table:
        return op.create_table(name, Column("scope", TEXT, primary_key=True), *columns)

    def numbered(name: str, *columns: Column[Any]) -> Table:
        first = Column("id", SERIAL, primary_key=True), Column("scope", TEXT, nullable=False)
        return op.create_table(name, *first, *columns, sqlite_autoincrement=True)

    tables = [
        keyed(
            "bookmarks",
            Column("model", TEXT),
            Column("reported", BigInteger, nullable=False, server_default="0"),
            Column("warned_at", BigInteger),
            Column("pruned", JSON(none_as_null=True)),
            Column("since", BigInteger),
            Column("hook_message", BigInteger, nullable=False, server_default="0"),
            Column("hook_started_at", BigInteger),
            Column("store_id", TEXT),
            Column("paid_tokens", BigInteger, nullable=False, server_default="0"),
            Column("paid_since", BigInteger),
            Column("paces", JSON(none_as_null=True)),
        ),
        keyed(
            "promoted_until",
            Column("store_id", TEXT, primary_key=True),
            Column("event", BigInteger, nullable=False),
        ),
        numbered(
            "embedded_until",
            Column("corpus", TEXT, nullable=False),
            Column("model", TEXT, nullable=False),
            Column("number", BigInteger, nullable=False),
        ),
        numbered(
            "compactions",
            Column("created_at", BigInteger, nullable=False),
            Column("session", TEXT, nullable=False),
            Column("tokens_saved", BigInteger, nullable=False),
            Column("summary_by", TEXT),
            Column("fallbacks", Integer, nullable=False),
        ),
        numbered(
            "given_facts",
            Column("session", TEXT, nullable=False),
            Column("fact", TEXT, nullable=False),
            Column("in_context", Boolean, nullable=False),
            Column("reader", TEXT, nullable=False, server_default=""),
            Column("in_briefing", Boolean, nullable=False, server_default=false()),
        ),
        keyed(
            "judges",
            Column("name", TEXT, primary_key=True),
            Column("proposal", BigInteger, nullable=False),
            Column("event", BigInteger, nullable=False),
            Column("controls", JSON, nullable=False),
        ),
        keyed("instruction_files", Column("path", LargeBinary, primary_key=True)),
        keyed("declined_episodes", Column("session_digest", TEXT, primary_key=True)),
        keyed("profile", Column("name", TEXT, nullable=False)),
    ]
    op.create_index("embedded_until_model", "embedded_until", ["scope", "corpus", "model"], unique=True)
    op.create_index("compactions_id", "compactions", ["scope", "id"])
    op.create_index("given_facts_fact", "given_facts", ["scope", "session", "fact", "reader"], unique=True)
    return {table.name: table for table in tables}


def _grant_rights_on_new_tables() -> None:
    """Give each role the rights that it has on `facts`, so that it can go on using the store."""
    numbered = ["embedded_until", "compactions", "given_facts", "metadata_index", "outcomes"]
    keyed = [
        "lists",
        "branches",
        "branch_facts",
        "clones",
        "bookmarks",
        "judges",
        "promoted_until",
        "instruction_files",
        "declined_episodes",
        "schemaless_models",
        "profile",
    ]
    sequences = [f"{table}_id_seq" for table in numbered]
    rights = text("""
        SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = 'facts'::regclass""")
    connection: Any = op.get_bind()
    run = connection.connection.driver_connection.execute  # a role's name may hold a : or a %
    for right, role in connection.execute(rights).all():
        run(f"GRANT {right} ON {', '.join(numbered + keyed)} TO {role}")
        if right == "INSERT":
            run(f"GRANT USAGE ON SEQUENCE {', '.join(sequences)} TO {role}")


def _infer_the_person_profile() -> None:
    """Tell a store of people by its sections, since format 1 did not store the profile."""
    op.execute("""
        INSERT INTO profile (scope, name) SELECT '', 'person'
        WHERE EXISTS (
            SELECT 1 FROM facts WHERE section IN ('Profile', 'Preferences', 'Relationships', 'Plans') AND NOT imported
        ) AND NOT EXISTS (SELECT 1 FROM sessions WHERE scope = 'default' AND cwd IS NOT NULL)
        AND NOT EXISTS (
            SELECT 1 FROM facts WHERE scope = 'default'
            AND section NOT IN ('Profile', 'Preferences', 'Relationships', 'Plans', 'Constraints')
        )""")
