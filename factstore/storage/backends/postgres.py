"""A store in PostgreSQL: its connections, transactions and locks."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, create_engine
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from factstore.clock import Clock
from factstore.errors import BadInputError, FactStoreError, needs_extra
from factstore.project.locations import Server
from factstore.storage.backends import postgres_errors
from factstore.storage.backends.base import Backend, milliseconds
from factstore.storage.backends.postgres_text import GinIndex
from factstore.storage.schema import VERSION_TABLE, metadata

with needs_extra("postgres"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

# A connection whose other end has vanished fails within about a minute.
_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_CONNECTIONS = 20
_IDLE_CONNECTIONS = 5
_ABANDONED = "5min"  # of silence, after which the server takes a writer's lock away

_MAY_WRITE = "SELECT has_table_privilege('vectors', 'INSERT') AND NOT pg_is_in_recovery()"

_PGVECTOR_SCHEMA = """
SELECT typnamespace::regnamespace::text FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = 'vectors'::regclass AND attname = 'vector' AND typname = 'vector'
"""


class Postgres(Backend):
    """A store is one schema of a database."""

    index, driver_error = GinIndex, psycopg.Error
    after_forgetting = (
        "The text is in no row any more. The server's dead rows, WAL, replicas and backups keep it until they are "
        "recycled: see docs/postgresql.md.",
    )

    def __init__(self, server: Server, *, read_only: bool, wait: float) -> None:
        self._server = server
        if not re.fullmatch(r"(?!pg_)[a-z_][a-z0-9_]{0,62}", server.schema):
            raise BadInputError(
                f"The schema in {server} must be up to 63 small letters, digits and underscores, not pg_…."
            )
        self._search_path, self._key = f'"{server.schema}"', _lock_key(server.schema)
        self._was_reached = False
        self._waiting: set[Any] = set()  # the connections that are beginning a transaction
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            paramstyle="format",
            use_native_hstore=False,
            pool_size=_IDLE_CONNECTIONS,
            max_overflow=_CONNECTIONS - _IDLE_CONNECTIONS,
            pool_timeout=wait,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        super().__init__(server, engine, read_only=read_only, wait=wait)

    def _connect(self) -> psycopg.Connection:
        options: dict[str, Any] = {
            **_DEFAULTS,
            **conninfo_to_dict(self._server.address),
            **self._server.secrets,
        }
        options |= {"client_encoding": "utf8", "fallback_application_name": "factstore"}
        # Nothing is prepared or set for the session, so that a pooler can stand in between.
        connection = psycopg.connect(**options, autocommit=True, prepare_threshold=None)
        if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
            connection.close()
            raise BadInputError(
                f"The database of {self._server} holds {encoding}. Create one with ENCODING 'UTF8'."
            )
        return connection

    def bring_up_to_date(self) -> None:
        super().bring_up_to_date()
        with self.transaction(write=False) as connection:
            pgvector_schema = connection.exec_driver_sql(_PGVECTOR_SCHEMA).scalar()
            self.may_write &= connection.exec_driver_sql(_MAY_WRITE).scalar_one()
        if pgvector_schema:
            self._search_path += f", {pgvector_schema}"
        self.has_pgvector, self._was_reached = bool(pgvector_schema), True

    def _revision(self, connection: Connection) -> str | None:
        # Without this check, a schema that the role may not use would look like no store at all.
        hidden = f"SELECT current_schema() IS NULL AND to_regnamespace('{self._server.schema}') IS NOT NULL"
        if connection.exec_driver_sql(hidden).scalar():
            raise FactStoreError(f"The role may not read {self._server}. Grant it USAGE on the schema.")
        return super()._revision(connection)

    def _prepare(self, revision: str | None) -> None:
        if revision is None:
            with self.transaction(write=True) as connection:
                # Even CREATE SCHEMA IF NOT EXISTS needs a right that the role may lack.
                # Read the catalogue itself: current_schema() is cached from before the wait for the lock.
                exists = f"SELECT 1 FROM pg_namespace WHERE oid = to_regnamespace('{self._server.schema}')"
                if not connection.exec_driver_sql(exists).scalar():
                    connection.exec_driver_sql(f"CREATE SCHEMA {self._search_path}")

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        # Nothing has been done yet, so it is safe to wait for a server that is restarting.
        retrying = Retrying(
            retry=retry_if_exception(postgres_errors.is_outage),
            stop=stop_after_delay(self.wait if self._was_reached else 0),
            wait=wait_random_exponential(0.05, max=1),
            reraise=True,
        )
        with retrying(self._begin, write, scope) as connection:
            yield connection

    def _opening_sql(self, write: bool, scope: str | None, wait: float) -> str:
        """Return the SQL that begins a transaction. A scope's writers take turns, so its rows are numbered in order."""
        settings = f"SET LOCAL search_path = {self._search_path}; SET LOCAL jit = off; SET LOCAL lock_timeout = {milliseconds(wait)}"
        if not write:
            return f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}"
        locks = f"pg_advisory_xact_lock({self._key})"
        if scope is not None:
            locks = f"pg_advisory_xact_lock_shared({self._key}), pg_advisory_xact_lock({self._key}, {_lock_key(scope)})"
        settings += f"; SET LOCAL idle_in_transaction_session_timeout = '{_ABANDONED}'"
        return f"BEGIN ISOLATION LEVEL READ COMMITTED; {settings}; SELECT {locks}"

    def _begin(self, write: bool, scope: str | None) -> Connection:
        wait = self.wait
        deadline = time.monotonic() + wait  # one for the wait for a connection and that for the lock
        connection = self.engine.connect()
        self._waiting.add(driver := connection.connection.driver_connection)
        try:
            connection.exec_driver_sql(self._opening_sql(write, scope, deadline - time.monotonic()))
        except BaseException as error:
            connection.close()
            was_hurried = self.wait < wait
            if not (was_hurried and isinstance(getattr(error, "orig", None), psycopg.errors.QueryCanceled)):
                raise
        else:
            return connection
        finally:
            self._waiting.discard(driver)
        return self._begin(write, scope)

    def hurry(self) -> None:
        wait = self.wait
        super().hurry()
        for driver in list(self._waiting) if self.wait < wait else ():
            with suppress(psycopg.OperationalError):  # the connection is gone, and so is its wait
                driver.cancel()

    @contextmanager
    def transaction(self, *, write: bool, scope: str | None = None) -> Iterator[Connection]:
        with super().transaction(write=write, scope=scope) as connection:
            # The writer holds its lock, so no migration can come between this and its commit.
            if write and self._was_reached:
                self._refuse_newer(
                    connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar_one()
                )
            try:
                yield connection
            except psycopg.OperationalError:  # from a statement that ran on the driver, unseen by SQLAlchemy
                connection.invalidate()
                raise

    def _explain(self, error: BaseException) -> FactStoreError:
        return postgres_errors.explain(error, self._server, was_reached=self._was_reached)

    def now(self, connection: Connection, local: Clock) -> datetime:
        found: datetime = connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one()
        return found.astimezone(UTC)

    def inserted_number(self, cursor: Any) -> int:
        return int(cursor.fetchone()[0]) if cursor.description else 0

    def finish_copy(self, connection: Connection) -> None:
        for table in metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sequence = f"pg_get_serial_sequence('{table.name}', '{column.name}')"
                connection.exec_driver_sql(f"SELECT setval({sequence}, max({column.name})) FROM {table.name}")
        connection.exec_driver_sql(f"ANALYZE facts_terms, messages_terms, {', '.join(metadata.tables)}")

    def purge(self) -> list[str]:
        """Do nothing: rewriting the tables would stop every scope, so it is left to the server's operator."""
        return []

    def check(self, connection: Connection) -> None:
        """Do nothing: the server checks each page as it is read."""


def _lock_key(name: str) -> int:
    """Return the number of a name's advisory lock. If two names collide, their writers merely take turns."""
    return zlib.crc32(f"factstore {name}".encode()) >> 1
