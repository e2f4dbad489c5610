"""What frameworks store through their own interfaces. It comes back as it was given, so it is not redacted."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from factstore.errors import BadInputError
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import items
from factstore.storage.tables import vectors

_LONGEST_KEY = 1600  # bytes; with the scope, that fits an entry of a PostgreSQL index


class Version(NamedTuple):
    """An item's row, and what its vector is made from, both as JSON."""

    id: int
    value: str
    searched: str | None


class Item(NamedTuple):
    space: str
    key: str
    value: Any
    created_at: datetime
    updated_at: datetime
    version: Version

    @property
    def searched(self) -> list[str] | None:
        """The paths within its value that a query is compared with, or None for all of it."""
        return None if self.version.searched is None else list(json.loads(self.version.searched))


def of_session(session: str) -> str:
    """Return the namespace that holds a conversation's items."""
    return f"openai-agents {json.dumps(session)}"


def listed(
    tx: Tx, space: str, *, prefix: bool = False, key: str | None = None, last: int | None = None
) -> list[Item]:
    """Return the items of a namespace, oldest first. With `prefix`, of all namespaces that start so."""
    where = [items.c.space.between(space, space + "\U0010ffff") if prefix else items.c.space == space]
    if key is not None:
        where.append(items.c.key == json.dumps(key))
    rows = tx.all(tx.select(items).where(*where).order_by(items.c.id.desc()).limit(last))
    return [
        Item(
            r.space,
            json.loads(r.key),
            json.loads(r.value),
            r.created_at,
            r.updated_at,
            Version(r.id, r.value, r.searched),
        )
        for r in reversed(rows)
    ]


def unchanged(tx: Tx, versions: Sequence[Version]) -> list[int]:
    """Return the ids of those that are still current."""
    query = tx.select(items, *items.c[Version._fields]).where(items.c.id.in_([v.id for v in versions]))
    return [row.id for row in tx.all(query) if Version(*row) in versions]


def _drop_vectors(tx: Tx, *where: Condition) -> None:
    for row in tx.all(tx.select(items, items.c.id).where(*where, items.c.searched.is_distinct_from("[]"))):
        vectors.drop(tx, "items", [row.id])


def put(tx: Tx, space: str, key: str, value: Any, searched: Sequence[str] | None = ()) -> None:
    try:
        text, time = json.dumps(value), tx.clock()
    except (TypeError, ValueError) as error:
        raise BadInputError(
            f"The value for {key!r} cannot be stored ({error}). Use what JSON can hold."
        ) from error
    this = items.c.space == space, items.c.key == json.dumps(key)
    new = {"value": text, "searched": None if searched is None else json.dumps(searched), "updated_at": time}
    if tx.update(items, *this, **new):
        vectors.drop(tx, "items", [tx.first(tx.select(items, items.c.id).where(*this)).id])
    elif len((space + json.dumps(key)).encode()) > _LONGEST_KEY:
        raise BadInputError(
            f"A key and its namespace have at most {_LONGEST_KEY:,} bytes as JSON, where a letter beyond ASCII "
            f"takes up to 12. Shorten {max(key, space, key=len)[:40]!r}…."
        )
    else:
        tx.insert(items, space=space, key=json.dumps(key), created_at=time, **new)


def set_times(tx: Tx, space: str, key: str, created_at: datetime, updated_at: datetime) -> None:
    this = items.c.space == space, items.c.key == json.dumps(key)
    tx.update(items, *this, created_at=created_at, updated_at=updated_at)


def remove(tx: Tx, space: str, key: str | None = None) -> None:
    with_key = [] if key is None else [items.c.key == json.dumps(key)]
    _drop_vectors(tx, items.c.space == space, *with_key)
    tx.delete(items, items.c.space == space, *with_key)
