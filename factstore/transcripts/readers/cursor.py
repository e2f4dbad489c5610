"""Cursor's transcripts: JSONL or, earlier, text. They have no ids, no folder and no results of tools."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from click import unstyle

from factstore.text import typed
from factstore.transcripts.entry import (
    Call,
    Entry,
    TurnKeys,
    as_record,
    as_records,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "cursor"

_TIME = re.compile(r"<timestamp>\w+, ([^<(]+) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)</timestamp>")
_TEXT_OPENING = re.compile(r"user:\s*\n.*?<user_query>", re.DOTALL)
_STEP = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^ +(\w+): (.*)$", re.MULTILINE)


def recognises(source: Source) -> bool:
    if not source.head:
        return bool(_TEXT_OPENING.match(source.start))
    return any(
        "role" in record and "content" in as_record(record.get("message")) and "uuid" not in record
        for record in source.head
    )


def read(source: Source) -> Iterator[Entry]:
    file, key, time = Path(source.name), TurnKeys(), None
    subagent = file.parent.name == "subagents"
    source.deletes_turns = True
    for entry in _from_records(source) if source.head else _from_text(source):
        if entry.kind == "prompt":
            time = _time_in(entry.text) or time
            text, attached = typed.split(entry.text, "cursor")  # now, for the keys of the database's copy
            entry = Entry("injected" if subagent else "prompt", text, attached=attached)
        entry = entry._replace(session=file.stem, said_at=time, subagent=subagent)
        yield entry._replace(key=key(entry))


def _time_in(text: str) -> datetime | None:
    if not (found := _TIME.search(text)):
        return None
    offset = f"{found[2] or '+'}{found[3] or '':0>2}{found[4] or '00'}"
    try:
        return datetime.strptime(f"{found[1]} {offset}", "%b %d, %Y, %I:%M %p %z")
    except ValueError:
        return None  # the message is kept, without a time


def _from_records(source: Source) -> Iterator[Entry]:
    for record in source.records():
        role, content = role_of(record), as_record(record.get("message")).get("content")
        if role in ("user", "assistant"):
            yield Entry("prompt" if role == "user" else "prose", text_of(content).strip())
            for block in as_records(content):
                if (type_ := role_of(block, "type")) == "tool_use":
                    yield Call.of(block.get("name"), block.get("input")).unanswered()
                elif type_ == "tool_result":
                    yield Call().result(text_of(block.get("content")), failed=block.get("is_error"))
                elif type_ not in ("text", "thinking", "image"):
                    source.unknown[type_] += 1
        elif record.get("type") != "turn_ended":
            source.unknown[f"role {role}" if role else role_of(record, "type")] += 1


def _from_text(source: Source) -> Iterator[Entry]:
    role, lines, in_query = "", list[str](), False
    for _, line in source.lines():
        line = unstyle(line)
        if line.rstrip() in ("user:", "assistant:") and not in_query:
            yield from _turn(role, "".join(lines))
            role, lines = line.rstrip(), []
        elif line.endswith("\n") or not ("user:".startswith(line) or "assistant:".startswith(line)):
            lines.append(line)  # else it is a label that is still being written
            in_query = (
                role == "user:" and "</user_query>" not in line and (in_query or "<user_query>" in line)
            )
    if not in_query:
        yield from _turn(role, "".join(lines))


def _turn(role: str, text: str) -> Iterator[Entry]:
    if role == "user:":  # a tool's output can have such a line too
        yield Entry("prompt" if "<user_query>" in text else "injected", text.strip())
        return
    prose, *steps = _STEP.split(text)
    yield Entry("prose", prose.strip())
    for step, body in zip(steps[::2], steps[1::2], strict=True):
        name, _, rest = body.partition("\n")
        if step == "Thinking":
            yield Entry("prose", rest.strip())
        elif step == "Tool call":
            yield Call(name.strip(), dict(_ARGUMENT.findall(rest))).unanswered()
        else:
            yield Call(name.strip()).result(rest.strip())
