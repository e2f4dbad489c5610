"""A user's own SQL."""

import json
import shutil
from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError
from helpers import cli


@pytest.mark.only_on("sqlite")
def test_sql_sees_only_this_scope(store):
    store.remember("Mine")
    store.scoped("o'ther").remember("Theirs")
    assert store.sql("WITH f AS (SELECT * FROM facts) SELECT content, count(*) FROM f").rows == [["Mine", 1]]
    assert store.scoped("o'ther").sql("SELECT count(*) FROM facts, runs").rows == [[1]]


@pytest.mark.only_on("sqlite")
def test_sql_gives_every_row_unless_a_limit_is_given(store):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2500) SELECT i FROM n"
    assert len(store.sql(numbers).to_pandas()) == 2500
    assert not store.sql(numbers, limit=2500).cut_short
    table = store.sql(numbers, limit=2)
    assert table.rows == [[1], [2]]
    assert table.cut_short


@pytest.mark.only_on("sqlite")
def test_a_store_is_as_before_after_sql_has_failed(store):
    with pytest.raises(FactStoreError, match="one SELECT"):
        store.sql("DELETE FROM main.facts")
    assert [store.remember("Still writable")] == store.facts()


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT content FROM main.facts",
        "SELECT count(*) FROM MAIN.facts",
        "SELECT count(*) FROM vectors",
        "WITH facts AS (SELECT content FROM main.facts) SELECT * FROM facts",
        "SELECT * FROM sqlite_temp_master",
        "SELECT * FROM facts_terms_data",
        "SELECT * FROM pragma_database_list",
        "DELETE FROM main.facts",
        "ATTACH 'x.db' AS x",
        "VACUUM INTO 'x.db'",
        "PRAGMA user_version = 1",
        "SELECT 1; SELECT 2",
        "SELECT length(zeroblob(1e9))",
    ],
)
@pytest.mark.only_on("sqlite")
def test_sql_refuses(store, statement):
    with pytest.raises(FactStoreError, match="one SELECT"):
        store.sql(statement)


@pytest.mark.only_on("sqlite")
def test_a_row_that_is_too_large_for_memory_is_refused(store):
    with pytest.raises(FactStoreError, match="250 MB of memory"):
        store.sql(f"SELECT {', '.join(['zeroblob(19000000)'] * 100)}")


def test_infinity_is_valid_json():
    printed = cli("sql", "SELECT 1e999, -1e999, 0.5", "--json").stdout
    assert json.loads(printed, parse_constant=pytest.fail)["rows"] == [["Infinity", "-Infinity", 0.5]]


def test_sql_reads_a_store_in_memory_and_one_in_an_older_format():
    with FactStore(":memory:") as store:
        store.remember("Mine")
        assert store.sql("SELECT content FROM facts").rows == [["Mine"]]
    shutil.copy(Path(__file__).parents[1] / "formats/1/store.db", "old.db")
    with FactStore("old.db", scope="user-42", read_only=True) as store:
        assert store.sql("SELECT content, path FROM facts").rows == [["Prefers tea", None]]
