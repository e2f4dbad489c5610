"""Whether a store is about people. That holds for all of its scopes, so it is kept outside them."""

from dataclasses import replace

from factstore.storage.database import Tx
from factstore.storage.schema import sessions
from factstore.storage.tables import state


def is_personal(tx: Tx) -> bool:
    return bool(state.get(replace(tx, scope=""), "profile") == "person")


def make_personal(tx: Tx) -> None:
    state.put(replace(tx, scope=""), "profile", "person")


def has_coding_sessions(tx: Tx) -> bool:
    return bool(replace(tx, scope="default").count(sessions, sessions.c.cwd.is_not(None)))
