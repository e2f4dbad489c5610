"""Decode a transcript's bytes into lines of text or JSON records."""

import codecs
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from click import unstyle

from factstore.errors import TranscriptError, UnfinishedTranscript
from factstore.transcripts.entry import Record, as_records

LONGEST_LINE = 64_000_000  # characters; real lines reach 400,000
LARGEST_DOCUMENT = 500_000_000  # bytes of a file that is one JSON value, and cannot be streamed
_HEAD = 30  # lines or records that a format is recognised by
_START = 20_000  # characters that a text format is recognised by
_JSON = re.compile(r"\{|\[\s*(?:[][{]|$)")
_decode = json.JSONDecoder(strict=False).decode  # `json.loads` would build one for each line
_TOO_DEEP = "nested too deeply (the limit is about 900 levels)"

UNDECODABLE = "\U0010ffff"  # stands for bytes that do not decode. Unlike U+FFFD, no text has it
codecs.register_error("factstore-mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))


class Source:
    """One transcript. `errors` lists its unreadable lines, and `unknown` counts records of unknown types."""

    def __init__(self, name: str, records: Iterable[Record] = (), errors: list[str] | None = None) -> None:
        self.name = name
        self.errors = [] if errors is None else errors
        self.unknown: Counter[str] = Counter()
        # Its reader sets this if the agent removes messages only when the user takes them back.
        self.deletes_turns = False
        self.start = ""  # the first part of the text, without colour codes
        self._records = iter(records)
        self.head = list(islice(self._records, _HEAD))

    def records(self) -> Iterator[Record]:
        return chain(self.head, self._records)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, line end included."""
        return iter(())


class TextSource(Source):
    def __init__(self, name: str, stream: IO[bytes]) -> None:
        super().__init__(name)
        self._text = io.TextIOWrapper(stream, json.detect_encoding(stream.read(4)), errors="factstore-mark")
        self._text.seek(0)
        self.start = unstyle(self._text.read(_START)).lstrip()
        if not self.start:
            raise UnfinishedTranscript(f"{name} is empty. Name a file that holds a conversation.")
        if self._is_json_lines():
            self._records = self._read_lines()
        elif _JSON.match(self.start):
            self._records = iter(self._read_document())
        self.head = list(islice(self._records, _HEAD))

    def lines(self) -> Iterator[tuple[int, str]]:
        self._text.seek(0)
        for number, line in enumerate(iter(lambda: self._text.readline(LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise TranscriptError(
                    f"{self.name}, line {number}: longer than the limit of {LONGEST_LINE:,} characters. "
                    "Shorten or remove that line."
                )
            yield number, line
            # The last line of a log may be cut off in the middle of a character.
            if UNDECODABLE in line and (line.endswith(("\n", "}")) or not self.start.startswith("{")):
                self._note_undecodable(number)

    def _note_undecodable(self, line: int) -> None:
        encoding = self._text.encoding.upper().removesuffix("-SIG")
        self.errors.append(
            f"{self.name}, line {line}: not valid {encoding}, so its message was skipped. "
            "Save the file with the encoding UTF-8."
        )

    def _read_lines(self) -> Iterator[Record]:
        for number, line in self.lines():
            try:
                value = _parse(line.lstrip("\ufeff\0"))
            except RecursionError:
                self.errors.append(f"{self.name}, line {number}: {_TOO_DEEP}; the line was skipped.")
            except ValueError:
                if line.endswith("\n") and line.strip("\ufeff\0 \t\n"):  # else blank, or still being written
                    self.errors.append(f"{self.name}, line {number}: not valid JSON; the line was skipped.")
            else:
                yield from self._records_in(value)

    def _is_json_lines(self) -> bool:
        """Try the first few lines, since the very first may be corrupt."""
        if self.start.startswith("[") and _JSON.match(self.start):
            return False
        self._text.seek(0)
        lines = (line for _ in range(100) if (line := unstyle(self._text.readline(LONGEST_LINE)).rstrip()))
        first = next(lines, "").lstrip()
        return any(line.startswith("{") and line.endswith("}") for line in chain([first], islice(lines, 4)))

    def _read_document(self) -> list[Record]:
        if self._text.buffer.seek(0, io.SEEK_END) > LARGEST_DOCUMENT:
            raise TranscriptError(
                f"{self.name} is one JSON value of over {LARGEST_DOCUMENT:,} bytes. Split it, or use JSONL."
            )
        self._text.seek(0)
        text = self._text.read()
        if (at := text.find(UNDECODABLE)) >= 0:
            self._note_undecodable(text.count("\n", 0, at) + 1)
        try:
            return self._records_in(_parse(text))
        except RecursionError as error:
            raise TranscriptError(f"{self.name} is {_TOO_DEEP}. It is no conversation.") from error
        except ValueError as error:
            raise UnfinishedTranscript(
                f"{self.name} is not valid JSON ({error}). If it is still being written, try again."
            ) from error

    def _records_in(self, value: Any) -> list[Record]:
        values = value if isinstance(value, list) else [value]
        records = as_records(values)
        self.unknown.update("not an object" for _ in range(len(values) - len(records)))
        return records


def _parse(text: str) -> Any:
    """Parse JSON, which may have been copied from a terminal with its colour codes."""
    try:
        return _decode(text)
    except ValueError:
        return _decode(unstyle(text))
