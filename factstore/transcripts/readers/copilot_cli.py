"""Copilot CLI's log of events."""

import re
from collections.abc import Iterator

from factstore.records import SPEECH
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
_NO_PERSON = "You are running in non-interactive mode"  # in the first line of the system text of `copilot -p`


def recognises(source: Source) -> bool:
    return any(record.get("type") in _OPENINGS and "data" in record for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    source.deletes_turns = True
    session, branch, run = "", Branch(), _Run()
    context: Record = {}
    calls: dict[str, Call] = {}
    for event in source.records():
        type_, data, id = role_of(event, "type"), as_record(event.get("data")), as_string(event.get("id"))
        if type_ in ("session.start", "session.resume", "session.context_changed"):
            session = session or as_string(data.get("sessionId"))
            context = as_record(data.get("context")) or (data if "cwd" in data else context)
        elif type_ == "session.snapshot_rewind":
            yield from branch.back_to_before(as_string(data.get("upToEventId")))
        if type_ == "session.resume":
            run = _Run()
        subagent = bool(event.get("agentId") or data.get("parentToolCallId"))
        if not subagent and run.turns_out_scripted(type_, data):
            yield from branch.back_to_before(run.first_prompt)
        if type_ == "user.message":
            run.first_prompt = run.first_prompt or id
        entries = [
            entry._replace(
                kind="injected" if subagent and entry.kind == "prompt" else entry.kind,
                key=digest(id or (event.get("timestamp"), entry.text), type_, n),
                session=session or None,
                said_at=as_time(event.get("timestamp")),
                message_id=id or None,
                cwd=as_string(context.get("cwd")) or None,
                branch=as_string(context.get("branch")) or None,
                subagent=subagent or run.scripted,
                void=run.scripted and entry.kind in SPEECH,
            )
            for n, entry in enumerate(_entries(type_, data, calls, source))
        ]
        yield from branch.add(entries, id)


class _Run:
    """One start of the program. Only its system text says that a script ran it, and may follow the prompt."""

    def __init__(self) -> None:
        self.first_prompt, self.scripted, self._answered = "", False, False

    def turns_out_scripted(self, type_: str, data: Record) -> bool:
        self._answered = self._answered or type_ == "assistant.message"
        if type_ != "system.message" or self._answered or self.scripted:
            return False
        self.scripted = _NO_PERSON in text_of(data.get("content")).partition("\n")[0]
        return self.scripted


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
