"""Bytes in, messages out."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from factstore.errors import TranscriptError
from factstore.transcripts import claude_code, message_list
from factstore.transcripts.entry import Entry
from factstore.transcripts.source import Source


class Reader(Protocol):
    """A format is a module with these three names."""

    AGENT: str

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Entry]: ...


READERS: list[Reader] = [claude_code, message_list]


@contextmanager
def opened(path: Path) -> Iterator[tuple[Reader, Source]]:
    """A file, or standard input for `-`, with the reader that its content calls for."""
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        with _stream(path) as stream:
            source = Source(name, stream)
            yield _reader(source), source
    except OSError as error:
        raise TranscriptError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except RecursionError as error:
        raise TranscriptError(f"{name} is nested too deeply to be a conversation.") from error


def _stream(path: Path) -> io.BufferedReader | io.BytesIO:
    """Seekable, since a format is recognised before it is read."""
    if str(path) == "-":
        return io.BytesIO(sys.stdin.buffer.read())
    return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())


def _reader(source: Source) -> Reader:
    for reader in READERS:
        if reader.recognises(source):
            return reader
    binary = source.start.count("\0") + source.start.count("\ufffd") > len(source.start) / 20
    raise TranscriptError(
        f"{source.name} is {'a binary file' if binary else 'in no known format'}. "
        f"factstore reads transcripts of: {', '.join(reader.AGENT for reader in READERS)}."
    )
