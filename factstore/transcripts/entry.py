"""Entry, which every reader yields, and helpers that read JSON values of any type without raising."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, NamedTuple

from factstore.records import Kind
from factstore.text.normalise import digest

Record = dict[str, Any]

# The argument that says most about a tool call, whatever the agent.
_SUBJECTS = ("command", "cmd", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query")
_EDIT_TOOLS = (
    *("write", "edit", "multiedit", "notebookedit", "write_file", "edit_file", "replace", "create", "editor"),
    *("strreplace", "search_replace", "edit_file_v2", "write_to_file", "replace_in_file", "apply_diff"),
    *("insert_content", "search_and_replace"),
)
_EDITED_PATHS = ("file_path", "filePath", "notebook_path", "path", "target_file", "relativeWorkspacePath")
KEY_CHARACTERS = 200  # of a message's text that go into its key; another number would change every key
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


class Entry(NamedTuple):
    """One message from a transcript. When the file grows, an entry's text may grow, but nothing else may change."""

    kind: Kind
    text: str
    key: str | None = None  # survives moves and forks; None where only order tells messages apart
    session: str | None = None
    said_at: datetime | None = None  # with the offset that the transcript gives
    message_id: str | None = None
    name: str | None = None
    cwd: str | None = None
    branch: str | None = None
    failed: bool = False
    files: tuple[str, ...] = ()  # the files that a tool changed
    command: str | None = None  # the command that gave this result
    subagent: bool = False
    grew_from: str | None = None  # the key of the stored message that this one continues
    replaces: tuple[int, ...] = ()  # the stored messages that this one is an edit of
    mark: str | None = None  # its fingerprint, set when its text was dropped to save memory
    echo: bool = False  # may repeat, under a new key, a message that its session already has
    attached: str = ""  # text that came with it, which is searchable and never evidence
    void: bool = False  # it was taken back, or a script said it. Without text, this voids the stored message


class Keys:
    """Make keys for formats without usable ids, from a message's place, its text and a count of repeats."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def __call__(self, place: object, entry: Entry) -> str:
        mark = digest(place, entry.kind, entry.text[:KEY_CHARACTERS])
        self._seen[mark] += 1
        return f"{mark}{self._seen[mark]}"


class TurnKeys:
    """Make keys for a session that has no ids, from its prompts so far. Sessions share keys only as forks do."""

    def __init__(self, opening: str = "") -> None:
        self._turn, self._keys = opening, Keys()

    def __call__(self, entry: Entry) -> str:
        if entry.kind == "prompt":
            began = entry.said_at and int(entry.said_at.timestamp() // 60)
            self._turn = digest(self._turn or began, entry.text)
        return self._keys(self._turn, entry)


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list | tuple) else []


def as_string(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # a plain str, even from an enum or numpy
    return str(value) if isinstance(value, int | float) else ""


def as_time(value: Any) -> datetime | None:
    """Parse ISO text, or epoch seconds or milliseconds. A time keeps its offset, and one without is UTC."""
    try:
        if isinstance(value, str):
            value = value.strip().upper().removesuffix(" UTC")
            is_epoch = value.replace(".", "", 1).isdigit() and len(value) > 8
            value = float(value) if is_epoch else datetime.fromisoformat(value)
        if isinstance(value, datetime):
            zone = timezone(value.utcoffset() or timedelta())
            return value.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)  # raises beyond the calendar
        if isinstance(value, int | float) and value > 1:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        return None  # the message is kept, without a time
    return None


def in_utc(time: datetime | None) -> datetime | None:
    """Return a time as it goes into a key, which is the same however its offset is written."""
    return time and time.astimezone(UTC)


def text_of(content: Any) -> str:
    """Return the text of a string or of a list of parts, without images and reasoning."""
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        if as_record(content.get("source")).get("type") == "text":  # an attached document
            return as_string(content["source"].get("data"))
        hidden = content.get("thought") or content.get("type") in ("reasoning", "reasoning_text", "thinking")
        return "" if hidden else as_string(content.get("text"))
    return as_string(content)


def as_arguments(value: Any) -> Record:
    """Return a tool call's arguments, which some formats give as JSON text."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            return {"input": value}
    return value if isinstance(value, dict) else {"input": value} if value else {}


def role_of(record: Record, field: str = "role") -> str:
    return as_string(record.get(field)).strip().lower()


def plain(value: Any) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


class Call(NamedTuple):
    """A tool call, which makes the entries for itself and for its result."""

    name: str = ""
    arguments: Record | None = None

    @classmethod
    def of(cls, name: Any, arguments: Any) -> "Call":
        return cls(as_string(name), as_arguments(arguments))

    @property
    def text(self) -> str:
        """The call's command or path, then each other argument on its own line."""
        arguments = self.arguments or {}
        subject = next((name for name in (*_SUBJECTS, "input") if arguments.get(name)), None)
        lines = [f"{name}: {plain(value)}" for name, value in arguments.items() if name != subject]
        if subject:
            value = arguments[subject]
            lines.insert(0, " ".join(map(plain, value)) if isinstance(value, list) else plain(value))
        return "\n".join(lines)

    def entry(self) -> Entry:
        return Entry("call", self.text, name=self.name)

    def unanswered(self) -> Entry:
        """Return the entry for a format that records no results, where an edit is taken to have worked."""
        return self.entry()._replace(files=self._edits())

    def result(self, text: str, *, failed: object = False, files: Iterable[str] = ()) -> Entry:
        command = self.arguments and (self.arguments.get("command") or self.arguments.get("cmd"))
        command = " ".join(map(plain, command)) if isinstance(command, list) else as_string(command)
        files = () if failed else tuple(files) or self._edits()
        return Entry(
            "result", text, name=self.name, failed=bool(failed), files=files, command=command or None
        )

    def _edits(self) -> tuple[str, ...]:
        arguments = self.arguments or {}
        if self.name.lower() in _EDIT_TOOLS:
            paths = (arguments.get(name) for name in _EDITED_PATHS)
            return tuple(filter(None, map(as_string, paths)))[:1]
        text = self.text
        patches = "apply_patch" in self.name or text.find("apply_patch", 0, 300) >= 0
        return tuple(path.strip() for path in _PATCHED.findall(text)) if patches else ()
