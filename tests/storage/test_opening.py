"""Opening a store, and sharing it between threads and processes."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from factstore import FactStore
from factstore.storage.schema import VERSION_TABLE, metadata
from factstore.store import runtime_of
from helpers import python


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
    options = {"version_table": VERSION_TABLE, "include_name": lambda name, *_: "_terms" not in (name or "")}
    with runtime_of(store).db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection, opts=options), metadata) == []
