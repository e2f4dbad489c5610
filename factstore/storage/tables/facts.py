from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, bindparam, literal, select, type_coerce

from factstore.clock import EARLIEST
from factstore.errors import BadInputError, NotFoundError
from factstore.records import LISTED, Fact, Results, Status
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import facts
from factstore.storage.tables import fulltext, vectors
from factstore.text.normalise import storable
from factstore.text.sameness import sameness

_COLUMNS = facts.c[
    "number",
    "id",
    "content",
    "section",
    "status",
    "reinforcements",
    "said_at",
    "created_at",
    "superseded_by",
    "pinned",
    "conflicts",
    "imported",
]
_IN_SCOPE = select(*_COLUMNS).where(facts.c.scope == bindparam("scope"))
_BY_ID = _IN_SCOPE.where(facts.c.id == bindparam("id"))
_BY_KEY = _IN_SCOPE.where(facts.c.key == bindparam("key"))
_BY_NUMBER = _IN_SCOPE.where(facts.c.number.in_(bindparam("numbers", expanding=True)))
_WEEK = 7 * 86400 * 10**6
_LASTING = ("Constraints", "Specs")


def _confidence(section: str, reinforcements: int, age: timedelta, is_global: bool) -> float:
    if section in _LASTING:
        return 1.0
    first, growth = (30, 2.5) if is_global else (14, 1.8)
    half_life = 2 if section == "Recent Work" else min(first * growth ** min(reinforcements - 1, 9), 90)
    return float(2 ** (-max(0.0, age.total_seconds()) / 86400 / half_life))


def _fact(tx: Tx, row: Any, score: float | None = None) -> Fact:
    _, id, content, section, status, count, said_at, created_at, successor, pinned, conflicts, imported = row
    confidence = (
        1.0
        if pinned or not tx.decays
        else _confidence(section, count, datetime.now(UTC) - said_at, tx.backend.is_global)
    )
    conflicts = tuple(conflicts.split())
    return Fact(
        id,
        content,
        section,
        status,
        count,
        said_at,
        created_at,
        successor,
        pinned,
        conflicts,
        confidence,
        score,
        imported=imported,
    )


def _where(tx: Tx, *conditions: Condition) -> Results[Fact]:
    rows = tx.fetch(_IN_SCOPE.where(*conditions))
    return Results(_fact(tx, row) for row in sorted(rows, key=lambda row: row.number))


def get(tx: Tx, id: str, *, hidden: bool = False) -> Fact:
    """With `hidden`, also one that was undone or forgotten."""
    for row in tx.fetch(_BY_ID, id=storable(str(id))):
        fact = _fact(tx, row)
        if hidden or fact.status in LISTED:
            return fact
        raise NotFoundError(f"The fact {id} was {fact.status}. `why {id}` says when.")
    raise NotFoundError(f"There is no fact with the id {id!r}. `facts` lists the ids.")


def with_key(tx: Tx, key: str) -> Fact | None:
    """The fact whose text has this `sameness`. Of several spellings, the one that has not been superseded."""
    found = next((_fact(tx, row) for row in tx.fetch(_BY_KEY, key=key)), None)
    if found is None or found.status == "active":
        return found
    versions = family(tx, found.id)
    return next(
        (f for f in versions if f.status in ("active", "archived") and sameness(f.content) == key), found
    )


def statuses(wanted: str) -> tuple[str, ...]:
    if wanted not in ("all", *LISTED):
        raise BadInputError(f"There is no status {wanted!r}. Use active, superseded, archived or all.")
    return LISTED if wanted == "all" else (wanted,)


def listed(tx: Tx, statuses: Collection[str], section: str | None = None) -> Results[Fact]:
    in_section = [facts.c.section == section] if section else []
    return _where(tx, facts.c.status.in_(statuses), *in_section)


def current(tx: Tx, fact: Fact) -> Fact:
    """The version that has taken this fact's place, or the fact itself."""
    while fact.superseded_by:
        fact = get(tx, fact.superseded_by, hidden=True)
    return fact


def count(tx: Tx, status: Status, section: str | None = None) -> int:
    return tx.count(facts, facts.c.status == status, *[facts.c.section == section] if section else [])


def pinned(tx: Tx) -> list[Fact]:
    return _where(tx, facts.c.status == "active", facts.c.pinned)


def sections(tx: Tx) -> list[str]:
    return sorted(
        row.section
        for row in tx.all(tx.select(facts, facts.c.section).where(facts.c.status == "active").distinct())
    )


def strongest(tx: Tx, section: str, limit: int) -> list[Fact]:
    """By confidence as of the section's latest fact, and not as of now, so that the order does not drift."""
    vigour = type_coerce(facts.c.said_at, BigInteger) + facts.c.reinforcements * literal(_WEEK, BigInteger)
    query = _IN_SCOPE.where(facts.c.status == "active", facts.c.section == section)
    found = [_fact(tx, row) for row in tx.fetch(query.order_by(vigour.desc(), facts.c.number).limit(limit))]
    latest = max((fact.said_at for fact in found), default=EARLIEST)
    return sorted(
        found, key=lambda f: -_confidence(section, f.reinforcements, latest - f.said_at, tx.backend.is_global)
    )


def newest(tx: Tx, limit: int) -> list[Fact]:
    """`+ ""` keeps SQLite off the index of statuses, after which it would sort them all."""
    query = tx.select(facts, *_COLUMNS).where(facts.c.status + "" == "active").order_by(facts.c.number.desc())
    return [_fact(tx, row) for row in tx.all(query.limit(limit))]


def scored(tx: Tx, scores: dict[int, float]) -> list[Fact]:
    """The facts with these numbers, in the order given."""
    rows = {row[0]: row for row in tx.fetch(_BY_NUMBER, numbers=list(scores))}
    return [_fact(tx, rows[number], score) for number, score in scores.items() if number in rows]


def _family_of(tx: Tx, id: str) -> Any:
    return tx.select(facts, facts.c.family).where(facts.c.id == id).correlate(None).scalar_subquery()


def family(tx: Tx, id: str) -> Results[Fact]:
    """Every version of a fact, itself included."""
    return _where(tx, facts.c.family == _family_of(tx, id))


def families(tx: Tx) -> list[list[Fact]]:
    found = defaultdict(list)
    for *row, name in tx.fetch(_IN_SCOPE.add_columns(facts.c.family)):
        found[name].append(_fact(tx, row))
    return list(found.values())


def join_families(tx: Tx, newcomer: str, member: str) -> None:
    tx.update(facts, facts.c.family == _family_of(tx, newcomer), family=_family_of(tx, member))


def add(tx: Tx, fact: Fact, key: str) -> int:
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
        imported=fact.imported,
        pinned=False,
        conflicts="",
    )
    if fact.content:
        fulltext.add(tx, "facts", [(number, fulltext.prepare(tx.scope, fact.content))])
    return number


def indexed(rows: Iterable[Any]) -> list[tuple[int, str]]:
    return [(row.number, fulltext.prepare(row.scope, row.content)) for row in rows if row.content]


def change(tx: Tx, id: str, **values: Any) -> None:
    if "conflicts" in values:
        values["conflicts"] = " ".join(values["conflicts"])
    tx.update(facts, facts.c.id == id, **values)


def erase(tx: Tx, id: str) -> None:
    """Its key goes too, since a short text can be guessed from its digest."""
    row = tx.first(tx.select(facts).where(facts.c.id == id))
    fulltext.remove(tx, "facts", indexed([row]))
    vectors.drop(tx, "facts", [row.number])
    change(tx, id, content="", key=id, shared=row.shared and row.shared | {"content": None})


def reword(tx: Tx, id: str, content: str) -> None:
    """Only to take a secret out. Its key is made anew, since a short secret can be guessed from its digest."""
    row = tx.first(tx.select(facts).where(facts.c.id == id))
    erase(tx, id)
    key = id if with_key(tx, sameness(content)) else sameness(content)
    change(tx, id, content=content, key=key, shared=row.shared and row.shared | {"content": content})
    fulltext.add(tx, "facts", [(row.number, fulltext.prepare(tx.scope, content))])


def with_text(tx: Tx) -> Results[Fact]:
    """Every fact that has not been forgotten, undone ones included."""
    return _where(tx, facts.c.content != "")


def count_conflicts(tx: Tx) -> int:
    return sum(len(fact.conflicts) for fact in _where(tx, facts.c.conflicts != "")) // 2


def as_shared(tx: Tx) -> dict[str, dict[str, Any]]:
    """Every fact as an export names it, by its id here."""
    found = {}
    for row in tx.all(tx.select(facts)):
        found[row.id] = {
            "id": row.id,
            "section": row.section,
            "content": row.content or None,
            "created_at": row.created_at,
        }
        if row.shared:
            found[row.id] = row.shared | {"created_at": datetime.fromisoformat(row.shared["created_at"])}
    return found


def share_as(tx: Tx, id: str, line: dict[str, Any]) -> None:
    change(tx, id, shared=line | {"created_at": line["created_at"].isoformat()})
