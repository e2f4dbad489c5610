"""What a hook asks a store. It is plain SQL, so that the first look can run it on sqlite3 without SQLAlchemy."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from factstore.text.terms import scope_prefix

MOST_ROWS = 1000  # for one phrase; one that more facts have tells nothing

_GIVEN = """SELECT given.fact FROM given_facts given
    WHERE given.scope = :scope AND given.session = :session AND given.reader = :reader AND given.in_context"""
# In the global store, this stands in for its table of that name: the project's store records what was given.
_GIVEN_ELSEWHERE = """WITH given_facts AS (
    SELECT scope, :session AS session, :reader AS reader, TRUE AS in_context,
        given.id, facts.id AS fact, given.value AS in_briefing
    FROM json_each(:given) given CROSS JOIN facts ON facts.scope = :scope AND facts.id = given.key)"""
_IN_TIME = "coalesce(expires_at, :now) >= :now"
# The facts as they stand on a branch, with the columns that the questions need.
_CHANGED = "branch_facts.scope = :scope AND branch_id = :view"
_COLUMNS = "{0}.status, {0}.pinned, {0}.path, {0}.path_inferred, {0}.expires_at, facts.scope, facts.number, id, section"
_ON_BRANCH = f"""(
    SELECT {_COLUMNS.format("facts")} FROM facts WHERE number NOT IN (SELECT number FROM branch_facts WHERE {_CHANGED})
    UNION ALL SELECT {_COLUMNS.format("branch_facts")} FROM branch_facts CROSS JOIN facts
    WHERE {_CHANGED} AND facts.number = branch_facts.number) facts"""


class Audience(NamedTuple):
    """The context window into which a hook speaks."""

    session: str
    reader: str = ""  # names a subagent, or a chat since it was compressed; "" for the session's own agent

    @property
    def of_global_facts(self) -> "Audience":
        """The name under which the project's store records the global facts that it was given."""
        return self._replace(reader=f"{self.reader} (global)")


class HookQueries(NamedTuple):
    """The questions, for one scope and one audience. Facts are named by their row numbers."""

    run: Callable[[str, dict[str, Any]], Iterable[Any]]  # a statement with :named parameters
    having: Callable[[Sequence[str]], list[int]]  # the facts that have these terms in a row
    scope: str
    audience: Audience
    branch: str | None = None  # the id of the git branch whose facts it asks about

    @property
    def _table(self) -> str:
        return _ON_BRANCH if self.branch else "facts"

    def _column(self, statement: str, **parameters: Any) -> list[Any]:
        given = {"scope": self.scope, "view": self.branch, **self.audience._asdict(), **parameters}
        return [row[0] for row in self.run(statement, given | {"now": time.time_ns() // 1000})]

    def _facts(self, column: str, condition: str, **parameters: Any) -> list[Any]:
        return self._column(
            f"SELECT {column} FROM {self._table} WHERE scope = :scope AND {condition}", **parameters
        )

    def refs_seen(self, clone: str) -> str | None:
        return next(
            iter(self._column("SELECT refs FROM clones WHERE scope = :scope AND id = :id", id=clone)), None
        )

    def on(self, clone: str, name: str | None) -> "HookQueries":
        """Return the questions for a clone's open branch of that name, or else for the default branch."""
        query = "SELECT id FROM branches WHERE scope = :scope AND clone = :clone AND name = :name AND gone_at IS NULL"
        return self._replace(branch=next(iter(self._column(query, clone=clone, name=name)), None))

    def in_context(self) -> dict[str, bool]:
        """Return the ids of the facts that the audience has, and whether each came only in a briefing."""
        statement = _GIVEN.replace("given.fact", "given.fact, given.in_briefing") + " ORDER BY given.id"
        rows = self.run(statement, {"scope": self.scope, **self.audience._asdict()})
        return {id: bool(in_briefing) for id, in_briefing in rows}

    def global_facts_in_context(self) -> dict[str, bool]:
        return self._replace(audience=self.audience.of_global_facts).in_context()

    def knowing(self, given: dict[str, bool]) -> "HookQueries":
        """Return the global store's questions, for an audience that has the facts in `given`."""
        more = {"given": json.dumps(given)}
        return self._replace(run=lambda query, values: self.run(f"{_GIVEN_ELSEWHERE} {query}", values | more))

    def has_rules(self) -> bool:
        return bool(
            self._facts(
                "1", f"status = 'active' AND {_IN_TIME} AND (pinned OR section = 'Constraints') LIMIT 1"
            )
        )

    def count_facts(self) -> int:
        return int(self._column("SELECT count(*) FROM facts WHERE scope = :scope")[0])

    def has_vectors(self) -> bool:
        return bool(self._column("SELECT 1 FROM vectors WHERE scope = :scope AND corpus = 'facts' LIMIT 1"))

    def was_given_anything(self) -> bool:
        return bool(self._column(f"{_GIVEN} LIMIT 1"))

    def has_more_to_give(self) -> bool:
        return bool(self._facts("1", f"status = 'active' AND {_IN_TIME} AND id NOT IN ({_GIVEN}) LIMIT 1"))

    def retired(self) -> list[str]:
        """Return the ids of the facts that the audience was given, and that no longer hold."""
        usual = f"status = 'active' AND {_IN_TIME}"
        changed = f"SELECT {usual} FROM branch_facts WHERE {_CHANGED} AND branch_facts.number = facts.number"
        holds = f"coalesce(({changed}), {usual})" if self.branch else usual
        is_active = f"SELECT 1 FROM facts WHERE scope = :scope AND id = given.fact AND {holds}"
        return self._column(f"{_GIVEN} AND NOT EXISTS ({is_active}) ORDER BY given.id")

    def not_given(self, numbers: Iterable[int]) -> list[int]:
        """Return those of the facts that the audience lacks, and that hold or have a later version."""
        is_wanted = f"status IN ('active', 'superseded') AND id NOT IN ({_GIVEN})"
        return self._facts("number", f"{_among(numbers)} AND {is_wanted}")

    def paths(self) -> list[str]:
        return self._facts("DISTINCT path", "path IS NOT NULL")

    def at(self, path: str) -> list[int]:
        return self._facts("number", "path = :path", path=path)

    def for_everywhere(self, numbers: Iterable[int]) -> list[int]:
        """Return those of the facts that nobody has limited to a path."""
        return self._facts("number", f"{_among(numbers)} AND (path IS NULL OR path_inferred)")

    def not_pointed_out(self, numbers: Iterable[int]) -> list[int]:
        """Return those of the facts that hold, and that the audience has had in a briefing at most."""
        is_wanted = (
            f"status || '' = 'active' AND {_IN_TIME} AND id NOT IN ({_GIVEN} AND NOT given.in_briefing)"
        )
        return self._facts("number", f"{_among(numbers)} AND {is_wanted}")


def _among(numbers: Iterable[int]) -> str:
    return f"number IN ({','.join(f'{number:d}' for number in numbers) or 'NULL'})"


@contextmanager
def of_file(path: Path, scope: str, audience: Audience) -> Iterator[HookQueries]:
    """Read an SQLite store as it is. Raises sqlite3.Error if it is locked, damaged or of another format."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0)) as db:

        def having(terms: Sequence[str]) -> list[int]:
            phrase = " ".join(scope_prefix(scope) + term for term in terms)
            statement = "SELECT rowid FROM facts_terms WHERE facts_terms MATCH ? ORDER BY rowid DESC LIMIT ?"
            return [row[0] for row in db.execute(statement, [f'"{phrase}"', MOST_ROWS])]

        db.execute("BEGIN")
        yield HookQueries(db.execute, having, scope, audience)
