"""Whether a store is about people. That holds for all of its scopes, so it is kept outside them."""

from dataclasses import replace

from factstore.storage.database import Tx
from factstore.storage.schema import profile, sessions


def is_personal(tx: Tx) -> bool:
    return bool(replace(tx, scope="").count(profile, profile.c.name == "person"))


def make_personal(tx: Tx) -> None:
    # Writers of two scopes may get here together, so the insert must bear a conflict.
    tx.connection.exec_driver_sql("INSERT INTO profile VALUES ('', 'person') ON CONFLICT DO NOTHING")


def has_coding_sessions(tx: Tx) -> bool:
    return bool(replace(tx, scope="default").count(sessions, sessions.c.cwd.is_not(None)))
