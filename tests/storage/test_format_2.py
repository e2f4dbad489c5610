"""What format 1 kept in its `state` table is carried over, and a session's part of it goes with the session."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import pytest
from alembic import command

from factstore import FactStore
from factstore.project.locations import locate
from factstore.records import Compaction
from factstore.storage.database import Database, open_backend
from factstore.storage.hook_queries import Audience
from factstore.storage.schema import metadata
from factstore.storage.tables import bookmarks, compactions, episodes, given, profile, vectors
from factstore.text.redaction import Redactor
from helpers import PASSWORD, beside, connect, run_sql, user

NOON = datetime(2026, 3, 1, 12, 0, 0, 250_000, UTC)


def compaction_of(session):
    names = {"session": session, "tokens_saved": 900, "summary_by": None, "fallbacks": 1}
    return {"created_at": NOON.isoformat(), **names}


STATE = {
    "model": "ollama:qwen3:8b",
    "id": "store2345b",
    "promoted other2345b": 17,
    "reported": 40,
    "warned": NOON.timestamp(),
    "pruned": [12, {"Decisions": 30}],
    "compactions": [compaction_of("a chat"), compaction_of("gone"), compaction_of("later")],
    "given a chat": ["fact1", "fact2"],
    "in context a chat": ["fact2", "fact2"],
    "given ": ["fact3"],
    "given gone": ["fact4"],
    "in context gone": ["fact4"],
    "started": {"message": 38, "at": NOON.timestamp()},
    "unwanted episodes": ["gone"],
    "embedded facts": {"local/256": 5, "ollama:nomic/768": 2},
    "embedded messages": {"local/256": 39},
}


@contextmanager
def transaction(db, scope="default"):
    with closing(open_backend(locate(db))) as backend, Database(backend, scope, Redactor()).write() as tx:
        yield tx


def create_format_1(db, state=()):
    upgrade = command.upgrade
    with patch("alembic.command.upgrade", lambda config, _: upgrade(config, "0001")):
        open_backend(locate(db)).close()
    for key in state:
        run_sql(db, f"INSERT INTO state VALUES ('default', '{key}', '{json.dumps(state[key])}')")


@pytest.mark.parametrize("copied", [False, True], ids=["migrated", "migrated and copied"])
def test_every_key_of_format_1_is_carried_over(db, copied):
    create_format_1(db, STATE)
    run_sql(db, """INSERT INTO state VALUES ('other', 'reported', '3')""")
    if copied:
        with FactStore(db) as store:
            store.exchange.copy(db := beside(db))
    with transaction(db) as tx:
        assert bookmarks.get(tx) == bookmarks.Bookmarks(
            model="ollama:qwen3:8b",
            reported=40,
            warned_at=NOON,
            pruned=[12, {"Decisions": 30}],
            hook_message=38,
            hook_started_at=NOON,
            store_id="store2345b",
        )
        assert bookmarks.promoted_until(tx, "other2345b") == 17
        assert compactions.latest(tx) == [
            Compaction(NOON, name, 900, None, 1) for name in ("a chat", "later")
        ]
        assert list(given.queries(tx, Audience("a chat")).in_context()) == ["fact2"]
        assert given.was_given(tx, "a chat", "fact1")
        assert given.was_given(tx, "any chat", "fact3")
        assert not given.was_given(tx, "gone", "fact4")
        assert "gone" in episodes.declined(tx)
        assert "a chat" not in episodes.declined(tx)
        assert vectors.done_until(tx, "facts", "ollama:nomic/768") == 2
        assert vectors.done_until(tx, "messages", "local/256") == 39
        assert not profile.is_personal(tx)
    with transaction(db, "other") as tx:
        assert bookmarks.get(tx) == bookmarks.Bookmarks(reported=3)


def test_a_store_of_people_is_told_by_its_sections_and_stays_one_in_a_copy(db):
    create_format_1(db)
    run_sql(
        db,
        """INSERT INTO facts (scope, id, key, family, content, section, created_at, imported, status,
            reinforcements, said_at, pinned, conflicts)
        VALUES ('ann', 'f', 'f', 'f', '', 'Preferences', 0, false, 'forgotten', 1, 0, false, '')""",
    )
    with FactStore(db) as store:
        store.exchange.copy(copy := beside(db))
    with transaction(copy) as tx:
        assert profile.is_personal(tx)


A_RUN = "INSERT INTO runs (scope, id, kind, started_at, errors) VALUES ('default', 'r', 'review', 0, '[]')"


def test_what_format_1_held_is_found_again(db):
    create_format_1(db)
    run_sql(db, A_RUN)
    run_sql(
        db,
        """INSERT INTO proposals (scope, run, author, type, content, quote, verdict, reason, section)
        VALUES ('default', 'r', 'm', 'observe', 'Tabs are wide', '', 'held', '', ''),
            ('default', 'r', 'm', 'observe', 'tabs are wide.', '', 'held', '', '')""",
    )
    with FactStore(db) as store:
        store.review.reject("1")
        assert store.review.list() == []


@pytest.mark.only_on("sqlite")
def test_release_1_cannot_add_to_the_index_of_a_file_that_it_still_has_open(db):
    create_format_1(db)
    with connect(db) as release_1:
        release_1.execute("SELECT * FROM facts_text")
        FactStore(db).close()
        with pytest.raises(sqlite3.OperationalError, match="no such table"):
            release_1.execute("INSERT INTO facts_text(rowid, terms) VALUES (1, 'old')")


@pytest.mark.only_on("sqlite")
def test_texts_whose_terms_have_changed_are_indexed_again(db):
    create_format_1(db)
    run_sql(db, "INSERT INTO sessions VALUES ('default', 's', 'list', NULL, false, 0, 0)")
    for n, text in enumerate(("The depot is in Łódź", "Herons nest")):
        run_sql(
            db,
            f"""INSERT INTO messages (scope, session, position, key, kind, subagent, said_at, failed, size, dropped,
            sealed, erased, text)
            VALUES ('default', 's', {n}, 'k{n}', 'prompt', false, 0, false, 9, false, false, false, '{text}')""",
        )
    with FactStore(db) as store:
        assert [hit.text for hit in store.search("lodz")] == ["The depot is in Łódź"]
        assert store.status(probe=False, verify=True).faults == []


@pytest.mark.only_on("sqlite")
def test_facts_that_one_fact_replaced_no_longer_conflict(db):
    shutil.copy(Path(__file__).parents[1] / "formats/1/store.db", db)
    timeouts = "content LIKE 'The request timeout%'"
    (old,), (a,), (b,) = run_sql(db, f"SELECT id FROM facts WHERE {timeouts} ORDER BY said_at")
    run_sql(db, "DELETE FROM evidence WHERE event IN (SELECT id FROM events WHERE verb = 'conflict')")
    run_sql(db, "DELETE FROM events WHERE verb IN ('conflict', 'reconcile')")
    run_sql(db, A_RUN)
    run_sql(
        db,
        f"UPDATE facts SET status = 'superseded', superseded_by = '{a}', conflicts = '' WHERE id = '{old}'",
    )
    for id, other in [(a, b), (b, a)]:  # as format 1 has it, when both were said again after being replaced
        run_sql(db, f"UPDATE facts SET conflicts = '{other}' WHERE id = '{id}'")
        run_sql(
            db,
            f"""INSERT INTO events (scope, run, verb, subject, object, said_at, recorded_at, uid, weight, imported)
            VALUES ('default', 'r', 'supersede', '{old}', '{id}', 0, 0, '{id}', 1, false)""",
        )
    with FactStore(db) as store:
        assert store.status(probe=False, verify=True).faults == []
        assert store.get(a).conflicts == ()


@pytest.mark.only_on("postgres")
def test_another_role_keeps_its_rights(db, new_database):
    create_format_1(db)
    role, schema = new_database(pgvector=False).rpartition("/")[2], db.rpartition("=")[2]
    for right in ("USAGE ON", "SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN", "USAGE ON ALL SEQUENCES IN"):
        run_sql(db, f"GRANT {right} SCHEMA {schema} TO {role}")
    FactStore(db).close()
    with transaction(f"postgresql://{role}:{PASSWORD}@{db.rpartition('@')[2]}") as tx:
        given.add(tx, Audience("a chat"), ["fact1"])
        assert list(given.queries(tx, Audience("a chat")).in_context()) == ["fact1"]
        assert [table.name for table in metadata.sorted_tables if tx.count(table)] == ["given_facts"]


@pytest.fixture
def two_sessions(store, db):
    for session in ("private chat", "other"):
        store.ingest([user(f"Hello from {len(session)}")], session)
        with transaction(db) as tx:
            given.add(tx, Audience(session), ["fact1"])
            compactions.add(tx, Compaction(NOON, session, 900, None, 0))


def test_forgetting_a_session_removes_its_rows_and_no_others(store, db, two_sessions):
    store.forget(session="private chat")
    assert run_sql(db, "SELECT session FROM given_facts") == [("other",)]
    assert run_sql(db, "SELECT session FROM compactions") == [("other",)]
    assert "private" not in repr(run_sql(db, "SELECT * FROM declined_episodes"))


def test_erasing_a_scope_removes_what_its_sessions_left(store, db, two_sessions):
    store.forget(session="private chat")
    store.scopes.erase("default")
    for table in ("given_facts", "compactions", "declined_episodes", "bookmarks"):
        assert run_sql(db, f"SELECT * FROM {table}") == []


def test_only_the_latest_compactions_of_each_scope_are_kept(store, db):
    with transaction(db, "other") as tx:
        compactions.add(tx, Compaction(NOON, "s", 99, None, 0))
    with transaction(db) as tx:
        for saved in range(12):
            compactions.add(tx, Compaction(NOON, "s", saved, None, 0))
        assert [compaction.tokens_saved for compaction in compactions.latest(tx)] == list(range(2, 12))
    with transaction(db, "other") as tx:
        assert len(compactions.latest(tx)) == 1


@pytest.mark.only_on("postgres")  # for SQLite, test_times.py migrates a file that release 1 wrote
def test_all_that_was_stamped_ahead_is_moved_back_to_when_it_was_recorded(db):
    def insert(table, **values):
        row = ", ".join(f"'{value}'" for value in values.values())
        run_sql(db, f"INSERT INTO {table} (scope, {', '.join(values)}) VALUES ('default', {row})")

    def zeros(names):
        return dict.fromkeys(names.split(), 0)

    create_format_1(db)
    stamp = datetime(2090, 1, 1, tzinfo=UTC)
    ahead, noon = (int(time.timestamp() * 1_000_000) for time in (stamp, NOON))
    insert("runs", errors="[]", **zeros("id kind started_at"))
    insert("sessions", id="s", started_at=ahead, ended_at=ahead, **zeros("agent from_file"))
    rest = zeros("position key subagent failed size dropped sealed erased")
    insert("messages", id=1, session="s", kind="prompt", text="", said_at=ahead, **rest)
    rest = zeros("family section created_at imported reinforcements pinned")
    insert("facts", id="f", key="f", content="A fact", status="active", said_at=ahead, conflicts="", **rest)
    rest = zeros("run uid weight imported")
    insert("events", id=1, verb="state", subject="f", said_at=ahead, recorded_at=noon, **rest)
    insert("evidence", event=1, message=1, **zeros("start quote role"))
    place = json.dumps({"said_at": stamp.isoformat(), "message": 1})
    insert("proposals", place=place, **zeros("run author type content quote verdict reason section"))
    open_backend(locate(db)).close()
    for times in (
        "said_at FROM messages",
        "said_at FROM events",
        "said_at FROM facts",
        "ended_at FROM sessions",
    ):
        assert run_sql(db, f"SELECT {times}") == [(noon,)]
    assert NOON.isoformat() in str(run_sql(db, "SELECT place FROM proposals"))
