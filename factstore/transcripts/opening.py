"""Opens a transcript, and finds its reader. To add a format, write a Reader module and list it in READERS."""

import io
import sqlite3
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Protocol, cast

from factstore.errors import TranscriptError, UnknownFormat
from factstore.transcripts import databases, message_list
from factstore.transcripts.entry import Entry
from factstore.transcripts.readers import (
    aider,
    chatgpt,
    claude_ai,
    claude_code,
    cline,
    codex,
    copilot_cli,
    copilot_vscode,
    cursor,
    cursor_database,
    gemini,
    opencode,
    pi,
    plain_text,
)
from factstore.transcripts.source import LARGEST_DOCUMENT, UNDECODABLE, Source, TextSource

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Reader(Protocol):
    """The three names that a reader's module defines."""

    AGENT: str

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Iterator[Entry]: ...


_BINARY_SHARE = 0.05  # of undecodable characters, above which a file is not text

# The first that recognises a file reads it.
READERS: list[Reader] = [
    *(aider, codex, pi, gemini, claude_code, copilot_cli, copilot_vscode, cursor, cursor_database, cline),
    *(chatgpt, claude_ai, opencode, message_list, plain_text),
]


@contextmanager
def opened(path: Path, part: str = "") -> Iterator[tuple[Reader, Source]]:
    """Open a file, or standard input for `-`, and yield it with the reader that recognises it.

    `part` selects one session of a database.
    """
    name = "Standard input" if str(path) == "-" else str(path)
    try:
        with _stream(path) as stream:
            signature = stream.read(15)
            stream.seek(0)
            if signature == b"SQLite format 3":
                source = Source(name, databases.stored_sessions(path, part))
            elif signature.startswith(b"PK\x03\x04"):
                errors: list[str] = []
                source = Source(name, chatgpt.zipped_conversations(name, stream, errors), errors)
            elif signature.startswith(b"\x28\xb5\x2f\xfd"):
                source = TextSource(name, cast(IO[bytes], zstd.ZstdFile(stream)))
            else:
                source = TextSource(name, stream)
            yield _reader(source), source
    except OSError as error:
        raise TranscriptError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error
    except (sqlite3.Error, zipfile.BadZipFile, zlib.error) as error:
        raise UnknownFormat(f"{name} is no agent's database and no export of chats ({error}).") from error
    except (zstd.ZstdError, EOFError) as error:
        raise TranscriptError(f"{name} cannot be decompressed ({error}). Get a whole copy of it.") from error
    except RecursionError as error:
        raise TranscriptError(f"{name} is nested too deeply to be a conversation.") from error


def former_reader(reader: Reader, source: Source) -> Reader | None:
    """Return the reader that took this file for a plain list in release 1, before it had one of its own."""
    general: list[Reader] = [message_list, plain_text] if reader in (cline, cursor) else []
    return next((other for other in general if other.recognises(source)), None)


def _stream(path: Path) -> IO[bytes]:
    """Return a seekable stream, since its start is read once to recognise the format and then again."""
    if str(path) != "-" and path.is_file():
        return path.open("rb")
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as pipe:
        content = pipe.read(LARGEST_DOCUMENT + 1)
    if len(content) > LARGEST_DOCUMENT:
        raise TranscriptError(f"At most {LARGEST_DOCUMENT:,} bytes can be piped in. Name a file instead.")
    return io.BytesIO(content)


def _reader(source: Source) -> Reader:
    for reader in READERS:
        if reader.recognises(source):
            return reader
    binary = source.start.count("\0") + source.start.count(UNDECODABLE) > len(source.start) * _BINARY_SHARE
    if source.errors and not source.head and not binary:
        raise TranscriptError(source.errors[0])
    raise UnknownFormat(
        f"{source.name} is {'a binary file' if binary else 'in no known format'}. "
        f"factstore reads transcripts of: {', '.join(dict.fromkeys(reader.AGENT for reader in READERS))}."
    )
