"""Turns a file into export lines. It can be an export, omegon's facts.jsonl, or a Markdown export."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from factstore.clock import Clock
from factstore.config import Settings
from factstore.errors import BadInputError, NotFoundError, TooNewError
from factstore.exchange import omegon
from factstore.exchange.lines import LINE, VERSION, EventLine, FactLine, Header, Line
from factstore.exchange.writing import MARKDOWN_START
from factstore.project.edits import read
from factstore.project.paths import for_a_fact
from factstore.records import FROM_FILE
from factstore.text.escaping import from_markdown
from factstore.text.ids import new_id
from factstore.text.normalise import one_line, storable

_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_EXPORTED_LINE = re.compile(r"^## (?P<heading>.+)|^### For (?P<path>.+)|^- (?P<bullet>.+)", re.MULTILINE)


def text_of(path: Path) -> str:
    content = read(path)  # first, since it says why a file cannot be looked at
    if not content and not path.exists():
        raise NotFoundError(f"There is no file {path}. Check the path.")
    return decode(path, content)


def modified_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)


def first_type(path: Path, text: str) -> object:
    """Return the `type` of the first line, if that is a JSON object with one."""
    with suppress(BadInputError):
        for _, _, record in records(path, text.lstrip().partition("\n")[0]):
            return record.get("type") or record.get("_type")
    return None


def is_export(path: Path, text: str) -> bool:
    return text.startswith(MARKDOWN_START) or _is_jsonl(path, text)


def _is_jsonl(path: Path, text: str) -> bool:
    is_markdown = path.suffix in (".md", ".mdc")
    return path.suffix in (".jsonl", ".json") or (text.lstrip().startswith("{") and not is_markdown)


def lines_of(path: Path, text: str, settings: Settings, clock: Clock) -> list[Line]:
    """Read a file of any of the three kinds."""
    if _is_jsonl(path, text):
        return [line for _, line in jsonl(path, text)]
    bullets = _exported_bullets(storable(text), settings)
    return [line for bullet in bullets for line in _bullet_lines(path, *bullet, clock())]


def decode(path: Path, raw: bytes) -> str:
    """Return a file's bytes as text. A file with a git conflict is refused."""
    try:
        text = raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError as error:
        raise BadInputError(f"{path} is not UTF-8 text ({error}). Nothing was imported.") from error
    if marker := _CONFLICT.search(text):
        number = text.count("\n", 0, marker.start()) + 1
        raise BadInputError(
            f"{path}, line {number}: a git conflict marker. Keep both sides, and remove the markers."
        )
    return text


def records(path: Path, text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Yield the number, the text and the object of each line of JSONL."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            with at_line(path, number):
                record = {**json.loads(line.lstrip("\ufeff"))}
            yield number, line, record


def jsonl(path: Path, text: str) -> list[tuple[str, Line]]:
    """Parse JSONL into pairs of a line's text and the parsed line."""
    parsed = list(records(path, text))
    found, omegon_facts = [], omegon.fact_times(record for _, _, record in parsed)
    for number, line, record in parsed:
        with at_line(path, number):
            for fields in omegon.converted(record, omegon_facts) if "_type" in record else [record]:
                found.append((line, validate(path, fields)))
    return found


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        raise BadInputError(f"{path}, line {number}: {cause_of(error)}. Nothing was imported.") from error


def storable_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: storable(value) if isinstance(value, str) else value for name, value in fields.items()}


def validate(path: Path, fields: dict[str, Any]) -> Line:
    line = LINE.validate_python(storable_fields(fields))
    if isinstance(line, Header) and line.version > VERSION:
        raise TooNewError(f"{path} is in the newer format {line.version}. Upgrade factstore.")
    return line


def cause_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        names = [name for name in first["loc"] if isinstance(name, str)]
        return f"{names[-1]}: {first['msg']}" if names else "not a line of an export"
    return f"it has no {error}" if isinstance(error, KeyError) else "not a JSON object"


def _exported_bullets(text: str, settings: Settings) -> Iterator[tuple[str, str, str | None]]:
    """Yield the section, the exact text and the path of each fact in a Markdown export."""
    section, place = settings.sections[0], None
    for item in _EXPORTED_LINE.finditer(text):
        if item["heading"]:
            name = from_markdown(item["heading"])
            section, place = settings.find_section(name) or name, None
        elif item["path"]:
            place = for_a_fact(None, from_markdown(item["path"]))
        else:
            yield section, from_markdown(one_line(item["bullet"])), place


def _bullet_lines(
    path: Path, section: str, content: str, place: str | None, time: datetime
) -> Iterator[Line]:
    """Yield a bullet as a fact, and the event that states it."""
    id = new_id()
    try:
        yield FactLine(id=id, section=section, content=content, created_at=time)
    except ValidationError as error:
        raise BadInputError(
            f"{path} has a bullet that is empty or too long for a fact. Nothing was imported."
        ) from error
    yield EventLine(
        id=new_id(),
        verb="state",
        subject=id,
        session=FROM_FILE + path.name,
        said_at=time,
        recorded_at=time,
        path=place,
    )
