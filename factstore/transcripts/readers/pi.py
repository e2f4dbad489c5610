"""pi's session files. Keys use time and text, since pi gives an old file new ids when it opens it."""

import re
from collections.abc import Iterator

from factstore.text.markup import cut_elements
from factstore.transcripts.branch import Branch
from factstore.transcripts.entry import (
    Call,
    Entry,
    Keys,
    Record,
    as_record,
    as_records,
    as_string,
    as_time,
    in_utc,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "pi"

_SUMMARIES = ("compaction", "branch_summary", "custom_message")
_BOOKKEEPING = ("model_change", "thinking_level_change", "label", "session_info", "custom")
_BARE_COMMAND = re.compile(r"/[\w:-]+")


def recognises(source: Source) -> bool:
    return any(
        record.get("type") == "session" and {"id", "cwd"} <= record.keys() for record in source.head[:2]
    )


def read(source: Source) -> Iterator[Entry]:
    session = cwd = ""
    calls: dict[str, Call] = {}
    key, branch = Keys(), Branch()
    for record in source.records():
        type_, message = role_of(record, "type"), as_record(record.get("message"))
        entries: list[Entry] = []
        if parent := as_string(record.get("parentId")):  # an earlier one than the last, if the user went back
            yield from branch.back_to_after(parent)
        if type_ == "session":
            session, cwd = as_string(record.get("id")), as_string(record.get("cwd"))
        elif type_ == "message" or type_ in _SUMMARIES:
            time = as_time(record.get("timestamp")) or as_time(message.get("timestamp"))
            summary = Entry("injected", text_of(record.get("summary") or record.get("content")))
            entries += (
                entry._replace(
                    key=key(in_utc(time) or session, entry), session=session, said_at=time, cwd=cwd
                )
                for entry in (_entries(message, calls) if message else [summary])
            )
        elif type_ not in _BOOKKEEPING:
            source.unknown[type_] += 1
        yield from branch.add(entries, as_string(record.get("id")))


def _entries(message: Record, calls: dict[str, Call]) -> Iterator[Entry]:
    role, text = role_of(message), text_of(message.get("content"))
    if role == "user":
        text, skill = cut_elements(text, "skill")
        yield Entry("injected", skill)
        yield Entry("injected" if _BARE_COMMAND.fullmatch(text) else "prompt", text)
    elif role == "assistant":
        yield Entry("prose", text)
        for block in as_records(message.get("content")):
            if block.get("type") == "toolCall":
                call = calls[as_string(block.get("id"))] = Call.of(block.get("name"), block.get("arguments"))
                yield call.entry()
    elif role == "toolresult":
        call = calls.pop(as_string(message.get("toolCallId")), Call(as_string(message.get("toolName"))))
        yield call.result(text, failed=message.get("isError"))
    else:
        yield Entry("injected", text or text_of([message.get("command"), message.get("output")]))
