"""Stores and exports that a release wrote open whole, and a damaged store is named and left alone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import samples
from factstore import FactStore, FactStoreError
from factstore.integrations.langgraph import LangGraphStore
from formats.make import shown
from helpers import (
    Model,
    cli,
    cli_json,
    contents,
    next_format,
    note_services,
    python,
    run_sql,
    services,
    topics,
)

RELEASED = sorted((Path(__file__).parents[1] / "formats").glob("[0-9]*"))
STAMPED_AHEAD = "2030-01-01T"  # release 1 kept this time as it was given


def holds_all_of(found, kept):
    """A later version may add keys, and move back a time that was stamped ahead."""
    if isinstance(kept, dict):
        return all(holds_all_of(found[key], value) for key, value in kept.items())
    if isinstance(kept, list):
        return len(found) == len(kept) and all(map(holds_all_of, found, kept))
    if isinstance(kept, str) and kept.startswith(STAMPED_AHEAD):
        return found <= kept
    return found == kept


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_store_opens_whole(folder, db):
    shutil.copy(folder / "store.db", "old.db")
    if isinstance(db, Path):
        shutil.move("old.db", db)
    else:
        assert cli("copy", "old.db", db).exit_code == 0
    assert holds_all_of(shown(db), json.loads((folder / "shown.json").read_text()))
    with FactStore(db, embedder=topics) as store:
        assert store.status(probe=False, verify=True).faults == []
        assert contents(store.recall("bills", 1)) == ["Invoices are never deleted"]
        assert LangGraphStore(store).get(("users", "42"), "drink").value == {"name": "tea"}
        assert store.handoff().next == ["Ship the export"]
        Path("moved.jsonl").write_text(samples.claude_code())
        assert store.ingest(Path("moved.jsonl")).messages == 0
        assert store.remember("invoices are never deleted!").reinforcements == 2
        assert store.extract(Model(note_services)).added == 1


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_released_export_opens_whole(folder, store):
    store.exchange.import_(folder / "export.jsonl")
    kept = json.loads((folder / "shown.json").read_text())["facts --status all"]
    assert [(f.id, f.content, f.status, f.reinforcements) for f in store.facts(status="all")] == [
        (f["id"], f["content"], f["status"], f["reinforcements"]) for f in kept
    ]
    again, before = (
        text.splitlines()[1:]
        for text in (store.exchange.export(), (folder / "export.jsonl").read_text("utf-8"))
    )
    assert holds_all_of(list(map(json.loads, again)), list(map(json.loads, before)))


@pytest.mark.only_on("sqlite")
def test_a_reader_leaves_an_old_store_alone_and_a_writer_migrates_it_once(db):
    fact = cli_json("remember", "Staging is named heron", "--db", db)
    before = db.read_bytes()
    with next_format():
        assert cli_json("facts", "--db", db)[0]["id"] == fact["id"]
        assert db.read_bytes() == before
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda _: FactStore(db).close(), range(4)))
        assert run_sql(db, "SELECT migrated FROM facts") == [(1,)]
        assert list(db.parent.glob("memory.db.format-*")) == []
    assert "newer factstore" in cli("facts", "--db", db).stderr


@pytest.mark.only_on("postgres")
def test_a_server_is_migrated_once(db):
    cli("remember", "A fact", "--db", db)
    with next_format(recreate="never"), ThreadPoolExecutor() as pool:
        assert "older format" in cli("facts", "--db", db).stderr
        list(pool.map(lambda _: FactStore(db).close(), range(4)))
    assert run_sql(db, "SELECT migrated FROM facts") == [(1,)]


def test_an_open_store_stops_writing_once_a_newer_version_has_migrated_it(store, db):
    with next_format(recreate="never"):
        FactStore(db).close()
    with pytest.raises(FactStoreError, match="newer factstore"):
        store.remember("In the old format")


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) // 8192 * 4096],
        lambda whole: whole[:-100],
        lambda whole: whole[:50],
        lambda whole: whole[:1],
        lambda whole: bytes(100) + whole[100:],
        lambda whole: whole[:4096] + bytes(len(whole) - 4096),
    ],
)
def test_a_cut_or_corrupt_store_is_named_and_left_as_it_is(db, damage):
    db.write_bytes(damaged := damage((RELEASED[-1] / "store.db").read_bytes()))
    for command in (
        ["facts"],
        ["remember", "A fact"],
        ["extract"],
        ["status", "--verify"],
        ["copy", db, "copy.db"],
    ):
        done = cli(*command, "--db", db)
        assert done.exit_code == 1
        assert "damaged" in done.stderr
        assert db.read_bytes() == damaged
    assert not Path("copy.db").exists()


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE facts SET reinforcements = 7", "differ from the ledger"),
        ("UPDATE facts SET content = 'Something else'", "index of facts is wrong about 2 rows"),
        ("UPDATE messages SET erased = true WHERE position = 1", "index of messages is wrong about 1 row"),
        ("DELETE FROM runs", "`run` is not in runs"),
        ("DELETE FROM messages", "`message` is not in messages"),
    ],
)
def test_verify_finds_faults_in_any_scope(store, db, statement, fault):
    store.scoped("other").ingest(services(2), "s")
    store.scoped("other").extract(Model(note_services))
    assert cli_json("status", "--db", db)["faults"] is None
    assert cli_json("status", "--verify", "--db", db)["faults"] == []
    run_sql(db, statement)
    done = cli("status", "--verify", "--db", db)
    assert done.exit_code == 1
    assert fault in done.stdout


@pytest.mark.only_on("sqlite")
def test_verify_finds_a_damaged_page_that_nothing_else_reads(db):
    shutil.copy(RELEASED[-1] / "store.db", db)
    FactStore(db).close()
    whole = db.read_bytes()
    ((page,),) = run_sql(db, "SELECT rootpage FROM sqlite_master WHERE name = 'evidence_message'")
    db.write_bytes(whole[: (page - 1) * 4096] + bytes(4096) + whole[page * 4096 :])
    with FactStore(db) as store, pytest.raises(FactStoreError, match="damaged"):
        assert store.facts()
        store.status(verify=True)
    assert "damaged" in cli("copy", db, "copy.db").stderr


@pytest.mark.only_on("sqlite")
def test_verify_does_not_pass_a_store_that_is_missing_or_empty(db):
    assert cli("status", "--verify", "--db", db).exit_code == 1
    with pytest.raises(FactStoreError, match="no store"):
        FactStore(db, read_only=True)
    db.touch()
    assert cli("status", "--verify", "--db", db).exit_code == 1


@pytest.mark.only_on("sqlite")
def test_a_reader_gets_past_the_journal_of_a_killed_first_open(db):
    code = """
import os, sqlite3
db = sqlite3.connect(sys.argv[1])
db.executescript("PRAGMA cache_size=1; BEGIN; CREATE TABLE t AS SELECT zeroblob(1e6)")
os._exit(0)
"""
    python(code, db).wait()
    assert Path(f"{db}-journal").exists()
    assert cli_json("facts", "--db", db) == []
