"""Facts, each with the state that the ledger has worked out for it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import cycle
from sys import intern
from typing import Any

from sqlalchemy import BigInteger, BindParameter, Select, bindparam, func, literal, or_, select, type_coerce

from factstore.clock import EARLIEST, TICK
from factstore.errors import BadInputError, NotFoundError
from factstore.records import LISTED, Event, Fact, Results, Status
from factstore.records.confidence import REINFORCEMENT_WORTH, confidence
from factstore.records.facts import status_at
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import facts
from factstore.storage.tables import fulltext, metadata_index, vectors
from factstore.storage.tables.branches import in_view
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
    "path",
    "path_inferred",
    "by_agent",
    "disputed",
    "branch",
    "expires_at",
    "metadata",
]
_FIELDS = [intern(str(column.name)) for column in _COLUMNS][1:]  # of a Fact; interned keywords are quicker
_IN_SCOPE = select(*_COLUMNS).where(facts.c.scope == bindparam("scope"))
_MEMBER = facts.alias("member")
_BY_ID = _IN_SCOPE.where(facts.c.id == bindparam("id"))
_BY_KEY = _IN_SCOPE.where(facts.c.key == bindparam("key"))
_VERSIONS = _IN_SCOPE.with_only_columns(facts.c.id).where(
    facts.c.family
    == select(_MEMBER.c.family)
    .where(_MEMBER.c.scope == bindparam("scope"), _MEMBER.c.id == bindparam("id"))
    .scalar_subquery()
)
_SUPERSEDED_BY = _VERSIONS.where(facts.c.superseded_by == bindparam("id"))
_RIVAL = _VERSIONS.where(
    facts.c.id.not_in([bindparam("id"), bindparam("but")]),
    facts.c.status != "undone",
    facts.c.superseded_by.is_(None) | (facts.c.said_at >= bindparam("said_at")),
).limit(1)
_PATHS = _IN_SCOPE.with_only_columns(facts.c.path).where(facts.c.path.is_not(None)).distinct()
_COUNT_UP_TO = select(
    *(
        select(func.count())
        .select_from(
            _IN_SCOPE.with_only_columns(facts.c.scope).where(which).limit(bindparam("most")).subquery()
        )
        .scalar_subquery()
        for which in (facts.c.status != "forgotten", facts.c.status == "active")
    )
)


def _fact(tx: Tx, row: Any, score: float | None = None) -> Fact:
    values = dict(zip(_FIELDS, row[1:], strict=False))
    values["conflicts"] = tuple(values["conflicts"].split())
    if values["expires_at"]:
        values["status"] = status_at(tx.clock(), values["status"], values["expires_at"])
    if values["status"] == "expired":
        values |= {"conflicts": (), "disputed": False}
    elif rivals := values["conflicts"]:
        query = tx.select(facts, facts.c.id).where(facts.c.id.in_(rivals), has_status(tx, "expired"))
        over = {row.id for row in _fetch(tx, query)}
        values["conflicts"] = tuple(id for id in rivals if id not in over)
    if tx.decays and not values["pinned"]:
        values["confidence"] = confidence(
            values["section"],
            values["reinforcements"],
            tx.clock() - values["said_at"],
            is_global=tx.backend.is_global,
        )
    return Fact(**values, score=score)


def has_status(tx: Tx, *statuses: str) -> Condition:
    """The fact shows one of these statuses now."""
    return _has_status_at(tx.clock(), *statuses)


def _has_status_at(time: datetime | BindParameter[datetime], *statuses: str) -> Condition:
    is_over = facts.c.expires_at.is_not(None) & (facts.c.expires_at < time)
    can_expire = ("active", "unmerged")
    found: list[Condition] = [facts.c.status.in_(can_expire) & is_over] if "expired" in statuses else []
    for status in (status for status in statuses if status != "expired"):
        found.append(
            (facts.c.status == status) & ~is_over if status in can_expire else facts.c.status == status
        )
    return or_(*found)


@cache
def _having(status: Status, *, in_section: bool) -> Select[Any]:
    """What every briefing asks is built once, since adapting a query to a branch takes as long as running it."""
    query = _IN_SCOPE.where(_has_status_at(bindparam("now"), status))
    return query.where(facts.c.section == bindparam("section")) if in_section else query


@cache
def _counting(status: Status, *, in_section: bool) -> Select[Any]:
    return _having(status, in_section=in_section).with_only_columns(func.count()).select_from(facts)


@cache
def _pinned() -> Select[Any]:
    return _having("active", in_section=False).where(facts.c.pinned)


@cache
def _strongest(*, for_paths: bool) -> Select[Any]:
    bonus = facts.c.reinforcements * literal(REINFORCEMENT_WORTH // TICK, BigInteger)
    rough_order = type_coerce(facts.c.said_at, BigInteger) + bonus
    query = _having("active", in_section=True).order_by(rough_order.desc(), facts.c.number)
    if for_paths:
        query = query.where(func.coalesce(facts.c.path, "").in_(bindparam("paths", expanding=True)))
    return query.limit(bindparam("most"))


def _fetch_now(tx: Tx, query: Select[Any], only: Sequence[Condition], **parameters: Any) -> list[Any]:
    return _fetch(tx, query.where(*only) if only else query, now=tx.clock(), **parameters)


def _fetch(tx: Tx, query: Select[Any], **parameters: Any) -> list[Any]:
    """Run a query on the facts as they stand on the transaction's branch."""
    return tx.fetch(in_view(tx, query), **parameters)


def _where(tx: Tx, *conditions: Condition) -> Results[Fact]:
    rows = _fetch(tx, _IN_SCOPE.where(*conditions))
    return Results(_fact(tx, row) for row in sorted(rows, key=lambda row: row.number))


def get(tx: Tx, id: str, *, hidden: bool = False) -> Fact:
    """Return a fact, or raise NotFoundError. One that was undone or forgotten is found only with `hidden`."""
    for row in _fetch(tx, _BY_ID, id=storable(str(id))):
        fact = _fact(tx, row)
        if hidden or fact.status in LISTED:
            return fact
        raise NotFoundError(f"The fact {id} was {fact.status}. `why {id}` says when.")
    raise NotFoundError(f"There is no fact with the id {id!r}. `facts` lists the ids.")


def with_key(tx: Tx, key: str) -> Fact | None:
    """Return the fact whose text has this `sameness` key. Of several spellings, prefer one not superseded."""
    found = next((_fact(tx, row) for row in _fetch(tx, _BY_KEY, key=key)), None)
    if found is None or found.status == "active":
        return found
    versions = family(tx, found.id)
    return next(
        (
            f
            for f in versions
            if f.status in ("active", "archived", "expired") and sameness(f.content, f.given_path) == key
        ),
        found,
    )


def statuses(wanted: str) -> tuple[str, ...]:
    if wanted not in ("all", *LISTED):
        raise BadInputError(
            f"There is no status {wanted!r}. Use active, superseded, archived, unmerged, expired or all."
        )
    return LISTED if wanted == "all" else (wanted,)


def listed(
    tx: Tx, statuses: Collection[str], section: str | None = None, only: Sequence[Condition] = ()
) -> Results[Fact]:
    in_section = [facts.c.section == section] if section else []
    return _where(tx, has_status(tx, *statuses), *in_section, *only)


def numbers(tx: Tx, statuses: Collection[str], section: str | None, only: Sequence[Condition]) -> list[int]:
    """Return the numbers of the facts that `listed` gives, in its order."""
    in_section = [facts.c.section == section] if section else []
    query = tx.select(facts, facts.c.number).where(has_status(tx, *statuses), *in_section, *only)
    return sorted(number for (number,) in _fetch(tx, query))


def numbered(first: int, last: int) -> Condition:
    return facts.c.number.between(first, last)


def current(tx: Tx, fact: Fact) -> Fact:
    """Return the version that has taken this fact's place, or the fact itself."""
    return Current(tx)(fact)


class Current:
    """`current`, for many facts in one transaction. It reads and walks a chain of versions only once."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._read: dict[str, Fact] = {}  # by id: the fact, or once its chain was walked, the end of that

    def __call__(self, fact: Fact) -> Fact:
        passed = []
        while later := fact.superseded_by:
            if later not in self._read:
                self._read |= {version.id: version for version in family(self._tx, later)}
            passed.append(later)
            fact = self._read[later]
        self._read |= dict.fromkeys(passed, fact)
        return fact


def count(tx: Tx, status: Status, section: str | None = None, only: Sequence[Condition] = ()) -> int:
    return int(_fetch_now(tx, _counting(status, in_section=bool(section)), only, section=section)[0][0])


def _count(tx: Tx, *conditions: Condition) -> int:
    return int(_fetch(tx, tx.select(facts, func.count()).where(*conditions))[0][0])


def count_up_to(tx: Tx, most: int) -> tuple[int, int]:
    """Return how many facts have text, and how many are active. Counting stops at `most`."""
    ((stored, active),) = tx.fetch(_COUNT_UP_TO, most=most)
    return stored, active


def pinned(tx: Tx, only: Sequence[Condition] = ()) -> list[Fact]:
    return [_fact(tx, row) for row in sorted(_fetch_now(tx, _pinned(), only), key=lambda row: row.number)]


def sections(tx: Tx) -> list[str]:
    return sorted(
        row.section
        for row in _fetch(tx, tx.select(facts, facts.c.section).where(facts.c.status == "active").distinct())
    )


def paths(tx: Tx) -> list[str]:
    """Return every path that some fact has."""
    return [row.path for row in _fetch(tx, _PATHS)]


def numbers_for(tx: Tx, paths: Collection[str]) -> list[int]:
    query = tx.select(facts, facts.c.number).where(facts.c.path.in_(paths))
    return [row.number for row in _fetch(tx, query)] if paths else []


def strongest(
    tx: Tx,
    section: str,
    limit: int,
    paths: Collection[str | None] | None = None,
    only: Sequence[Condition] = (),
) -> list[Fact]:
    """Return the section's most trusted facts. Ages count from its latest fact, so the order never drifts.

    With `paths`, only the facts that have one of them count. None among them stands for having no path.
    """
    if paths is not None and not paths:
        return []
    query, places = _strongest(for_paths=bool(paths)), [path or "" for path in paths or ()]
    found = [_fact(tx, row) for row in _fetch_now(tx, query, only, section=section, paths=places, most=limit)]
    latest = max((fact.said_at for fact in found), default=EARLIEST)
    return sorted(
        found,
        key=lambda f: (
            f.by_agent and bool(f.conflicts),  # so that no budget shows it and drops what it disputes
            -confidence(section, f.reinforcements, latest - f.said_at, is_global=tx.backend.is_global),
        ),
    )


def oldest(tx: Tx, section: str, limit: int, only: Sequence[Condition] = ()) -> list[Fact]:
    query = _IN_SCOPE.where(has_status(tx, "active"), facts.c.section == section, *only)
    return [_fact(tx, row) for row in _fetch(tx, query.order_by(facts.c.number).limit(limit))]


def newest(tx: Tx, limit: int) -> list[Fact]:
    # `+ ""` keeps SQLite from using the index of statuses, after which it would have to sort all rows.
    query = tx.select(facts, *_COLUMNS).where(facts.c.status + "" == "active").order_by(facts.c.number.desc())
    found = (_fact(tx, row) for row in _fetch(tx, query.limit(limit)))
    return [fact for fact in found if fact.status == "active"]


@cache
def _by_numbers(count: int) -> tuple[Select[Any], list[str]]:
    names = [f"number{n}" for n in range(count)]
    return _IN_SCOPE.where(facts.c.number.in_([bindparam(name) for name in names])), names


def scored(tx: Tx, scores: dict[int, float]) -> list[Fact]:
    """Return the facts with these numbers, in the order given."""
    if not scores:
        return []
    query, names = _by_numbers(
        1 << (len(scores) - 1).bit_length()
    )  # a power of two, so that few are compiled
    rows = {row[0]: row for row in tx.fetch_plain(in_view(tx, query), **dict(zip(names, cycle(scores))))}
    return [_fact(tx, rows[number], score) for number, score in scores.items() if number in rows]


def _family_of(tx: Tx, id: str) -> Any:
    return select(_MEMBER.c.family).where(_MEMBER.c.scope == tx.scope, _MEMBER.c.id == id).scalar_subquery()


def family(tx: Tx, id: str) -> Results[Fact]:
    """Return every version of a fact, itself included."""
    return _where(tx, facts.c.family == _family_of(tx, id))


def superseded_by(tx: Tx, id: str) -> list[str]:
    """Return the ids of the facts that name this one as their successor, on the default branch."""
    return [row.id for row in tx.fetch(_SUPERSEDED_BY, id=id)]


def has_rival(tx: Tx, fact: Fact, but: Fact) -> bool:
    """Whether another of its family, apart from `but`, is not superseded or was said no earlier."""
    return bool(tx.fetch(_RIVAL, id=fact.id, but=but.id, said_at=fact.said_at))


def families(tx: Tx) -> list[list[Fact]]:
    found = defaultdict(list)
    for *row, name in _fetch(tx, _IN_SCOPE.add_columns(facts.c.family)):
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
        by_agent=fact.by_agent,
        path=fact.path,
        path_inferred=fact.path_inferred,
        metadata=fact.metadata,
    )
    metadata_index.add(tx, "facts", {number: [fact.metadata]})
    if fact.content:
        fulltext.add(tx, "facts", [(number, fulltext.prepare(tx.scope, fact.content))])
    return number


def indexed(rows: Iterable[Any]) -> list[tuple[int, str]]:
    return [(row.number, fulltext.prepare(row.scope, row.content)) for row in rows if row.content]


def change(tx: Tx, id: str, **values: Any) -> None:
    if "conflicts" in values:
        values["conflicts"] = " ".join(values["conflicts"])
    tx.update(facts, facts.c.id == id, **values)


def index_metadata(tx: Tx, ids: Collection[str], history: Iterable[Event]) -> None:
    """Make `where` find these facts by the metadata of those of these events that count, and by no other."""
    numbers = dict(tx.all(tx.select(facts, facts.c.id, facts.c.number).where(facts.c.id.in_(ids))))
    variants: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for event in (event for event in history if event.metadata and not event.undone_by):
        variants[numbers[event.subject]][repr(event.metadata)] = event.metadata
    metadata_index.drop(tx, "facts", list(numbers.values()))
    metadata_index.add(tx, "facts", {number: list(own.values()) for number, own in variants.items()})


def move_to_section(tx: Tx, id: str, section: str | None) -> None:
    """Put a fact in a section, or with None back in the one that it was stated for."""
    first = func.coalesce(facts.c.first_section, facts.c.section)
    change(tx, id, section=section or first, first_section=first if section else None)


def take_key(tx: Tx, id: str, key: str) -> None:
    """Give a fact a sameness key. A retired fact gives it up, and any other keeps it."""
    holder = tx.first(tx.select(facts).where(facts.c.key == key, facts.c.id != id))
    if holder and holder.status in ("active", "unmerged"):
        key = id
    elif holder:
        change(tx, holder.id, key=holder.id)
    change(tx, id, key=key)


def erase(tx: Tx, id: str) -> None:
    """Blank a fact's text. Its key goes too, since a short text can be guessed from its digest."""
    row = tx.first(tx.select(facts).where(facts.c.id == id))
    fulltext.remove(tx, "facts", indexed([row]))
    vectors.drop(tx, "facts", [row.number])
    change(tx, id, content="", key=id, shared=row.shared and row.shared | {"content": None})


def reword(tx: Tx, id: str, content: str) -> None:
    """Replace a fact's text, to take a secret out. The key changes too, or the secret could be guessed from it."""
    row = tx.first(tx.select(facts).where(facts.c.id == id))
    erase(tx, id)
    key = sameness(content, None if row.path_inferred else row.path)
    key = id if with_key(tx, key) else key
    change(tx, id, content=content, key=key, shared=row.shared and row.shared | {"content": content})
    fulltext.add(tx, "facts", [(row.number, fulltext.prepare(tx.scope, content))])


def with_text(tx: Tx) -> Results[Fact]:
    """Return every fact that has not been forgotten, undone ones included."""
    return _where(tx, facts.c.content != "")


def count_conflicts(tx: Tx) -> int:
    pairs = sum(len(fact.conflicts) for fact in _where(tx, facts.c.conflicts != "")) // 2
    return pairs + _count(tx, facts.c.disputed, has_status(tx, "active"))


def as_shared(tx: Tx) -> dict[str, dict[str, Any]]:
    """Return every fact's id, text and date as exports give them, by its id in this store."""
    found = {}
    for row in tx.all(tx.select(facts)):
        found[row.id] = {
            "id": row.id,
            "section": row.first_section or row.section,
            "content": row.content or None,
            "created_at": row.created_at,
        }
        if row.shared:
            found[row.id] = row.shared | {"created_at": datetime.fromisoformat(row.shared["created_at"])}
    return found


def share_as(tx: Tx, id: str, line: dict[str, Any]) -> None:
    change(tx, id, shared=line | {"created_at": line["created_at"].isoformat()})
