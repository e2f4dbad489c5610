"""Copilot CLI's log of events."""

import re
from collections.abc import Iterator

from factstore.text.normalise import digest
from factstore.transcripts.branch import Branch
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    as_record,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "copilot"

_OPENINGS = ("session.start", "user.message", "assistant.message")
_INJECTED = ("system.message", "system.notification", "skill.invoked", "session.compaction_complete")
_BOOKKEEPING = (
    *("session.", "hook.", "permission.", "subagent.", "abort"),
    *("assistant.turn_", "assistant.reasoning", "assistant.usage", "assistant.intent", "tool.user_requested"),
)
_EXIT_CODE = re.compile(r"with exit code -?[1-9]\d*>\s*\Z")
_ANSWER = re.compile(r"User (?:responded|selected): ")


def recognises(source: Source) -> bool:
    return any(record.get("type") in _OPENINGS and "data" in record for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    session, branch = "", Branch()
    context: Record = {}
    calls: dict[str, Call] = {}
    for event in source.records():
        type_, data, id = role_of(event, "type"), as_record(event.get("data")), as_string(event.get("id"))
        if type_ in ("session.start", "session.resume", "session.context_changed"):
            session = session or as_string(data.get("sessionId"))
            context = as_record(data.get("context")) or (data if "cwd" in data else context)
        elif type_ == "session.snapshot_rewind":
            yield from branch.back_to_before(as_string(data.get("upToEventId")))
        subagent = bool(event.get("agentId") or data.get("parentToolCallId"))
        entries = [
            entry._replace(
                kind="injected" if subagent and entry.kind == "prompt" else entry.kind,
                key=digest(id or (event.get("timestamp"), entry.text), type_, n),
                session=session or None,
                said_at=as_time(event.get("timestamp")),
                message_id=id or None,
                cwd=as_string(context.get("cwd")) or None,
                branch=as_string(context.get("branch")) or None,
                subagent=subagent,
            )
            for n, entry in enumerate(_entries(type_, data, calls, source))
        ]
        yield from branch.add(entries, id)


def _entries(type_: str, data: Record, calls: dict[str, Call], source: Source) -> Iterator[Entry]:
    text, id = text_of(data.get("content")), as_string(data.get("toolCallId"))
    if type_ == "user.message":
        for_the_model = as_string(data.get("transformedContent")).replace(text, "", 1)
        attached = text_of([for_the_model.strip(), data.get("attachments")])
        by_person = data.get("source") in (None, "", "user") and not data.get("isAutopilotContinuation")
        yield Entry("prompt" if by_person else "injected", text, attached=attached)
    elif type_ == "assistant.message":
        yield Entry("prose", text)
    elif type_ == "tool.execution_start":
        calls[id] = Call.of(data.get("toolName"), data.get("arguments"))
        yield calls[id].entry()
    elif type_ == "tool.execution_complete":
        call, output = calls.pop(id, Call()), text_of(as_record(data.get("result")).get("content"))
        output = output or text_of(as_record(data.get("error")).get("message"))
        yield call.result(output, failed=data.get("success") is False or _EXIT_CODE.search(output[-60:]))
        if call.name == "ask_user" and (answer := _ANSWER.match(output)):
            yield Entry("prose", as_string(as_record(call.arguments).get("question")))
            yield Entry("answer", output[answer.end() :])
    elif type_ in _INJECTED:
        yield Entry("injected", text or text_of(data.get("summaryContent")))
    elif not type_.startswith(_BOOKKEEPING):
        source.unknown[type_] += 1
