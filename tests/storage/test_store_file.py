"""A store leaves no copy of itself behind, and never goes on with a file that is gone or out of date."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import event

from factstore import FactStore, FactStoreError
from factstore.storage.maintenance import backups, migrate
from factstore.store import runtime_of
from helpers import Model, cli, contents, next_format, note_services, python, run_sql, services, wait_for


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "store/memory.db"
    with FactStore(path) as store:
        store.remember("Staging is named heron")
    return path


def names_beside(path):
    return sorted(other.name for other in path.parent.iterdir() if not other.name.endswith(("-wal", "-shm")))


def test_a_store_in_memory_does_all_that_a_file_does():
    with FactStore(":memory:") as store:
        with ThreadPoolExecutor(8) as pool:
            list(
                pool.map(lambda n: (store.remember(f"Fact number {n % 4}"), store.sql("SELECT 1")), range(40))
            )
        assert store.sql("SELECT DISTINCT reinforcements FROM facts").rows == [[10]]
        assert store.forget(store.facts()[0].id).unfinished == []
        store.ingest(services(2), "s")
        assert store.extract(Model(note_services), dry_run=True).added == 0
        with store.worker(Model(note_services), idle=0.01):
            wait_for(lambda: len(store.facts()) > 3)
        status = store.status(probe=False, verify=True)
        assert status.db == ":memory:"
        assert status.faults == []
        store.explore.report("report.html")
        store.exchange.copy("copy.db")
        with FactStore("copy.db") as copy:
            assert contents(copy.facts()) == contents(store.facts())


def test_a_store_in_memory_outlives_ctrl_c_and_a_fork():
    def interrupt(*_):
        raise KeyboardInterrupt

    with FactStore(":memory:") as store:
        fact = store.remember("Staging is named heron")
        event.listen(runtime_of(store).db.backend.engine, "do_execute", interrupt, once=True)
        with pytest.raises(KeyboardInterrupt):
            store.remember("Never stored")
        subprocess.run(["true"], preexec_fn=os.getpid, check=True)
        assert contents(store.facts()) == [fact.content]


@pytest.mark.parametrize(
    "opening",
    [
        "FactStore(':memory:').remember('A fact')",
        "from factstore.storage.maintenance.scratch import scratch_copy\n"
        "held = scratch_copy(FactStore(sys.argv[1])._runtime.db, ()); held.__enter__()",
        "held = next_format(); held.__enter__(); store = FactStore(sys.argv[1], read_only=True)",
    ],
    ids=["memory", "dry run", "reader of an older format"],
)
def test_a_kill_leaves_no_store_in_the_temporary_folder(path, tmp_path, opening):
    (folder := tmp_path / "temporary").mkdir()
    code = f"import os\nfrom factstore import FactStore\nfrom helpers import next_format\n{opening}\n"
    child = python(code + "os.kill(os.getpid(), 9)", path, env=os.environ | {"TMPDIR": str(folder)})
    assert child.wait() == -signal.SIGKILL
    assert [
        file for file in folder.rglob("*") if file.is_file() and b"SQLite format" in file.read_bytes()
    ] == []


def test_a_reader_of_an_older_format_follows_writes_and_the_migration(path):
    with next_format(), FactStore(path, read_only=True) as reader:
        assert len(reader.facts()) == 1
        run_sql(path, "UPDATE facts SET reinforcements = 7")
        assert reader.sql("SELECT reinforcements FROM facts").rows == [[7]]
        with FactStore(path) as writer:
            writer.remember("Production is named stork")
        assert len(reader.facts()) == 2


@pytest.mark.parametrize("read_only", [False, True])
def test_an_open_store_refuses_a_file_that_a_newer_version_has_migrated(path, read_only):
    with FactStore(path, read_only=read_only) as store:
        with next_format():
            FactStore(path).close()
        with pytest.raises(FactStoreError, match="newer factstore"):
            store.facts()


def migrate_until_killed(path, at):
    code = f"""
import os, unittest.mock
from factstore import FactStore
from helpers import next_format
with next_format(), unittest.mock.patch({at!r}, lambda *_: os._exit(9)):
    FactStore(sys.argv[1])
"""
    assert python(code, path).wait() == 9


def test_what_killed_migrations_leave_goes_at_the_next_open_for_writing(path):
    migrate_until_killed(path, "pathlib.Path.hardlink_to")
    migrate_until_killed(path, "factstore.storage.maintenance.migrate.upgrade")
    migrate_until_killed(path, "factstore.storage.maintenance.integrity.stale_index")
    assert len(names_beside(path)) == 2
    (backup,) = backups.beside(path)
    assert backup.stat().st_mode & 0o777 == 0o600
    shutil.copy(backup, mine := path.with_name("memory.db.format-0001-mine"))
    with next_format(), FactStore(path) as store:
        assert contents(store.facts()) == ["Staging is named heron"]
    assert names_beside(path) == [path.name, mine.name]


def test_a_migration_that_loses_rows_is_rolled_back(path, monkeypatch):
    upgrade = migrate.upgrade
    monkeypatch.setattr(migrate, "upgrade", lambda c: (upgrade(c), c.exec_driver_sql("DELETE FROM events")))
    with next_format(), pytest.raises(FactStoreError, match=r"lacks 1 row of events.*memory\.db\.format-"):
        FactStore(path)
    assert run_sql(path, "SELECT count(*) FROM events") == [(1,)]


@pytest.mark.parametrize("fault", ["DELETE FROM runs", "UPDATE facts SET content = 'Not as indexed'"])
def test_the_backup_stays_and_is_named_if_the_store_does_not_verify(path, fault):
    run_sql(path, fault)
    with next_format():
        with pytest.raises(FactStoreError, match="does not verify") as raised:
            FactStore(path)
        (backup,) = backups.beside(path)
        assert str(backup) in str(raised.value)
        backup.rename("elsewhere.db")
        FactStore(path).close()


def test_a_new_store_does_not_pass_for_the_one_that_was_backed_up(path):
    shutil.move(path, backup := path.with_name("memory.db.format-0001-20260101-000000-000000"))
    with pytest.raises(FactStoreError, match="lacks"):
        FactStore(path)
    assert backup.exists()


def test_a_hook_leaves_verifying_a_large_store_to_others_but_forget_does_not(path, monkeypatch):
    monkeypatch.setattr(backups, "_QUICK_TO_VERIFY", 0)
    with next_format():
        assert cli("hook", "stop", "--db", path).stderr == ""
        assert backups.beside(path)
        with FactStore(path, lock_timeout=1) as store:
            assert store.forget(store.facts()[0].id).unfinished == []
    assert names_beside(path) == [path.name]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_store_whose_folder_was_deleted_says_so(path, read_only):
    with FactStore(path, read_only=read_only) as store:
        shutil.rmtree(path.parent)
        with pytest.raises(FactStoreError, match="deleted or replaced"):
            store.facts()
        FactStore(path).close()
        with pytest.raises(FactStoreError, match="deleted or replaced"):
            store.sql("SELECT * FROM facts")


def test_a_write_during_which_the_file_goes_is_not_reported_as_done(path):
    with (
        FactStore(path) as store,
        pytest.raises(FactStoreError, match="deleted or replaced"),
        runtime_of(store).db.write(),
    ):
        path.unlink()


@pytest.mark.parametrize("writes_again", [False, True])
def test_the_file_that_replaces_an_open_store_stays_whole(path, writes_again):
    with FactStore("other.db") as other:
        other.remember("Restored")
    with FactStore(path) as store:
        store.remember("Still in the WAL")
        os.replace("other.db", path)
        if writes_again:
            with pytest.raises(FactStoreError, match="deleted or replaced"):
                store.remember("Would be lost")
    with FactStore(path) as store:
        assert contents(store.facts()) == ["Restored"]
        assert store.status(probe=False, verify=True).faults == []


@pytest.fixture
def public():
    """A store that another user can read, in a folder that they cannot write."""
    if os.geteuid():
        pytest.skip("needs root, to be two users")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        with FactStore(path := Path(folder, "memory.db")) as store:
            store.remember("The first fact")
        os.chmod(folder, 0o755)
        path.chmod(0o644)
        yield path


def as_another_user(code, path):
    """It first imports what it needs, which that user may not be able to read."""
    start = """
import os
from factstore import FactStore
from helpers import cli
cli("status", "--verify", "--db", ":memory:"), cli("facts", "--db", ":memory:")
os.chdir("/"), os.environ.update(HOME="/nonexistent"), os.setgid(65534), os.setuid(65534)
"""
    return python(start + code, path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1)


def test_a_reader_who_cannot_write_the_folder_sees_every_write(public):
    code = """
store = FactStore(sys.argv[1], read_only=True)
for _ in sys.stdin:
    print(len(store.facts()), store.status(probe=False, verify=True).faults, flush=True)
"""
    with as_another_user(code, public) as reader:

        def seen():
            print(file=reader.stdin)
            return reader.stdout.readline().strip()

        assert seen() == "1 []"
        with FactStore(public) as store:
            store.remember("Written by one who has left")
        assert seen() == "2 []"
        with FactStore(public) as store:
            store.remember("Written by one who stays")
            assert seen() == "3 []"
            store.forget(store.remember("Rewrites the whole file").id)
        assert seen() == "3 []"


def test_such_a_reader_finds_no_damage_while_writers_come_and_go(public):
    code = """
for _ in range(25):
    with FactStore(sys.argv[1], read_only=True) as store:
        assert store.status(probe=False, verify=True).faults == []
"""
    with as_another_user(code, public) as reader:
        while reader.poll() is None:
            with FactStore(public) as store:
                store.remember(f"Written at {time.time()}")
            time.sleep(0.03)
    assert reader.returncode == 0


def test_a_folder_that_cannot_be_read_is_not_an_empty_store(public):
    public.parent.chmod(0o700)
    code = "done = cli('facts', '--db', sys.argv[1]); print(done.exit_code, done.stderr)"
    output = as_another_user(code, public).communicate()[0]
    assert output.startswith("1 ")
    assert "Permission denied" in output
