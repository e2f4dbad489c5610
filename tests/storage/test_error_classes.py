"""Each thing that can go wrong with a store raises its own class of error, on both databases."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from factstore import FactStore
from factstore.errors import BadInputError, BusyError, NotFoundError, ReadOnlyError, TooNewError
from factstore.project.locations import locate
from factstore.storage.database import open_backend
from helpers import PASSWORD, run_sql


def test_a_store_that_another_writer_holds_is_busy(store, db):
    with FactStore(db, lock_timeout=0.05) as impatient, closing(open_backend(locate(db))) as other:
        with other.transaction(write=True), pytest.raises(BusyError, match="locked"):
            impatient.remember("Invoices are kept")
        assert impatient.remember("Invoices are kept").reinforcements == 1


def test_threads_that_queue_wait_no_longer_than_the_timeout_in_all(store, db):
    def waited(n):
        time.sleep(n / 40)
        began = time.monotonic()
        with pytest.raises(BusyError):
            impatient.remember("Invoices are kept")
        return time.monotonic() - began

    with (
        FactStore(db, lock_timeout=1) as impatient,
        closing(open_backend(locate(db))) as other,
        other.transaction(write=True),
        ThreadPoolExecutor(8) as pool,
    ):
        assert max(pool.map(waited, range(8))) < 1.75  # one wait after the other takes 1.8 or more


def write_from_two_threads(location):
    def write():
        with backend.transaction(write=True):
            pass

    with closing(open_backend(location, wait=0.05)) as backend, ThreadPoolExecutor() as pool:
        with backend.transaction(write=True):
            error = pool.submit(write).exception(timeout=30)
        pool.submit(write).result()
    return error


def test_a_store_that_another_thread_holds_is_busy(db):
    assert isinstance(write_from_two_threads(locate(db)), BusyError)


def test_a_store_in_memory_that_another_thread_holds_is_busy():
    assert isinstance(write_from_two_threads(None), BusyError)


def test_a_store_opened_for_reading_is_read_only(store, db):
    with FactStore(db, read_only=True) as reader, pytest.raises(ReadOnlyError):
        reader.remember("Invoices are kept")


@pytest.mark.only_on("sqlite")
def test_a_file_that_sqlite_may_not_write_is_read_only(store, db):
    with closing(open_backend(db)) as backend, pytest.raises(ReadOnlyError):  # noqa: SIM117
        with backend.transaction(write=True) as connection:
            connection.exec_driver_sql("PRAGMA query_only=ON")  # file modes do not bind root
            connection.exec_driver_sql("DELETE FROM facts")


@pytest.mark.only_on("postgres")
def test_a_role_that_may_not_write_is_read_only(store, db, new_database):
    role, schema = new_database(pgvector=False).rpartition("/")[2], db.rpartition("=")[2]
    run_sql(db, f"GRANT USAGE ON SCHEMA {schema} TO {role}")
    run_sql(db, f"GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role}")
    url = f"postgresql://{role}:{PASSWORD}@{db.rpartition('@')[2]}"
    with FactStore(url) as reader, pytest.raises(ReadOnlyError):
        reader.remember("Invoices are kept")


@pytest.mark.parametrize("read_only", [False, True])
def test_a_newer_format_is_too_new(store, db, read_only):
    run_sql(db, "UPDATE factstore_version SET version_num = '9999'")
    with pytest.raises(TooNewError):
        FactStore(db, read_only=read_only)


def test_a_store_that_is_migrated_while_open_is_too_new(store, db):
    run_sql(db, "UPDATE factstore_version SET version_num = '9999'")
    with pytest.raises(TooNewError):
        store.remember("Invoices are kept")


def test_a_missing_store_is_not_found(db):
    with pytest.raises(NotFoundError, match="no store"):
        FactStore(db, read_only=True)


def test_a_missing_database_is_not_found(postgres):
    with pytest.raises(NotFoundError, match="does not exist"):
        FactStore(f"{postgres}_missing")


@pytest.mark.parametrize("statement", ["SELEC 1", "SELECT * FROM nowhere", "DELETE FROM facts", None])
def test_a_bad_statement_is_bad_input(store, statement):
    with pytest.raises(BadInputError):
        store.sql(statement)


def test_a_bad_scope_is_bad_input(store):
    with pytest.raises(BadInputError):
        store.scoped("two\nlines")


def test_a_copy_onto_a_store_is_bad_input(store, db):
    store.remember("Invoices are kept")
    with pytest.raises(BadInputError, match="never overwrites"):
        store.exchange.copy(db)
