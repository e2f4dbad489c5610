"""aider's Markdown history: many sessions in one file, with no ids, and one time for each."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from click import unstyle

from factstore.text.normalise import digest
from factstore.transcripts.entry import Entry
from factstore.transcripts.source import Source

AGENT = "aider"

_STARTED = "# aider chat started at "
_EDITED = "> Applied edit to "
_COMMAND_WITH_PROMPT = re.compile(r"/(?:ask|code|architect|context|help)\s+(?=\S)")


def recognises(source: Source) -> bool:
    return not source.head and f"\n{_STARTED}" in f"\n{_plain(source.start[:2000])}"


def read(source: Source) -> Iterator[Entry]:
    session, time, place, asked = "aider", None, 0, ""
    cwd = str(Path(source.name).absolute().parent) if source.name.endswith(".aider.chat.history.md") else None
    for who, block in groupby(_lines(source), lambda line: line[0]):
        lines = [text for _, text in block]
        text = "\n".join(lines).strip()
        if who == "start":
            session, time, place = "aider-" + re.sub(r"\W+", "-", lines[-1]), _local_time(lines[-1]), 0
            continue
        entries = [Entry("result", f"{_EDITED[2:]}{path}", name="aider", files=(path,)) for path in lines]
        if who == "user":
            entries = [Entry("injected", text) if text == asked else _typed(text)]
            asked = entries[0].text if entries[0].text != text else ""  # aider logs that text once more
        elif who != "edit":
            entries = [Entry("prose", text) if who == "assistant" else Entry("result", text, name="aider")]
        for entry in entries if text else ():
            place += 1
            yield entry._replace(
                key=digest(session, place, entry.kind), session=session, said_at=time, cwd=cwd
            )


def _lines(source: Source) -> Iterator[tuple[str, str]]:
    """Yield each line with who wrote it.

    The user's lines start with `####`, as the assistant's headings can. Only the user's end with two spaces,
    unless an editor trimmed them.
    """
    trimmed = "  \n" not in _plain(source.start) and source.start.count("\n") > 4
    for _, line in source.lines():
        line = _plain(line)
        if not line.endswith("\n") and not (line.endswith("  ") or trimmed):
            return
        line = line.rstrip("\n")
        if line.startswith(_STARTED):
            yield "start", line.removeprefix(_STARTED).strip()
        elif line.startswith("#### ") and (trimmed or line.endswith("  ")):
            yield "user", line[5:].rstrip()
        elif line.startswith(_EDITED):
            yield "edit", line.removeprefix(_EDITED).strip()
        elif line.startswith("> ") or line == ">":
            yield "aider", line[2:].rstrip()
        else:
            yield "assistant", line


def _plain(text: str) -> str:
    """Undo what a copy from a terminal or a web page adds: colour codes and non-breaking spaces."""
    return unstyle(text).replace("\N{NO-BREAK SPACE}", " ")


def _typed(text: str) -> Entry:
    if command := _COMMAND_WITH_PROMPT.match(text):
        return Entry("prompt", text[command.end() :])
    not_speech = text.startswith(("/", "!")) or text == "<blank>" or "(Y)es/(N)o" in text
    return Entry("injected" if not_speech else "prompt", text)


def _local_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
