"""Lists of role/content messages."""

from collections.abc import Iterable, Iterator
from typing import Any

from factstore.errors import TranscriptError
from factstore.records import Kind
from factstore.transcripts.entry import Entry, Record, as_records, as_string, as_time, text_of
from factstore.transcripts.source import Source

AGENT = "messages"

_KINDS: dict[str, Kind] = {
    "user": "prompt",
    "assistant": "prose",
    "system": "injected",
    "developer": "injected",
    "tool": "result",
}


def recognises(source: Source) -> bool:
    return any(_entries(message) is not None for record in source.head for message in _unwrapped(record))


def read(source: Source) -> Iterator[Entry]:
    for record in source.records():
        for message in _unwrapped(record):
            if (entries := _entries(message)) is None:
                source.unknown[as_string(message.get("role") or message.get("type"))] += 1
            else:
                yield from entries


def read_objects(messages: Iterable[Any]) -> list[Entry]:
    """A caller's own list, which is refused whole if any of it is not a message."""
    found = []
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or (entries := _entries(message)) is None:
            raise TranscriptError(
                f"Message {number} is not a dict with a `role` (user, assistant, system or tool) "
                "and a `content`. Nothing was stored."
            )
        found += entries
    return found


def _unwrapped(record: Record) -> list[Record]:
    return as_records(record.get("messages")) or [record]


def _entries(message: Record) -> list[Entry] | None:
    kind = _KINDS.get(as_string(message.get("role")).strip().lower())
    if kind is None or "content" not in message:
        return None
    entry = Entry(
        kind,
        text_of(message["content"]),
        said_at=as_time(message.get("timestamp")),
        message_id=as_string(message.get("id")) or None,
        name=as_string(message.get("name")) or None,
    )
    return [entry]
