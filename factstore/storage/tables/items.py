"""What frameworks store through their own interfaces. It comes back as it was given, so it is not redacted."""

import json
from datetime import datetime
from typing import Any, NamedTuple

from factstore.errors import BadInputError
from factstore.storage.database import Tx
from factstore.storage.schema import items

_LONGEST_KEY = 1600  # characters; with the scope, that fits an entry of a PostgreSQL index


class Item(NamedTuple):
    space: str
    key: str
    value: Any
    created_at: datetime
    updated_at: datetime


def listed(
    tx: Tx, space: str, *, prefix: bool = False, key: str | None = None, last: int | None = None
) -> list[Item]:
    """Return the items of a namespace, oldest first. With `prefix`, of all namespaces that start so."""
    where = [items.c.space.between(space, space + "\U0010ffff") if prefix else items.c.space == space]
    if key is not None:
        where.append(items.c.key == json.dumps(key))
    rows = tx.all(tx.select(items).where(*where).order_by(items.c.id.desc()).limit(last))
    return [
        Item(r.space, json.loads(r.key), json.loads(r.value), r.created_at, r.updated_at)
        for r in reversed(rows)
    ]


def put(tx: Tx, space: str, key: str, value: Any) -> None:
    if len(space) + len(json.dumps(key)) > _LONGEST_KEY:
        raise BadInputError(
            f"A key and its namespace have at most {_LONGEST_KEY:,} characters as JSON. Shorten {key[:40]!r}…."
        )
    try:
        text, time = json.dumps(value), tx.clock()
    except (TypeError, ValueError) as error:
        raise BadInputError(
            f"The value for {key!r} cannot be stored ({error}). Use what JSON can hold."
        ) from error
    if not tx.update(
        items, items.c.space == space, items.c.key == json.dumps(key), value=text, updated_at=time
    ):
        tx.insert(items, space=space, key=json.dumps(key), value=text, created_at=time, updated_at=time)


def remove(tx: Tx, space: str, key: str | None = None) -> None:
    with_key = [] if key is None else [items.c.key == json.dumps(key)]
    tx.delete(items, items.c.space == space, *with_key)
