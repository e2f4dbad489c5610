"""What is particular to PostgreSQL: its connections, locks and errors, and ranking by words and by vectors."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from sqlalchemy import Connection, create_engine, exc
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from factstore.errors import FactStoreError, Interrupted, needs_extra
from factstore.project.locations import Server
from factstore.storage.backends import stems
from factstore.storage.backends.base import LONGEST_PHRASE, Backend, Indexed, TextIndex
from factstore.storage.schema import VERSION_TABLE, metadata
from factstore.text.normalise import shorten

with needs_extra("postgres"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

# A connection whose other end has vanished fails within about a minute.
_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_CONNECTIONS = 20
_ABANDONED = "5min"  # of silence, after which the server takes a writer's lock away

# A tsvector keeps 255 places of a term, and none past 16,383. So a long text is several rows, which overlap
# by the longest phrase that is looked for.
_PART = 2000  # terms

# BM25 as FTS5 has it, since ts_rank knows nothing of how rare a term is.
_BEST = """
WITH scope AS (SELECT count(*) AS texts, avg(length)::float8 AS usual FROM {table} WHERE scope = %(scope)s AND part = 0),
found AS (
    SELECT number, length, lexeme, sum(cardinality(positions))::float8 AS times,
        count(*) OVER (PARTITION BY lexeme)::float8 AS spread
    FROM {table}, unnest(ts_filter(setweight(terms, 'A', %(stems)s::text[]), '{{a}}'))
    WHERE scope = %(scope)s AND terms @@ %(query)s::tsquery
    GROUP BY number, length, lexeme
)
SELECT number, sum(
    greatest(ln((texts - spread + 0.5) / (spread + 0.5)), 1e-6)
    * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * length / usual))
    * cardinality(array_positions(%(stems)s::text[], lexeme))
    ORDER BY lexeme
) AS score
FROM found, scope GROUP BY number ORDER BY score DESC, number DESC LIMIT %(limit)s
"""

# The same ranking as in recall/matrix.py. It is exact: an approximate index over all scopes would miss a small one's rows.
_NEAREST = """
WITH own AS NOT MATERIALIZED (
    SELECT number, vector FROM vectors WHERE scope = %(scope)s AND corpus = %(corpus)s AND model = %(model)s
),
centre AS MATERIALIZED (
    SELECT sum(vector) * array_fill(1.0 / (count(*) + %(shrink)s), ARRAY[%(width)s::int])::vector AS mean FROM own
),
asked AS MATERIALIZED (
    SELECT query, mean, query - mean AS centred FROM unnest(%(queries)s::text[]::vector[]) AS query, centre
)
SELECT number, max(greatest(1 - ((vector - mean) <=> centred), 1e-3)) AS score
FROM own, asked WHERE -(vector <#> query) >= %(least)s GROUP BY number ORDER BY score DESC, number DESC LIMIT %(count)s
"""

_MAY_WRITE = "SELECT has_table_privilege('vectors', 'INSERT') AND NOT pg_is_in_recovery()"

_PGVECTOR = """
SELECT typnamespace::regnamespace::text FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = 'vectors'::regclass AND attname = 'vector' AND typname = 'vector'
"""


def _any_of(phrases: Iterable[Iterable[str]]) -> str:
    return " | ".join(" <-> ".join(f"'{stem}'" for stem in phrase) for phrase in phrases)


def _parts(rows: Indexed) -> Iterator[list[tuple[int, int, int, str]]]:
    """In batches. A part has its row's number, its own, the whole text's length, and a tsvector."""
    parts = (
        (number, part, len(terms), " ".join(terms[start : start + _PART + LONGEST_PHRASE]))
        for number, terms in ((number, joined.split()) for number, joined in rows)
        for part, start in enumerate(range(0, len(terms) or 1, _PART))
    )
    while batch := list(islice(parts, 500)):
        yield [
            (number, part, length, " ".join(f"'{stem}':{places}" for stem, places in found.items()))
            for (number, part, length, _), found in zip(
                batch, stems.stems([part[3] for part in batch]), strict=True
            )
        ]


class _Gin(TextIndex):
    def add(self, rows: Indexed) -> None:
        statement = f"INSERT INTO {self.table} (scope, number, part, length, terms) VALUES (%s, %s, %s, %s, %s::tsvector)"
        for batch in _parts(rows):
            self.driver.cursor().executemany(statement, [(self.scope, *part) for part in batch])

    def remove(self, rows: Indexed) -> None:
        statement = f"DELETE FROM {self.table} WHERE number = ANY(%s::bigint[])"
        self.driver.execute(statement, [[number for number, _ in rows]])

    def best(self, words: Sequence[str], limit: int) -> dict[int, float]:
        (wanted,) = stems.in_order([" ".join(words)])
        asked = {"stems": wanted, "query": _any_of([stem] for stem in wanted)}
        found = self.driver.execute(
            _BEST.format(table=self.table), {"scope": self.scope, "limit": limit, **asked}
        )
        return dict(found.fetchall())

    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        # `+ 0`, or the planner would walk all scopes' rows in order of number.
        statement = f"""SELECT DISTINCT number + 0 FROM {self.table}
            WHERE scope = %s AND terms @@ %s::tsquery ORDER BY 1 DESC LIMIT %s"""
        query = _any_of(stems.in_order([" ".join(phrase) for phrase in phrases]))
        return [row[0] for row in self.driver.execute(statement, [self.scope, query, limit])]

    def differences(self, rows: Indexed) -> int:
        statement = f"""SELECT wanted.number, held.number IS NOT NULL, held.terms IS DISTINCT FROM wanted.terms
            FROM unnest(%s::bigint[], %s::int[], %s::text[]::tsvector[]) AS wanted (number, part, terms)
            LEFT JOIN {self.table} AS held USING (number, part)"""
        wrong: set[int] = set()
        (surplus,) = self.driver.execute(f"SELECT count(*) FROM {self.table}").fetchone()
        for batch in _parts(rows):
            numbers, ordinals, _, terms = map(list, zip(*batch, strict=True))
            for number, is_held, differs in self.driver.execute(statement, [numbers, ordinals, terms]):
                surplus -= is_held
                wrong |= {number} if differs else set()
        return len(wrong) + int(surplus)


def _is_outage(error: BaseException) -> bool:
    """The connection broke, or the server is going down or coming up."""
    error = getattr(error, "orig", None) or error
    state = getattr(error, "sqlstate", None)
    if state:
        return bool(state.startswith(("08", "57P", "25P03")))
    return isinstance(error, psycopg.OperationalError) and not re.search(
        "authentic|password|not exist", str(error)
    )


class Postgres(Backend):
    """A store is one schema of a database."""

    index, driver_error = _Gin, psycopg.Error
    after_forgetting = (
        "The text is in no row any more. The server's dead rows, WAL, replicas and backups keep it until they are "
        "recycled: see docs/postgresql.md.",
    )

    def __init__(self, server: Server, *, read_only: bool, wait: float) -> None:
        self._server = server
        if not re.fullmatch(r"(?!pg_)[a-z_][a-z0-9_]{0,62}", server.schema):
            raise FactStoreError(
                f"The schema in {server} must be up to 63 small letters, digits and underscores, not pg_…."
            )
        self._path, self._key = f'"{server.schema}"', _lock_key(server.schema)
        self._was_reached = False
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            paramstyle="format",
            use_native_hstore=False,
            pool_size=5,
            max_overflow=_CONNECTIONS - 5,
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
            raise FactStoreError(
                f"The database of {self._server} holds {encoding}. Create one with ENCODING 'UTF8'."
            )
        return connection

    def bring_up_to_date(self) -> None:
        super().bring_up_to_date()
        with self.transaction(write=False) as connection:
            home = connection.exec_driver_sql(_PGVECTOR).scalar()
            self.may_write &= connection.exec_driver_sql(_MAY_WRITE).scalar_one()
        self._path += f", {home}" if home else ""
        self.ranks_vectors, self._was_reached = bool(home), True

    def _revision(self, connection: Connection) -> str | None:
        """A schema that the role may not use looks like none."""
        hidden = f"SELECT current_schema() IS NULL AND to_regnamespace('{self._server.schema}') IS NOT NULL"
        if connection.exec_driver_sql(hidden).scalar():
            raise FactStoreError(f"The role may not read {self._server}. Grant it USAGE on the schema.")
        return super()._revision(connection)

    def _prepare(self, revision: str | None) -> None:
        if revision is None:
            with self.transaction(write=True) as connection:
                # Even CREATE SCHEMA IF NOT EXISTS needs a right that the role may lack.
                if not connection.exec_driver_sql("SELECT current_schema()").scalar():
                    connection.exec_driver_sql(f"CREATE SCHEMA {self._path}")

    @contextmanager
    def _begun(self, write: bool, scope: str | None) -> Iterator[Connection]:
        """Nothing has been done yet, so a server that is restarting can be waited for."""
        patiently = Retrying(
            retry=retry_if_exception(_is_outage),
            stop=stop_after_delay(self.wait if self._was_reached else 0),
            wait=wait_random_exponential(0.05, max=1),
            reraise=True,
        )
        with patiently(self._begin, self._opening(write, scope)) as connection:
            yield connection

    def _opening(self, write: bool, scope: str | None) -> str:
        """The writers of a scope take turns, as those of a file do. So its numbers are in order of commit."""
        settings = f"SET LOCAL search_path = {self._path}; SET LOCAL jit = off; SET LOCAL lock_timeout = {min(int(self.wait * 1000) + 1, 2**31 - 1)}"
        if not write:
            return f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}"
        locks = f"pg_advisory_xact_lock({self._key})"
        if scope is not None:
            locks = f"pg_advisory_xact_lock_shared({self._key}), pg_advisory_xact_lock({self._key}, {_lock_key(scope)})"
        settings += f"; SET LOCAL idle_in_transaction_session_timeout = '{_ABANDONED}'"
        return f"BEGIN ISOLATION LEVEL READ COMMITTED; {settings}; SELECT {locks}"

    def _begin(self, opening: str) -> Connection:
        connection = self.engine.connect()
        try:
            connection.exec_driver_sql(opening)
        except BaseException:
            connection.close()
            raise
        return connection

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
            except psycopg.OperationalError:  # from a statement that went past SQLAlchemy
                connection.invalidate()
                raise

    def _explain(self, error: BaseException) -> FactStoreError:
        server, state = self._server, getattr(error, "sqlstate", None) or ""
        cause = shorten(str(error).partition("\n")[0], 300).rstrip(".")
        if isinstance(error, exc.TimeoutError):
            return FactStoreError(
                f"All {_CONNECTIONS} connections to {server} stayed in use. Use fewer threads."
            )
        if state.startswith("40"):
            return Interrupted(
                f"The server gave up a transaction on {server} ({cause}). Nothing of it was written. Try again."
            )
        if _is_outage(error) and self._was_reached:
            return Interrupted(
                f"Lost the connection to {server} ({cause}). A write is there whole or not at all. Try again."
            )
        if not state and not self._was_reached:
            return FactStoreError(
                f"Cannot connect to {server}: {cause}. Check the URL, the password and that the server runs."
            )
        return FactStoreError(
            {
                "55P03": f"Another process keeps {server} locked. Try again when it is done.",
                "42501": f"The role may not do that in {server} ({cause}). Make it the owner of the schema.",
                "25006": f"{server} is read-only ({cause}). Connect to the primary.",
                "53100": f"The disk that holds {server} is full. Free some space and try again.",
            }.get(state, f"The store {server} failed: {cause}.")
        )

    def now(self, connection: Connection) -> datetime:
        time: datetime = connection.exec_driver_sql("SELECT clock_timestamp()").scalar_one()
        return time.astimezone(UTC)

    def inserted(self, cursor: Any) -> int:
        return int(cursor.fetchone()[0]) if cursor.description else 0

    def filled(self, connection: Connection) -> None:
        for table in metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sequence = f"pg_get_serial_sequence('{table.name}', '{column.name}')"
                connection.exec_driver_sql(f"SELECT setval({sequence}, max({column.name})) FROM {table.name}")
        connection.exec_driver_sql(f"ANALYZE facts_text, messages_text, {', '.join(metadata.tables)}")

    def purge(self) -> list[str]:
        """Rewriting the tables would stop every scope, so that is left to whoever runs the server."""
        return []

    def check(self, connection: Connection) -> None:
        """The server checks each page as it is read."""

    def nearest(
        self, connection: Connection, among: dict[str, str], queries: list[list[float]], **ranking: float
    ) -> dict[int, float]:
        driver: Any = connection.connection.driver_connection
        asked = {"queries": list(map(str, queries)), "width": len(queries[0])}
        return dict(driver.execute(_NEAREST, among | asked | ranking).fetchall())


def _lock_key(name: str) -> int:
    """Two names with one key only wait for each other."""
    return zlib.crc32(f"factstore {name}".encode()) >> 1
