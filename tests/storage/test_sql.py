"""A user's own SQL."""

import pytest

from factstore import FactStoreError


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
        "SELECT * FROM facts_text_data",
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
