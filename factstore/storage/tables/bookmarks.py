"""How far the runs of a scope have got."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from factstore.storage import schema as s
from factstore.storage.database import Tx


@dataclass(frozen=True, slots=True)
class Bookmarks:
    model: str | None = None  # the last model that answered
    reported: int = 0  # the last message that a run's report has counted
    warned_at: datetime | None = None  # when the user was last told that work waits for a model
    pruned: list[Any] | None = None  # the last event and the ceilings, at the last pruning
    since: datetime | None = None  # earlier sessions are not looked for
    hook_message: int = 0  # the last message when a hook last started an extraction
    hook_started_at: datetime | None = None
    store_id: str | None = None  # the id under which the global store knows this store
    paid_tokens: int = 0  # what paid models have used since `paid_since`
    paid_since: datetime | None = None
    paces: dict[str, float] | None = None  # by model: seconds for a character of conversation


def get(tx: Tx) -> Bookmarks:
    row = tx.first(tx.select(s.bookmarks, *(s.bookmarks.c[field.name] for field in fields(Bookmarks))))
    return Bookmarks(*row or ())


def change(tx: Tx, **values: Any) -> None:
    tx.upsert(s.bookmarks, {}, **values)


def promoted_until(tx: Tx, store_id: str) -> int:
    """Return the last event that the global store, which `tx` is on, has read from a project's store."""
    row = tx.first(tx.select(s.promoted_until).where(s.promoted_until.c.store_id == store_id))
    return row.event if row else 0


def set_promoted_until(tx: Tx, store_id: str, event: int) -> None:
    tx.upsert(s.promoted_until, {"store_id": store_id}, event=event)
