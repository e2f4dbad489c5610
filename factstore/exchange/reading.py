"""A file as lines of an export: one of ours, omegon's facts.jsonl, or the bullets of a Markdown file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from factstore.clock import now
from factstore.config import Settings
from factstore.errors import FactStoreError
from factstore.exchange.lines import LINE, VERSION, EventLine, FactLine, Header, Line
from factstore.exchange.writing import MARKDOWN_START
from factstore.project.edits import read
from factstore.text import wrapper
from factstore.text.escaping import from_markdown
from factstore.text.ids import as_id, new_id
from factstore.text.normalise import one_line, storable

_CONFLICT = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_FENCED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|^ *<!--.*?(?:-->|\Z)", re.MULTILINE | re.DOTALL)
_ESCAPE = re.compile(r"`[^`]+`|\\([^\w\s]|_)")  # in a code span, a backslash is itself
_ITEM = re.compile(
    r"^(?P<level>#+) +(?P<heading>.+)|^[ \t]*(?:[-*+•]|\d+[.)])[ \t]+(?P<bullet>.+(?:\n[ \t]+(?![-*+•]\s|\d+[.)]\s)\S.*)*)",
    re.MULTILINE,
)


def lines_of(path: Path, settings: Settings) -> list[Line]:
    if not path.exists():
        raise FactStoreError(f"There is no file {path}. Check the path.")
    text = decoded(path, read(path))
    if path.suffix in (".jsonl", ".json") or text.lstrip().startswith("{"):
        found = [line for _, line in jsonl(path, text)]
    else:
        bullets = _exported_bullets if text.startswith(MARKDOWN_START) else _bullets
        found = [line for bullet in bullets(storable(text), settings) for line in _stated(path, *bullet)]
    if not found:
        raise FactStoreError(f"{path} holds nothing to import. Name an export, or Markdown with bullets.")
    return found


def decoded(path: Path, raw: bytes) -> str:
    try:
        text = raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError as error:
        raise FactStoreError(f"{path} is not UTF-8 text ({error}). Nothing was imported.") from error
    if marker := _CONFLICT.search(text):
        number = text.count("\n", 0, marker.start()) + 1
        raise FactStoreError(
            f"{path}, line {number}: a git conflict marker. Keep both sides, and remove the markers."
        )
    return text


def jsonl(path: Path, text: str) -> Iterator[tuple[str, Line]]:
    """Each line as it is written, and what it says."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.lstrip("\ufeff"))
            for fields in _from_omegon(record) if "_type" in record else [record]:
                parsed = LINE.validate_python(
                    {k: storable(v) if isinstance(v, str) else v for k, v in fields.items()}
                )
                if isinstance(parsed, Header) and parsed.version > VERSION:
                    raise FactStoreError(
                        f"{path} is in the newer format {parsed.version}. Upgrade factstore."
                    )
                yield line, parsed
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise FactStoreError(f"{path}, line {number}: {_cause(error)}. Nothing was imported.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{first['loc'][-1]}: {first['msg']}" if first["loc"] else "not a line of an export"
    return f"it has no {error}" if isinstance(error, KeyError) else "not a JSON object"


def _from_omegon(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Its ids become ours by a digest, so that a second import finds the first."""
    created = record["created_at"]

    def event(verb: str, subject: str, at: str, **more: Any) -> dict[str, Any]:
        times = {"said_at": at, "recorded_at": at}
        return {
            "type": "event",
            "id": as_id(record["id"], verb, at, more),
            "verb": verb,
            "subject": as_id(subject),
            "session": "omegon",
            **times,
            **more,
        }

    if record["_type"] == "fact":
        last = record.get("last_reinforced") or created
        yield {
            "type": "fact",
            "id": as_id(record["id"]),
            "section": record["section"],
            "content": record["content"],
            "created_at": created,
        }
        yield event("state", record["id"], created)
        yield event("state", record["id"], last, weight=record.get("reinforcement_count") or 1)
        if record.get("status", "active") != "active":
            yield event("archive", record["id"], last)
    elif record["_type"] == "episode":
        story = {
            "title": record["title"],
            "narrative": record["narrative"],
            "started_at": created,
            "ended_at": created,
        }
        yield {
            "type": "episode",
            "session": f"omegon-{record['id']}",
            "agent": "omegon",
            "author": "omegon",
            **story,
        }
    elif record["_type"] == "edge":
        source, target, relation = (
            record["source_fact_id"],
            as_id(record["target_fact_id"]),
            record["relation"],
        )
        yield {
            "type": "edge",
            "source": as_id(source),
            "target": target,
            "relation": relation,
            "description": record.get("description") or "",
        }
        yield event("connect", source, created, object=target, relation=relation)


def _exported_bullets(text: str, settings: Settings) -> Iterator[tuple[str, str]]:
    """The section and the text of each fact in a Markdown export, exactly as they were."""
    section = settings.sections[0]
    for item in _ITEM.finditer(text):
        if item["heading"]:
            name = from_markdown(item["heading"])
            section = settings.find_section(name) or name
        elif not item[0].startswith("•"):  # no bullet to Markdown, so a narrative's line can begin with it
            yield section, from_markdown(one_line(item["bullet"]))


def _bullets(text: str, settings: Settings) -> Iterator[tuple[str, str]]:
    """A heading that names a section puts its bullets there. Code, to-dos and factstore's own block are left."""
    section, level = settings.sections[0], 0
    for item in _ITEM.finditer(_FENCED.sub("", wrapper.unwrap(text)[0])):
        if item["heading"]:
            named = settings.find_section(item["heading"])
            if named or len(item["level"]) <= level:  # a subheading stays in its section
                section, level = named or settings.sections[0], len(item["level"])
        elif not re.match(r"\[[ xX]\]|[-*_ ]+$", bullet := one_line(item["bullet"])):
            yield section, _ESCAPE.sub(lambda found: found[1] or found[0], bullet)


def _stated(path: Path, section: str, content: str) -> Iterator[Line]:
    id, time = new_id(), now()
    try:
        yield FactLine(id=id, section=section, content=content, created_at=time)
    except ValidationError as error:
        raise FactStoreError(
            f"{path} has a bullet that is empty or too long for a fact. Nothing was imported."
        ) from error
    yield EventLine(
        id=new_id(), verb="state", subject=id, session=f"file {path.name}", said_at=time, recorded_at=time
    )
