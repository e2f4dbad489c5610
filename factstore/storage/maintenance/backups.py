"""The backup of a store's file, which lasts from before a migration until the migrated store verifies."""

import filecmp
import glob
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from factstore.clock import now
from factstore.errors import FactStoreError
from factstore.storage.backends.sqlite import driver_of
from factstore.storage.backends.sqlite_file import File, copy_to_file, new_file, open_at_rest
from factstore.storage.schema import metadata
from factstore.text.normalise import counted
from factstore.text.redaction import Redactor

_SUFFIX = ".format-####-########-######-######".replace("#", "[0-9]")
_REBUILT = {"vectors", "work"}  # a migration may drop their rows
_ONLY_GROW = ("facts", "events", "messages")  # others may have shrunk in use since the migration
_LONG_WAIT = 10  # seconds
_QUICK_TO_VERIFY = 2_000_000  # bytes, which take under a second


class NotVerified(FactStoreError):
    """The migrated store has a fault, so its backup stays."""


def beside(path: Path, ending: str = "") -> list[Path]:
    """Return the backups of the store at `path`, oldest first."""
    return sorted(path.parent.glob(glob.escape(path.name) + _SUFFIX + ending))


@contextmanager
def kept_during_migration(store: File, connection: Connection, revision: str) -> Iterator[None]:
    """Back the store up, and check afterwards that no row was lost. The caller holds the write lock."""
    for unfinished in beside(store.path, ".*.part"):
        shutil.rmtree(unfinished)
    earlier = beside(store.path)
    backup = Path(f"{store.path}.format-{revision}-{now():%Y%m%d-%H%M%S-%f}")
    with new_file(backup) as draft:
        copy_to_file(store, draft)
    for other in earlier:  # otherwise each migration that is killed would leave another copy
        if filecmp.cmp(other, backup, shallow=False):
            other.unlink()
    yield
    try:
        with store.explained():
            fault = next(_lost_rows(driver_of(connection), backup, metadata.tables.keys() - _REBUILT), None)
    except FactStoreError as error:
        fault = str(error)
    if fault:
        raise NotVerified(f"{store.path} was not migrated, and is as it was. {fault} Its backup is {backup}.")


def remove_if_there_is_time(store: File) -> None:
    """Verify the store and remove its backups. A caller in a hurry, such as a hook, skips a large store."""
    if store.wait >= _LONG_WAIT or store.path.stat().st_size < _QUICK_TO_VERIFY:
        remove_if_verified(store)


def remove_if_verified(store: File) -> None:
    if not (backups := beside(store.path)):
        return
    try:
        fault = _first_fault(store, backups)
    except FactStoreError as error:
        fault = str(error)
    if fault and beside(store.path):  # if they are gone, another process has verified the store
        raise NotVerified(
            f"{store.path} does not verify after its migration. {fault} Its backup stays: "
            f"{', '.join(map(str, backups))}. Put that in the store's place, or move it to another folder "
            "to go on with the store as it is."
        )
    for backup in backups:
        backup.unlink(missing_ok=True)


def _first_fault(store: File, backups: list[Path]) -> str | None:
    from factstore.storage.database import Database
    from factstore.storage.maintenance import integrity

    with Database(store, "default", Redactor()).read() as tx:
        lost = [fault for backup in backups for fault in _lost_rows(tx.driver, backup, _ONLY_GROW)]
        store.check(tx.connection)
        return next(iter([*lost, *integrity.broken_references(tx), *integrity.stale_index(tx)]), None)


def _lost_rows(store: sqlite3.Connection, backup: Path, tables: Iterable[str]) -> Iterator[str]:
    with open_at_rest(backup) as old:
        old_tables = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
        for table in sorted(old_tables.intersection(tables)):
            before, after = (db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for db in (old, store))
            if after < before:
                yield f"It lacks {counted(before - after, 'row')} of {table}."
