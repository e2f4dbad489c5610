"""The git branches that factstore has seen, and how facts stand on them."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Column, Select, bindparam, select, union_all
from sqlalchemy.sql import visitors
from sqlalchemy.sql.util import ClauseAdapter

from factstore.storage.database import Tx
from factstore.storage.schema import branch_facts, branches, clones, facts, runs


@dataclass(frozen=True, slots=True)
class Branch:
    """One branch, from its making to its deletion. If its name is used again, that is another."""

    id: str
    name: str
    since: datetime  # what was said under its name before then is of an earlier branch
    clone: str | None = None  # the repository that has it; None if it came with an import
    gone_at: datetime | None = None  # when it was found deleted
    dropped: bool = False  # its remote has deleted it, as after a pull request
    former_names: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()  # the branches that it was made from, or that were merged into it
    tip: str | None = None  # the commit that it pointed at
    last_move: str | None = None  # the last entry of its reflog, by which it is known again
    commit: str | None = None  # its last known commit, if it has one of its own
    checked: str | None = None  # at the last search for its merge: a digest of it, then the default tips
    merged_commit: str | None = None  # `commit` at its last merge, even if that was undone
    merged_by: str | None = None  # the run of its last merge
    merged_at: datetime | None = None  # None if that was undone

    @property
    def view(self) -> set[str]:
        """The ids of the branches whose events count on it."""
        return {self.id, *self.includes}

    def is_called(self, name: str | None) -> bool:
        return name == self.name or name in self.former_names


_ALL = (
    select(*(branches.c[field.name] for field in fields(Branch)), runs.c.undone_by)
    .outerjoin_from(branches, runs, (runs.c.scope == branches.c.scope) & (runs.c.id == branches.c.merged_by))
    .where(branches.c.scope == bindparam("scope"))
    .order_by(branches.c.since, branches.c.id)
)
_BY_ID = _ALL.where(branches.c.id == bindparam("id"))
_OPEN = _ALL.where(
    branches.c.clone == bindparam("clone"), branches.c.name == bindparam("name"), branches.c.gone_at.is_(None)
)


def _branch(row: Any) -> Branch:
    values = row._asdict()
    if values.pop("undone_by"):
        values["merged_at"] = None
    return Branch(**values | {name: tuple(values[name]) for name in ("former_names", "includes")})


def listed(tx: Tx) -> dict[str, Branch]:
    """Return all branches by their ids, oldest first."""
    return {row.id: _branch(row) for row in tx.fetch(_ALL)}


def get(tx: Tx, id: str | None) -> Branch | None:
    return next(map(_branch, tx.fetch(_BY_ID, id=id)), None) if id else None


def open_in(tx: Tx, clone: str, name: str) -> Branch | None:
    return next(map(_branch, tx.fetch(_OPEN, clone=clone, name=name)), None)


def put(tx: Tx, branch: Branch) -> None:
    values = asdict(branch)
    tx.upsert(branches, {"id": values.pop("id")}, **values)


def at(known: Mapping[str, Branch], name: str | None, time: datetime) -> Branch | None:
    """Return the branch that had this name at that time, if factstore saw it open."""
    then = (b for b in known.values() if b.clone and b.since <= time <= (b.gone_at or time))
    return max((b for b in then if b.is_called(name)), key=lambda b: (b.since, b.name == name), default=None)


def with_changes(tx: Tx) -> set[str]:
    """Return the ids of the branches on which some fact stands otherwise than on the default branch."""
    return {row.branch_id for row in tx.all(tx.select(branch_facts, branch_facts.c.branch_id).distinct())}


def set_standings(
    tx: Tx, family: Collection[str], by_branch: Mapping[str, Mapping[str, dict[str, Any]]]
) -> None:
    """Replace what is cached of a family on all branches. `by_branch` has the facts that stand otherwise there."""
    query = tx.select(facts, facts.c.id, facts.c.number).where(facts.c.id.in_(family))
    numbers = dict(tx.all(query))
    tx.delete(branch_facts, branch_facts.c.number.in_(numbers.values()))
    for branch, standings in by_branch.items():
        for id, standing in standings.items():
            values = standing | {"conflicts": " ".join(standing["conflicts"])}
            tx.insert(branch_facts, branch_id=branch, number=numbers[id], **values)


def refs_seen(tx: Tx, clone: str) -> str | None:
    """Return the stamp that a repository's refs had when its branches were last brought up to date."""
    row = tx.first(tx.select(clones).where(clones.c.id == clone))
    return row.refs if row else None


def set_refs_seen(tx: Tx, clone: str, stamp: str) -> None:
    tx.upsert(clones, {"id": clone}, refs=stamp)


def in_view(tx: Tx, query: Select[Any]) -> Select[Any]:
    """Make a query read the facts as they stand on the transaction's branch. Run it with `tx.fetch`."""
    return _on_branch(query) if tx.branch else query


@lru_cache(maxsize=64)
def _on_branch(query: Select[Any]) -> Select[Any]:
    used = (each.name for each in visitors.iterate(query) if isinstance(each, Column) and each.table is facts)
    adapted: Select[Any] = _view(frozenset(used)).traverse(query)
    return adapted


@cache
def _view(names: frozenset[str]) -> ClauseAdapter:
    """It has only the columns that are used, so that an index alone may answer."""
    columns = [column for column in facts.c if column.name in names]
    own = branch_facts.c.scope == bindparam("scope"), branch_facts.c.branch_id == bindparam("view")
    unchanged = select(*columns).where(facts.c.number.not_in(select(branch_facts.c.number).where(*own)))
    changed = select(*(branch_facts.c.get(column.name, column) for column in columns))
    view = union_all(unchanged, changed.where(*own, branch_facts.c.number == facts.c.number))
    return ClauseAdapter(view.subquery("facts"))
