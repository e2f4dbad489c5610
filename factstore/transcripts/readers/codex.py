"""Codex CLI's rollout files, with and without the `payload` envelope."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from factstore.records import SPEECH, Kind
from factstore.transcripts.branch import Branch
from factstore.transcripts.entry import (
    Call,
    Entry,
    Keys,
    Record,
    as_arguments,
    as_record,
    as_records,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "codex"

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|</?image\b|<(\w{1,40}_\w{1,40}|skill)\b[^>]*>.*</\1>\s*\Z", re.DOTALL
)
_REQUEST = "## My request for Codex:"
_CWD = re.compile(r"<cwd>([^<\n]+)</cwd>|Current working directory: (.+)")
_FAILED = re.compile(
    r"^(?:Exit code:|Process exited with code) -?[1-9]|\A(?:apply_patch|patch|exec\w*)\b.{0,30}(?:failed|rejected)"
    r"|\A(?:aborted|failed|error:|execution error)",
    re.MULTILINE | re.IGNORECASE,
)
_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_SPEECH: dict[str, Kind] = {
    "user_message": "prompt",
    "UserMessage": "prompt",
    "agent_message": "prose",
    "AgentMessage": "prose",
}
_KNOWN = ("session_meta", "turn_context", "response_item", "event_msg", "compacted", "world_state")
_ITEMS_WITHOUT_TEXT = (
    *(
        "reasoning",
        "ghost_snapshot",
        "compaction",
        "agent_message",
        "web_search_call",
        "image_generation_call",
    ),
    *("tool_search_call", "tool_search_output"),
)
# Events that repeat an item, or tell how the work goes. In lower case and without underscores.
_PROGRESS = (
    *("token", "task", "turn", "thread", "agentreasoning", "reasoning", "exec", "commandexecution", "plan"),
    *("patchapply", "filechange", "mcp", "dynamictool", "websearch", "image", "viewimage", "context", "undo"),
    *(
        "collab",
        "subagent",
        "enteredreview",
        "exitedreview",
        "guardian",
        "error",
        "warning",
        "hook",
        "extension",
    ),
)


def recognises(source: Source) -> bool:
    if any(record.get("type") in _KNOWN and "payload" in record for record in source.head):
        return True
    header = source.head[0] if source.head else {}
    return {"id", "timestamp"} <= header.keys() and not header.keys() & {
        "type",
        "role",
        "messages",
        "content",
    }


def read(source: Source) -> Iterator[Entry]:
    thread, branch = _Thread(source.unknown), Branch()
    for record in source.records():
        type_, enveloped = role_of(record, "type"), "payload" in record
        item = as_record(record["payload"]) if enveloped else record
        thread.time = as_time(record.get("timestamp")) or thread.time
        if enveloped and type_ not in _KNOWN:
            source.unknown[type_] += 1
        elif type_ in ("session_meta", ""):
            thread.header = thread.header or item  # a later header is the parent session's
        elif type_ == "turn_context" or item.get("type") == "task_started":
            thread.turn = as_string(item.get("turn_id")) or thread.turn
        elif item.get("type") == "thread_rolled_back":
            yield from branch.back_by(turns if isinstance(turns := item.get("num_turns"), int) else 0)
        elif type_ == "event_msg":
            yield from branch.add(thread.event(as_record(item.get("item")) or item))
        elif type_ == "response_item" or not enveloped:
            yield from branch.add(thread.item(item))


class _Thread:
    def __init__(self, unknown: Counter[str]) -> None:
        self._unknown = unknown
        self.header: Record = {}
        self.turn = ""
        self.time: datetime | None = None
        self._cwd = ""
        self._key = Keys()
        self._calls: dict[str, Call] = {}
        self._patched: dict[str, list[str]] = {}
        self._last: dict[Kind, tuple[Entry, set[str]]] = {}

    def event(self, event: Record) -> Iterator[Entry]:
        type_ = as_string(event.get("type"))
        if type_ in _SPEECH:
            yield from self._said(
                _SPEECH[type_], text_of(event.get("message") or event.get("content")), type_
            )
        elif event.get("success") or (type_ == "FileChange" and event.get("status") == "completed"):
            changes = as_record(event.get("changes"))
            moves = [as_string(as_record(change).get("move_path")) for change in changes.values()]
            files, id = [*changes, *filter(None, moves)], as_string(event.get("call_id") or event.get("id"))
            if id in self._calls:
                self._patched[id] = files
            elif files:
                yield self._with_metadata(Call("apply_patch").result("\n".join(files), files=files))
        elif not type_.lower().replace("_", "").startswith(_PROGRESS):
            self._unknown[type_] += 1

    def item(self, item: Record) -> Iterator[Entry]:
        type_, id = as_string(item.get("type")), as_string(item.get("call_id"))
        if type_ == "message" and role_of(item) == "assistant":
            yield from self._said("prose", text_of(item.get("content")), type_)
        elif type_ == "message":
            yield from self._input(item)
        elif type_ in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self._calls[id] = Call.of(item.get("name") or "shell", arguments)
            yield self._with_metadata(self._calls[id].entry())
        elif type_.removesuffix("_output") in _CALLS:
            results = _results(self._calls.pop(id, Call()), item.get("output"), self._patched.pop(id, []))
            yield from map(self._with_metadata, results)
        elif type_ not in _ITEMS_WITHOUT_TEXT:
            self._unknown[type_] += 1

    def _input(self, item: Record) -> Iterator[Entry]:
        if role_of(item) not in ("user", "developer", "system"):
            self._unknown[f"role {role_of(item)}"] += 1
        typed = []
        blocks: list[Any] = as_records(item.get("content")) or [item.get("content")]
        for text in (text_of(block).strip() for block in blocks):
            if role_of(item) == "user" and not _INJECTED.match(text):
                typed.append(text)
                continue
            if text.startswith("<environment_context>") and (cwd := _CWD.search(text)):
                self._cwd = self._cwd or cwd[1] or cwd[2]
            yield self._with_metadata(Entry("injected", text))
        yield from self._said("prompt", text_of(typed), "message")

    def _said(self, kind: Kind, text: str, channel: str) -> Iterator[Entry]:
        """Yield a message. Codex logs it in up to three types of record (channels), and the copies share a key."""
        context, _, text = text.rpartition(_REQUEST) if kind == "prompt" else ("", "", text)
        if not (text := text.strip()):
            return
        last, channels = self._last.get(kind, (None, set()))
        if last and channel not in channels and (text in last.text or last.text in text):
            channels.add(channel)
            yield last._replace(text=text)
        else:
            entry = self._with_metadata(Entry(kind, text, attached=context))
            self._last[kind] = entry, {channel}
            yield entry

    def _with_metadata(self, entry: Entry) -> Entry:
        header, time = self.header, self.time
        parent, turn_uuid = as_string(header.get("forked_from_id")), _UUID7.match(self.turn)
        if (
            parent and turn_uuid
        ):  # a fork replays its parent with new times, but a turn's id holds the true one
            began, forked = as_time(int(turn_uuid[1] + turn_uuid[2], 16)), as_time(header.get("timestamp"))
            time = began if began and forked and began < forked else time
        subagent = "subagent" in as_record(header.get("source"))
        scripted = header.get("source") == "exec" or header.get("originator") == "codex_exec"
        return entry._replace(
            kind="injected" if subagent and entry.kind == "prompt" else entry.kind,
            key=self._key(self.turn if turn_uuid else (parent or header.get("id"), self.turn), entry),
            session=as_string(header.get("id")) or None,
            said_at=time,
            cwd=as_string(header.get("cwd")) or self._cwd or None,
            branch=as_string(as_record(header.get("git")).get("branch")) or None,
            subagent=subagent or scripted,
            void=scripted and entry.kind in SPEECH,
        )


def _results(call: Call, output: object, files: list[str]) -> Iterator[Entry]:
    text = text_of(output) or text_of(as_record(output).get("content"))
    wrapped = as_arguments(text) if text.startswith(('{"output"', '{"answers"')) else {}
    text = text_of(wrapped.get("output")) or text
    exit_code = as_record(wrapped.get("metadata")).get("exit_code")
    yield call.result(
        text, failed=_FAILED.search(text[:300]) if exit_code is None else exit_code, files=files
    )
    if call.name == "request_user_input":
        for question in as_records(as_record(call.arguments).get("questions")):
            if answer := as_record(as_record(wrapped.get("answers")).get(as_string(question.get("id")))):
                yield Entry("prose", as_string(question.get("question")))
                yield Entry("answer", text_of(answer.get("answers")))
