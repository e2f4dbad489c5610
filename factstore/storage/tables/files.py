"""The transcript files that have been looked at."""

from typing import NamedTuple

from factstore.storage.database import Tx
from factstore.storage.schema import files


class Seen(NamedTuple):
    stamp: str
    cwd: str | None
    read_from: str | None  # the day that it was read from: "" for all of it, None if it was not read
    bad_lines: int


def listed(tx: Tx) -> dict[str, Seen]:
    query = tx.select(files, files.c.key, files.c.stamp, files.c.cwd, files.c.read_from, files.c.bad_lines)
    return {key: Seen(*rest) for key, *rest in tx.all(query)}


def stamp_of(tx: Tx, key: str) -> str | None:
    stamp: str | None = tx.connection.scalar(tx.select(files, files.c.stamp).where(files.c.key == key))
    return stamp


def put(tx: Tx, key: str, seen: Seen) -> None:
    tx.upsert(files, {"key": key}, **seen._asdict())
