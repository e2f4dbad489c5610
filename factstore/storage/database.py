"""Opening a store, and the one way to begin a transaction."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Dialect, Select, Table, func, insert, inspect, select, text
from sqlalchemy.exc import DBAPIError

from factstore.errors import FactStoreError
from factstore.places import global_store
from factstore.storage import sqlite
from factstore.storage.schema import REVISION, VERSION_TABLE
from factstore.text.redaction import Redactor

Condition = ColumnElement[bool]


@lru_cache(maxsize=256)
def _prepared_insert(
    dialect: Dialect, table: Table, columns: tuple[str, ...]
) -> tuple[str, Callable[[dict[str, Any]], list[Any]]]:
    """Compiled once and run on the driver: SQLAlchemy's work on each insert would be most of a write's."""
    compiled = insert(table).compile(dialect=dialect, column_keys=columns)
    steps = [
        (name, table.c[name].type.dialect_impl(dialect).bind_processor(dialect))
        for name in compiled.positiontup or ()
    ]
    return compiled.string, lambda values: [
        step(values[name]) if step else values[name] for name, step in steps
    ]


@dataclass(frozen=True, slots=True)
class Tx:
    """A transaction whose statements cannot leave its scope."""

    connection: Connection
    scope: str
    redact: Redactor
    is_global: bool
    decays: bool

    def select(self, table: Table, *columns: Any) -> Select[Any]:
        return select(*columns or [table]).select_from(table).where(table.c.scope == self.scope)

    def run(self, query: Select[Any], **parameters: Any) -> list[Any]:
        """A statement that was built once, since building one costs more than running it. It binds `scope`."""
        return list(self.connection.execute(query, {"scope": self.scope, **parameters}).all())

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    def all(self, query: Select[Any]) -> list[Any]:
        return list(self.connection.execute(query))

    def first(self, query: Select[Any]) -> Any:
        return self.connection.execute(query).first()

    def count(self, table: Table, *where: Condition) -> int:
        return int(self.connection.execute(self.select(table, func.count()).where(*where)).scalar_one())

    def insert(self, table: Table, /, **values: Any) -> int:
        """Returns the row's number."""
        statement, row = _prepared_insert(self.connection.dialect, table, ("scope", *values))
        return int(self.driver.execute(statement, row({"scope": self.scope, **values})).lastrowid)

    def insert_all(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Rows have their scope, and the same columns. Other keys are ignored."""
        statement, row = _prepared_insert(
            self.connection.dialect, table, tuple(key for key in rows[0] if key in table.c)
        )
        self.driver.executemany(statement, map(row, rows))

    def update(self, table: Table, /, *where: Condition, **values: Any) -> int:
        statement = table.update().where(table.c.scope == self.scope, *where).values(values)
        return self.connection.execute(statement).rowcount

    def delete(self, table: Table, *where: Condition) -> int:
        return self.connection.execute(table.delete().where(table.c.scope == self.scope, *where)).rowcount


class StoreFile:
    """The connections to one store, shared by its scopes. `None` is a store that lasts until closed."""

    def __init__(self, path: Path | None, *, read_only: bool = False, wait: float = 60) -> None:
        self._folder = None
        if path is None:
            self._folder = tempfile.TemporaryDirectory(prefix="factstore-")
            path = Path(self._folder.name, "memory.db")
        self.path = path
        self.is_global = path == global_store()
        self.read_only, self.wait = read_only, wait
        self._closed = False
        self._process = os.getpid()
        self._writer = threading.Lock()  # threads queue here, where SQLite would have them poll
        if os.path.isdir(path):
            raise FactStoreError(f"{path} is a folder. Name the store's file, such as {path / 'memory.db'}.")
        if not read_only:
            sqlite.create_file(path)
        self.engine = sqlite.open_engine(path, read_only=read_only, wait=wait)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def _bring_up_to_date(self) -> None:
        with self.transaction(write=False) as connection:
            revision = self._revision(connection)
        if self.read_only:
            if revision != REVISION:
                raise FactStoreError(f"{self.path} is empty or out of date. Open it for writing once.")
            return
        with self._explained():
            sqlite.use_wal(self.engine, self.wait)
        if revision != REVISION:
            from factstore.storage.migrate import upgrade

            with self.transaction(write=True) as connection:
                upgrade(connection)

    def _revision(self, connection: Connection) -> str | None:
        """Looks before anything is written, so that a file which is not ours stays untouched."""
        tables = inspect(connection).get_table_names()
        if not tables:
            return None
        if VERSION_TABLE not in tables:
            raise FactStoreError(f"{self.path} is another program's database. Choose another path.")
        revision = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if not (revision.isdigit() and int(revision) <= int(REVISION)):
            raise FactStoreError(
                f"{self.path} was written by a newer factstore (format {revision}). Upgrade factstore."
            )
        return revision

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            raise sqlite.explain(getattr(error, "orig", error), self.path) from error

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        if self._closed:
            raise FactStoreError(f"The store {self.path} is closed. Open it again.")
        if write and self.read_only:
            raise FactStoreError(f"The store {self.path} is open for reading only. Leave out read_only.")
        if self._process != os.getpid():  # a forked child must not use its parent's connections
            self._process, self._writer = os.getpid(), threading.Lock()
            self.engine.dispose(close=False)
        with self._explained(), self._writer if write else nullcontext(), self.engine.connect() as connection:
            sqlite.begin(connection, write=write)
            yield connection
            connection.commit()

    def copy_to(self, target: Path) -> Path:
        """Under another name until it is whole. Linking it then fails if the target has come to exist."""
        try:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                self._explained(),
                tempfile.TemporaryDirectory(dir=target.parent, prefix=".factstore-") as folder,
            ):
                sqlite.copy(self.engine, Path(folder, "copy.db"))
                target.hardlink_to(Path(folder, "copy.db"))
        except OSError as error:
            raise FactStoreError(
                f"Cannot copy the store to {target}: {error.strerror}. Name a new file."
            ) from error
        return target

    def purge(self) -> bool:
        with self._explained(), self._writer:
            return sqlite.purge(self.engine)

    def close(self) -> None:
        self._closed = True
        self.engine.dispose()
        if self._folder:
            self._folder.cleanup()


@dataclass(frozen=True, slots=True)
class Database:
    """One scope of a store: the handle that features are given."""

    file: StoreFile
    scope: str
    redact: Redactor  # all text goes through it on its way in
    decays: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.scope, str) or not self.scope.strip() or not self.scope.isprintable():
            raise FactStoreError(f"{self.scope!r} cannot be a scope. Use a line of text, such as 'user-42'.")

    @contextmanager
    def copied(self) -> Iterator["Database"]:
        """A copy that lasts as long as the block."""
        with tempfile.TemporaryDirectory(prefix="factstore-") as folder:
            sqlite.copy(self.file.engine, Path(folder, "copy.db"))
            with closing(StoreFile(Path(folder, "copy.db"))) as file:
                yield replace(self, file=file)

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self.file.transaction(write=False) as connection:
            yield Tx(connection, self.scope, self.redact, self.file.is_global, self.decays)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with self.file.transaction(write=True) as connection:
            yield Tx(connection, self.scope, self.redact, self.file.is_global, self.decays)
