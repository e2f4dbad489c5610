"""The transcript files that have been looked at."""

from collections import Counter
from typing import NamedTuple

from factstore.storage.database import Tx
from factstore.storage.schema import files


class Seen(NamedTuple):
    stamp: str
    cwd: str | None
    read_from: str | None  # the day that it was read from: "" for all of it, None if it was not read
    bad_lines: int
    worked_in: str | None = (
        None  # a folder on each line, if `cwd` left a doubt and the transcript was searched
    )
    sessions: str | None = None  # a JSON array of those that it holds, once it was read


def listed(tx: Tx) -> dict[str, Seen]:
    query = tx.select(files, files.c.key, *(files.c[name] for name in Seen._fields))
    return {key: Seen(*rest) for key, *rest in tx.all(query)}


def stamp_of(tx: Tx, key: str) -> str | None:
    stamp: str | None = tx.connection.scalar(tx.select(files, files.c.stamp).where(files.c.key == key))
    return stamp


def put(tx: Tx, key: str, seen: Seen) -> None:
    tx.upsert(files, {"key": key}, **seen._asdict())


def unknown_records(tx: Tx, key: str | None = None) -> Counter[str]:
    """Count the records that no reader knew, by type: those of one file, or of all."""
    query = tx.select(files, files.c.unknown).where(
        files.c.key == key if key else files.c.unknown.is_not(None)
    )
    total: Counter[str] = Counter()
    for (counts,) in tx.all(query):
        total.update(counts)
    return total


def note_unknown_records(tx: Tx, key: str, counts: Counter[str]) -> None:
    tx.upsert(files, {"key": key}, stamp="", bad_lines=0, unknown=dict(counts) or None)
