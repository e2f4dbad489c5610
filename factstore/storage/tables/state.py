"""Small values that a scope keeps between runs."""

from typing import Any

from factstore.storage.database import Tx
from factstore.storage.schema import state


def get(tx: Tx, key: str) -> Any:
    row = tx.first(tx.select(state, state.c.value).where(state.c.key == key))
    return row.value if row else None


def put(tx: Tx, key: str, value: Any) -> None:
    if not tx.update(state, state.c.key == key, value=value):
        tx.insert(state, key=key, value=value)
