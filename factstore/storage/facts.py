from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row

from factstore.errors import Refusal
from factstore.records import LISTED, Fact, Results, Status
from factstore.storage import sqlite
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import facts
from factstore.text.normalise import storable

_LASTING = ("Constraints", "Specs")


def _confidence(row: Row[Any], is_global: bool) -> float:
    if row.section in _LASTING or row.pinned:
        return 1.0
    days = max(0.0, (datetime.now(UTC) - row.said_at).total_seconds() / 86400)
    first, growth = (30, 2.5) if is_global else (14, 1.8)
    half_life = (
        2 if row.section == "Recent Work" else min(first * growth ** min(row.reinforcements - 1, 9), 90)
    )
    return float(2 ** (-days / half_life))


def _fact(tx: Tx, row: Row[Any]) -> Fact:
    return Fact(
        row.id,
        row.content,
        row.section,
        row.status,
        row.reinforcements,
        row.said_at,
        row.created_at,
        row.superseded_by,
        row.pinned,
        tuple(row.conflicts.split()),
        _confidence(row, tx.is_global),
    )


def _where(tx: Tx, *conditions: Condition) -> Results[Fact]:
    rows = tx.all(tx.select(facts).where(*conditions))
    return Results(_fact(tx, row) for row in sorted(rows, key=lambda row: row.number))


def get(tx: Tx, id: str, *, hidden: bool = False) -> Fact:
    """With `hidden`, also one that was undone or forgotten."""
    for fact in _where(tx, facts.c.id == storable(str(id))):
        if hidden or fact.status in LISTED:
            return fact
        raise Refusal(f"The fact {id} was {fact.status}. `why {id}` says when.")
    raise Refusal(f"There is no fact with the id {id!r}. `facts` lists the ids.")


def with_key(tx: Tx, key: str) -> Fact | None:
    return next(iter(_where(tx, facts.c.key == key)), None)


def statuses(wanted: str) -> tuple[str, ...]:
    if wanted not in ("all", *LISTED):
        raise Refusal(f"There is no status {wanted!r}. Use active, superseded, archived or all.")
    return LISTED if wanted == "all" else (wanted,)


def listed(tx: Tx, statuses: Collection[str], section: str | None = None) -> Results[Fact]:
    in_section = [facts.c.section == section] if section else []
    return _where(tx, facts.c.status.in_(statuses), *in_section)


def count(tx: Tx, status: Status) -> int:
    return tx.count(facts, facts.c.status == status)


def newest(tx: Tx, limit: int) -> list[Fact]:
    query = tx.select(facts).where(facts.c.status == "active").order_by(facts.c.number.desc())
    return [_fact(tx, row) for row in tx.all(query.limit(limit))]


def matching(tx: Tx, terms: Sequence[str], limit: int) -> list[tuple[Fact, float]]:
    """The active facts that have any of the terms, with their scores, best first."""
    found = sqlite.matches(tx.scope, "facts", terms)
    query = (
        tx.select(facts, facts, found.c.score)
        .join(found, found.c.number == facts.c.number)
        .where(facts.c.status == "active")
        .order_by(found.c.score.desc(), facts.c.said_at.desc())
    )
    return [(_fact(tx, row), row.score) for row in tx.all(query.limit(limit))]


def _family_of(tx: Tx, id: str) -> Any:
    return tx.select(facts, facts.c.family).where(facts.c.id == id).correlate(None).scalar_subquery()


def family(tx: Tx, id: str) -> Results[Fact]:
    """Every version of a fact, itself included."""
    return _where(tx, facts.c.family == _family_of(tx, id))


def join_families(tx: Tx, newcomer: str, member: str) -> None:
    tx.update(facts, facts.c.family == _family_of(tx, newcomer), family=_family_of(tx, member))


def add(tx: Tx, fact: Fact, key: str) -> None:
    number = tx.insert(
        facts,
        id=fact.id,
        key=key,
        family=fact.id,
        content=fact.content,
        section=fact.section,
        created_at=fact.created_at,
        status=fact.status,
        reinforcements=fact.reinforcements,
        said_at=fact.said_at,
        pinned=False,
        conflicts="",
    )
    sqlite.index(tx.connection, tx.scope, "facts", [(number, fact.content)])


def change(tx: Tx, id: str, **values: Any) -> None:
    if "conflicts" in values:
        values["conflicts"] = " ".join(values["conflicts"])
    tx.update(facts, facts.c.id == id, **values)


def erase(tx: Tx, id: str) -> None:
    """Its key goes too, since a short text can be guessed from its digest."""
    row = tx.first(tx.select(facts).where(facts.c.id == id))
    sqlite.unindex(tx.connection, tx.scope, "facts", [(row.number, row.content)] if row.content else [])
    change(tx, id, content="", key=id)


def count_conflicts(tx: Tx) -> int:
    return sum(len(fact.conflicts) for fact in _where(tx, facts.c.conflicts != "")) // 2
