"""Opening a store, and the one way to begin a transaction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Dialect, Select, Table, func, insert, select

from factstore.clock import Clock, now
from factstore.errors import BadInputError
from factstore.project.locations import Location, Server
from factstore.storage.backends.base import Backend
from factstore.storage.backends.sqlite import require_recent_sqlite
from factstore.storage.backends.sqlite_file import File, file_status
from factstore.storage.backends.sqlite_memory import Memory
from factstore.storage.backends.sqlite_reader import Reader
from factstore.storage.maintenance import backups
from factstore.text.normalise import LONGEST_NAME
from factstore.text.redaction import Redactor

_PAGE = 500  # rows
_LOCK_TIMEOUT = 60  # seconds, for callers that have no settings
Condition = ColumnElement[bool]


@lru_cache(maxsize=256)
def _prepared_insert(
    dialect: Dialect, table: Table, columns: tuple[str, ...]
) -> tuple[str, Callable[[dict[str, Any]], list[Any]]]:
    """Return an INSERT for the driver, and a function that turns a row into its parameters.

    It is compiled once, since SQLAlchemy's work on each insert would take most of a write's time.
    """
    compiled = insert(table).compile(dialect=dialect, column_keys=columns)
    steps = [
        (name, table.c[name].type.dialect_impl(dialect).bind_processor(dialect))
        for name in compiled.positiontup or ()
    ]
    return compiled.string, lambda values: [
        step(values[name]) if step else values[name] for name, step in steps
    ]


@lru_cache(maxsize=256)
def _prepared_select(
    dialect: Dialect, query: Select[Any]
) -> tuple[str, Sequence[str], list[tuple[int, Any]]]:
    """Return a SELECT for the driver, its parameters' names, and the conversion of each column that needs one."""
    compiled = query.compile(dialect=dialect)
    steps = [
        (n, step)
        for n, column in enumerate(query.selected_columns)
        if (step := column.type.dialect_impl(dialect).result_processor(dialect, None))
    ]
    return compiled.string, compiled.positiontup or (), steps


@dataclass(frozen=True, slots=True)
class Tx:
    """A transaction whose statements cannot leave its scope."""

    connection: Connection
    backend: Backend
    scope: str
    redact: Redactor
    decays: bool
    clock: Clock = now
    branch: str | None = None  # the id of the git branch whose facts it reads; None for the default branch

    def on(self, branch: str | None) -> "Tx":
        return self if branch == self.branch else replace(self, branch=branch)

    def now(self) -> datetime:
        """Return the time by the database's clock. Use it for times that other machines compare with theirs."""
        return self.backend.now(self.connection, self.clock)

    def select(self, table: Table, *columns: Any) -> Select[Any]:
        return select(*columns or [table]).select_from(table).where(table.c.scope == self.scope)

    def fetch(self, query: Select[Any], **parameters: Any) -> list[Any]:
        """Run a query that was built in advance, which is quicker. Its `scope` and `view` are filled in here."""
        return list(
            self.connection.execute(query, {"scope": self.scope, "view": self.branch, **parameters}).all()
        )

    def fetch_plain(self, query: Select[Any], **parameters: str | int) -> list[list[Any]]:
        """Like `fetch`, but without SQLAlchemy's work, for what every search runs.

        Each value in the query must be a named parameter, and a row's columns have no names.
        """
        statement, names, steps = _prepared_select(self.connection.dialect, query)
        parameters |= {"scope": self.scope, "view": self.branch or ""}
        rows = list(map(list, self.driver.execute(statement, [parameters[name] for name in names])))
        for n, step in steps:
            for row in rows:
                row[n] = step(row[n])
        return rows

    @property
    def driver(self) -> Any:
        return self.connection.connection.driver_connection

    def all(self, query: Select[Any]) -> list[Any]:
        return list(self.connection.execute(query))

    def pages(self, table: Table) -> Iterator[list[Any]]:
        """Yield all of the scope's rows, a page at a time."""
        key = list(table.primary_key)[-1]
        query = self.select(table).order_by(key).limit(_PAGE)
        page = self.all(query)
        while page:
            yield page
            page = self.all(query.where(key > page[-1]._mapping[key]))

    def first(self, query: Select[Any]) -> Any:
        return self.connection.execute(query).first()

    def count(self, table: Table, *where: Condition) -> int:
        return int(self.connection.execute(self.select(table, func.count()).where(*where)).scalar_one())

    def insert(self, table: Table, /, **values: Any) -> int:
        """Insert a row and return its number."""
        statement, row = _prepared_insert(self.connection.dialect, table, ("scope", *values))
        return self.backend.inserted_number(
            self.driver.execute(statement, row({"scope": self.scope, **values}))
        )

    def insert_all(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Insert rows that all have the same keys, `scope` among them. Keys that are no column are ignored."""
        statement, row = _prepared_insert(
            self.connection.dialect, table, tuple(key for key in rows[0] if key in table.c)
        )
        self.driver.cursor().executemany(statement, map(row, rows))

    def update(self, table: Table, /, *where: Condition, **values: Any) -> int:
        statement = table.update().where(table.c.scope == self.scope, *where).values(values)
        return self.connection.execute(statement).rowcount

    def upsert(self, table: Table, key: dict[str, Any], /, **values: Any) -> None:
        """Update the row that has the values of `key`, or insert it. A scope has one writer at a time."""
        if not self.update(table, *(table.c[name] == value for name, value in key.items()), **values):
            self.insert(table, **key, **values)

    def delete(self, table: Table, *where: Condition) -> int:
        return self.connection.execute(table.delete().where(table.c.scope == self.scope, *where)).rowcount


def _backend(location: Location | None, read_only: bool, wait: float) -> Backend:
    require_recent_sqlite()
    if isinstance(location, Server):
        from factstore.storage.backends.postgres import Postgres

        return Postgres(location, read_only=read_only, wait=wait)
    if location is None:
        return Memory(read_only=read_only, wait=wait)
    return Reader(location, wait=wait) if read_only else File(location, read_only=False, wait=wait)


def open_backend(
    location: Location | None, *, read_only: bool = False, wait: float = _LOCK_TIMEOUT
) -> Backend:
    """Open a store, creating or migrating it if need be. With `None` it is in memory."""
    backend = _backend(location, read_only, wait)
    try:
        backend.bring_up_to_date()
        if isinstance(backend, File) and not read_only:
            backups.remove_if_there_is_time(backend)
    except BaseException:
        backend.close()
        raise
    return backend


def exists(location: Location | None) -> bool:
    """Tell whether there is a store. Raise if that cannot be told, as in a folder that may not be read."""
    if isinstance(location, Server):
        with closing(_backend(location, read_only=True, wait=_LOCK_TIMEOUT)) as backend:
            return backend.revision() is not None
    found = file_status(location) if location else None
    return found is not None and found.st_size > 0


@dataclass(frozen=True, slots=True)
class Database:
    """One scope of an open store."""

    backend: Backend
    scope: str
    redact: Redactor  # all text goes through it on its way in
    decays: bool = True
    clock: Clock = now
    within: Tx | None = None  # if set, every read and write joins this transaction
    branch: str | None = None  # the id of the branch that a read sees. A write starts on the default branch

    def __post_init__(self) -> None:
        scope = self.scope
        if not (
            isinstance(scope, str) and len(scope) <= LONGEST_NAME and scope.strip() and scope.isprintable()
        ):
            raise BadInputError(
                f"{scope!r:.80} cannot be a scope. Use a line of up to {LONGEST_NAME} characters, such as 'user-42'."
            )

    def read(self) -> AbstractContextManager[Tx]:
        return nullcontext(self.within) if self.within else self._transaction(write=False)

    def write(self) -> AbstractContextManager[Tx]:
        return nullcontext(self.within) if self.within else self._transaction(write=True)

    def write_all_scopes(self) -> AbstractContextManager[Tx]:
        """Lock the whole store, so that `replace(tx, scope=…)` may write too."""
        return self._transaction(write=True, all_scopes=True)

    @contextmanager
    def _transaction(self, *, write: bool, all_scopes: bool = False) -> Iterator[Tx]:
        with self.backend.transaction(write=write, scope=None if all_scopes else self.scope) as connection:
            branch = None if write else self.branch
            yield Tx(connection, self.backend, self.scope, self.redact, self.decays, self.clock, branch)
