import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from factstore import FactStore, FactStoreError
from factstore.storage.schema import VERSION_TABLE, metadata
from helpers import contents, python


def test_a_fact_is_kept_across_opens(db):
    with FactStore(db) as store:
        fact = store.remember("Invoices are\nnever deleted", section="constraints")
    with FactStore(db) as store:
        assert store.get(fact.id) == fact
    assert fact.content == "Invoices are never deleted"
    assert fact.section == "Constraints"
    assert fact.status == "active"


def test_saying_it_again_reinforces(store):
    first = store.remember("The timeout is 30 s")
    again = store.remember("  the TIMEOUT  is 30 s. ")
    assert again.id == first.id
    assert again.content == first.content
    assert again.reinforcements == 2
    assert store.remember("The timeout is 300 s").id != first.id


def test_a_session_counts_once(store):
    counts = [store.remember("Tabs are wide", session=session).reinforcements for session in "aab"]
    assert counts == [1, 1, 2]


def test_a_fact_can_come_back(store):
    a = store.remember("Deploys are on Mondays", "Decisions")
    b = store.supersede(a.id, "Deploys are on Thursdays")
    assert store.get(a.id).superseded_by == b.id
    assert b.section == "Decisions"
    assert store.facts() == [b]
    assert store.supersede(b.id, "Deploys are on Mondays").id == a.id
    assert [(fact.id, fact.status) for fact in store.facts(status="all")] == [
        (a.id, "active"),
        (b.id, "superseded"),
    ]


def test_an_old_version_said_again_is_the_only_active_one(store):
    first = fact = store.remember("Version 1 ships")
    for n in (2, 3, 4):
        fact = store.supersede(fact.id, f"Version {n} ships")
    store.remember(first.content)
    assert contents(store.facts()) == [first.content]
    store.supersede(fact.id, "Version 5 ships")
    assert contents(store.facts()) == ["Version 5 ships"]


def test_archiving_keeps_the_fact_and_does_not_revive_its_predecessor(store):
    old = store.remember("We use Jenkins")
    new = store.supersede(old.id, "We use Buildkite")
    assert store.archive(new.id).status == "archived"
    assert store.facts() == []
    assert store.remember("We use Buildkite").status == "active"


def test_edges_are_reinforced_and_follow_a_supersession(store):
    api, database = store.remember("The API is in Go"), store.remember("Data is in MySQL")
    store.connect(api.id, database.id, "depends on", "for orders")
    moved = store.supersede(database.id, "Data is in Postgres")
    edge = store.connect(api.id, moved.id, "depends_on")
    assert edge.target == moved.id
    assert edge.description == "for orders"
    assert edge.reinforcements == 2
    assert store.edges() == store.edges(database.id) == [edge]
    with pytest.raises(FactStoreError, match="two different"):
        store.connect(database.id, moved.id, "replaces")


def test_nothing_crosses_a_scope(store):
    fact = store.remember("Invoices are never deleted")
    with store.scoped("other") as other:
        assert other.facts() == other.recall("invoices") == []
        assert other.remember(fact.content).reinforcements == 1
        with pytest.raises(FactStoreError, match="no fact"):
            other.archive(fact.id)
    assert store.facts() == [fact]


@pytest.mark.parametrize(
    ("query", "content"),
    [
        ("deleting an invoice", "Invoices are never deleted"),
        ("发票", "发票永远不会被删除"),
        ("c++ (old", "The engine is in C++"),
        ("dry-run AND", "Use --dry-run first"),
        ("retry_limit", "retryLimit is 3"),
        ("cafe", "The café build is slow"),
    ],
)
def test_recall(store, query, content):
    store.remember("The client is in C")
    store.remember(content)
    assert contents(store.recall(query)) == [content]


@pytest.mark.parametrize("query", ["", '"a:b', "*", "\0", "NOT", "\ud800", "'; DROP TABLE facts; --"])
def test_a_query_is_only_text(store, query):
    store.remember("Invoices stay")
    assert store.recall(query) == []


def test_threads_share_a_store(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.remember(f"Fact number {n % 10}"), range(80)))
    assert [fact.reinforcements for fact in store.facts()] == [8] * 10


def test_processes_share_a_store_from_its_first_open(db):
    code = "from factstore import FactStore\nfor n in range(10): FactStore(sys.argv[1]).remember(f'Fact {n}')"
    assert [process.wait() for process in [python(code, db) for _ in range(4)]] == [0] * 4
    with FactStore(db) as store:
        assert [fact.reinforcements for fact in store.facts()] == [4] * 10


def test_opening_a_current_store_imports_nothing_heavy(store, db):
    code = "from factstore.cli import main\nmain(['facts', '--db', sys.argv[1]], standalone_mode=False)\n"
    code += "print(*{'alembic', 'httpx', 'pydantic'} & sys.modules.keys())"
    assert python(code, db, stdout=subprocess.PIPE).communicate()[0] == "\n"


@pytest.mark.only_on("sqlite")
def test_the_file_is_private_and_in_wal_mode(db, request):
    request.addfinalizer((store := FactStore(db)).close)
    store.remember("A fact")
    assert {path.stat().st_mode & 0o777 for path in db.parent.glob("memory.db*")} == {0o600}
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.only_on("sqlite", "postgres_without_pgvector")
def test_the_migrations_build_the_schema(store):
    options = {"version_table": VERSION_TABLE, "include_name": lambda name, *_: "_text" not in (name or "")}
    with store._db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection, opts=options), metadata) == []
