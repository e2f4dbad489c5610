"""Recognises a message of a list without its stored text, which may have been redacted or forgotten."""

from collections.abc import Iterable

from factstore.text.normalise import digest, storable
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Entry, in_utc

_WIDTH = 20  # characters of a fingerprint
_KEPT_TEXT = 20_000_000  # characters that an outline holds in memory


def fingerprint(entry: Entry) -> str:
    """Return a digest of kind, id, time and text. A pointer has that of the tool result that it stands for."""
    return (
        entry.mark
        or pointed_at(entry.text)
        or digest(entry.kind, entry.message_id, in_utc(entry.said_at), storable(entry.text).strip())[:_WIDTH]
    )


def outline(entries: Iterable[Entry]) -> list[Entry]:
    """List a file's entries in bounded memory. Only the last ones, which may have grown, keep their text."""
    kept: list[Entry] = []
    size = oldest = 0
    for entry in entries:
        kept.append(entry)
        size += len(entry.text)
        while size > _KEPT_TEXT and oldest < len(kept) - 1:
            size -= len(kept[oldest].text)
            kept[oldest] = kept[oldest]._replace(text="", mark=fingerprint(kept[oldest]))
            oldest += 1
    return kept


def grew_from(entry: Entry, mark: str, size: int) -> bool:
    """Whether the entry is the message with that fingerprint and size, with more text at its end."""
    return len(entry.text) > size and fingerprint(entry._replace(text=entry.text[:size])) == mark
