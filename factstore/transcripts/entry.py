"""What every reader yields, and the tolerant accessors that they share."""

import json
from datetime import UTC, datetime
from typing import Any, NamedTuple

from factstore.records import Kind

Record = dict[str, Any]

# The argument that says most about a tool call, whatever the agent.
_SUBJECTS = ("command", "cmd", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query")


class Entry(NamedTuple):
    """A message as read. Reading more of a file may lengthen an entry, and must not otherwise change it."""

    kind: Kind
    text: str
    key: str | None = None  # survives moves and forks; None where only order tells messages apart
    session: str | None = None
    said_at: datetime | None = None
    message_id: str | None = None
    name: str | None = None
    cwd: str | None = None
    branch: str | None = None
    failed: bool = False
    files: tuple[str, ...] = ()  # that a tool changed
    subagent: bool = False


def as_record(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def as_records(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list | tuple) else []


def as_string(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def as_time(value: Any) -> datetime | None:
    """From ISO text, or epoch seconds or milliseconds. A time without a zone is UTC."""
    try:
        if isinstance(value, str):
            value = value.strip().upper().removesuffix(" UTC")
            is_epoch = value.replace(".", "", 1).isdigit() and len(value) > 8
            value = float(value) if is_epoch else datetime.fromisoformat(value)
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        if isinstance(value, int | float) and value > 1:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        return None  # a bad time must not cost the message
    return None


def text_of(content: Any) -> str:
    """The text of a string or of a list of parts. Images and reasoning have none."""
    if isinstance(content, list | tuple):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        hidden = content.get("thought") or content.get("type") in ("reasoning", "reasoning_text", "thinking")
        return "" if hidden else as_string(content.get("text"))
    return as_string(content)


def as_arguments(value: Any) -> Record:
    """A tool call's arguments, which some formats give as JSON text."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            return {"input": value}
    return value if isinstance(value, dict) else {"input": value}


def plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def call_text(arguments: Record) -> str:
    """The call's command or path, then its other arguments, a line each."""
    subject = next((name for name in _SUBJECTS if arguments.get(name)), None)
    lines = [f"{name}: {plain(value)}" for name, value in arguments.items() if name != subject]
    if subject:
        value = arguments[subject]
        lines.insert(0, " ".join(map(plain, value)) if isinstance(value, list) else plain(value))
    return "\n".join(lines)
