"""A store on unusual disks and SQLites, with damage in its schema, and behind another process's lock."""

import errno
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

from factstore import BadInputError, FactStore, FactStoreError
from factstore.integrations.langgraph import LangGraphStore
from factstore.storage.backends.sqlite import require_recent_sqlite
from factstore.store import runtime_of
from helpers import cli, cli_json, connect, contents, python, run_sql

# Ctrl-C comes half a second after the command has begun to wait.
INTERRUPTED = """
import os, signal, threading
from factstore.cli import main
from factstore.storage.database import Database
write = Database.write
def write_and_press(db):
    Database.write = write
    threading.Timer(0.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    return write(db)
Database.write = write_and_press
signal.signal(signal.SIGINT, signal.default_int_handler)
main(sys.argv[1:])
"""


@pytest.mark.parametrize(("command", "said"), [(["remember", "A fact"], "Aborted"), (["extract"], "locked")])
def test_ctrl_c_ends_the_wait_for_a_lock(store, db, monkeypatch, command, said):
    monkeypatch.setenv("FACTSTORE_LOCK_TIMEOUT", "600")
    with runtime_of(store).db.write():
        process = python(INTERRUPTED, *command, "--db", db, stderr=subprocess.PIPE)
        try:
            assert said in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 1
    assert store.facts() == []


@pytest.mark.only_on("sqlite")
def test_a_copy_needs_no_hard_links(store, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    store.remember("A fact")
    store.exchange.copy("copy.db")
    assert os.listdir() == ["copy.db"]
    assert [fact["content"] for fact in cli_json("facts", "--db", "copy.db")] == ["A fact"]


def test_pages_may_have_any_size(empty_file):
    run_sql(empty_file, f"VACUUM INTO '{Path('small.db').absolute()}'")
    with connect("small.db") as connection:
        connection.executescript("PRAGMA page_size=1024; VACUUM")
        while os.path.getsize("small.db") % 4096 == 0:
            connection.executescript("INSERT INTO declined_episodes VALUES ('default', hex(randomblob(200)))")
    assert cli("remember", "A fact", "--db", "small.db").exit_code == 0
    assert cli_json("status", "--verify", "--db", "small.db")["faults"] == []


@pytest.mark.parametrize(
    "place", [b"CREATE TABLE notes", b"last_call TEXT", b"narrative TEXT", b"fts5(terms"]
)
@pytest.mark.parametrize("byte", [b"\xff", b"q"])
def test_one_bad_byte_in_the_schema_is_called_damage(empty_file, place, byte):
    Path("bad.db").write_bytes(empty_file.read_bytes().replace(place, byte + place[1:]))
    done = cli("status", "--verify", "--db", "bad.db")
    assert done.exit_code == 1
    assert "is damaged or cut short" in done.stderr


def test_an_old_sqlite_is_named(monkeypatch):
    require_recent_sqlite.cache_clear()
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 22, 0))
    with pytest.raises(FactStoreError, match=r"SQLite 3\.33 or later"):
        FactStore("memory.db")
    assert not Path("memory.db").exists()


def test_the_longest_names_fit_an_index_in_any_script(store):
    def noise(length, first=0x20000):  # which the server cannot compress
        return "".join(map(chr, Random(length).choices(range(first, first + 20_000), k=length)))

    scoped = store.scoped(noise(250))
    values = LangGraphStore(scoped)
    values.put((noise(390),), "key", {"n": 1})
    assert values.get((noise(390),), "key").value == {"n": 1}
    for space, key in [(noise(1000, 0x4E00), "key"), ("space", noise(1000, 0x4E00))]:
        with pytest.raises(BadInputError, match="1,600 bytes"):
            values.put((space,), key, {})
    metadata = {noise(60): noise(700)}
    scoped.remember("A fact", session=noise(249), path=noise(125), metadata=metadata)
    with pytest.raises(BadInputError, match="500 bytes"):
        scoped.remember("Another fact", path=noise(500))
    assert contents(scoped.facts(where=metadata)) == ["A fact"]
