"""How far the runs of a scope have got."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from factstore.storage.database import Tx
from factstore.storage.tables import state


@dataclass(frozen=True, slots=True)
class Bookmarks:
    model: str | None = None  # the last that answered
    reported: int = 0  # the last message that a run's report has counted
    warned_at: datetime | None = None  # that work waits for a model
    pruned: list[Any] | None = None  # the last event and the ceilings, at the last pruning
    since: datetime | None = None  # sessions before it are not looked for
    hook_message: int = 0  # the last message when a hook last started an extraction
    hook_started_at: datetime | None = None
    store_id: str | None = None  # by which the global store knows this one


def get(tx: Tx) -> Bookmarks:
    stored = state.get(tx, "bookmarks") or {}
    times = {
        k: datetime.fromisoformat(v).astimezone(UTC)
        for k, v in stored.items()
        if k in ("warned_at", "since", "hook_started_at")
    }
    return Bookmarks(**stored | times)


def change(tx: Tx, **values: Any) -> None:
    plain = {k: v.isoformat() if isinstance(v, datetime) else v for k, v in values.items()}
    state.put(tx, "bookmarks", (state.get(tx, "bookmarks") or {}) | plain)


def promoted_until(tx: Tx, store_id: str) -> int:
    """In the global store: the last event that it has read of a project's store."""
    return int(state.get(tx, f"promoted {store_id}") or 0)


def set_promoted_until(tx: Tx, store_id: str, event: int) -> None:
    state.put(tx, f"promoted {store_id}", event)
