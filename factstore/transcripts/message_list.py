"""Lists of messages, in the shapes of OpenAI (chat and Responses), Anthropic, LangChain and pydantic-ai."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, is_dataclass
from typing import Any

from factstore.errors import TranscriptError
from factstore.records import Kind
from factstore.text.markup import cut_elements
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    as_record,
    as_records,
    as_string,
    as_time,
    plain,
    role_of,
    text_of,
)
from factstore.transcripts.source import LONGEST_LINE, Source

AGENT = "messages"

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("user", "human"), "prompt"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "bot"), "prose"),
    **dict.fromkeys(("system", "developer"), "injected"),
    **dict.fromkeys(("tool", "function", "observation"), "result"),
}
# Some agents send a tool's output as the user.
_TOOL_OUTPUT = ("<returncode>", "<output>", "<observation>", "<tool_result", "<tool_response", "diff --git ")
# mini-swe-agent writes a command as a code block, and the exit status at the start of the reply.
_COMMAND_BLOCK = re.compile(r"^```(?:mswea_bash_command|bash)[ \t]*\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_RETURN_CODE = re.compile(r"\s*(?:<exception>.*?</exception>\s*)?<returncode>(-?\d+)</returncode>", re.DOTALL)
_IN_A_BLOCK = "```"  # stands for the id of such a command
_BODIES = {"content", "value", "parts", "tool_calls", "function_call"}
_ITEMS_WITHOUT_TEXT = ("reasoning", "item_reference", "compaction", "mcp_list_tools")
_DEEPEST = 100  # levels of nesting in a message

Calls = dict[str, Call]


def recognises(source: Source) -> bool:
    return any(_entries(message, {}) for record in source.head for message in _unwrapped(record))


def read(source: Source) -> Iterator[Entry]:
    calls: Calls = {}
    for record in source.records():
        for message in _unwrapped(record):
            if (entries := _entries(message, calls)) is None:
                if "role" in message:
                    source.errors.append(
                        f"{source.name}: a message has no known `role` and `content`, and was skipped."
                    )
                else:
                    source.unknown[as_string(message.get("type"))] += 1
            else:
                yield from entries


def read_objects(messages: Iterable[Any]) -> list[Entry]:
    """Read a list of messages from Python. Raise TranscriptError if any item is not a message."""
    if not isinstance(messages, Iterable) or isinstance(messages, dict | bytes):
        raise TranscriptError(f"Pass a path or a list of messages, not a {type(messages).__name__}.")
    calls: Calls = {}
    found = []
    for number, message in enumerate(messages, 1):
        if (entries := _entries(as_record(as_data(message)), calls)) is None:
            raise TranscriptError(
                f"Message {number} has no `role` (user, assistant, system or tool) and `content`. Nothing was stored."
            )
        if any(len(entry.text) > LONGEST_LINE for entry in entries):
            raise TranscriptError(
                f"Message {number} has over {LONGEST_LINE:,} characters. Shorten it. Nothing was stored."
            )
        found += entries
    return found


def is_message(value: Any) -> bool:
    return _entries(as_record(as_data(value)), {}) is not None


def as_data(value: Any, depth: int = 0) -> Any:
    """Turn SDK objects (pydantic models and dataclasses) into plain dicts, at any depth."""
    if depth > _DEEPEST:
        raise TranscriptError(f"A message is nested too deeply: over {_DEEPEST} levels. Nothing was stored.")
    if hasattr(value, "model_dump"):
        empty = {"content": None} if getattr(value, "content", "") is None else {}
        return value.model_dump(exclude_none=True) | empty
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, dict):
        return {key: as_data(item, depth + 1) for key, item in value.items()}
    return [as_data(item, depth + 1) for item in value] if isinstance(value, list | tuple) else value


def _unwrapped(record: Record) -> list[Record]:
    return as_records(record.get("messages") or record.get("conversations")) or [record]


def _entries(message: Record, calls: Calls) -> list[Entry] | None:
    """Return the entries of one message, or None if it is not a message."""
    message = {str(key).strip().lower(): value for key, value in message.items()}
    if message.get("kind") in ("request", "response"):
        return [entry for part in as_records(message.get("parts")) for entry in _part(part, message, calls)]
    type_ = role_of(message, "type")
    if "role" not in message and (type_.endswith(("_call", "_call_output")) or type_ in _ITEMS_WITHOUT_TEXT):
        return list(_item(type_, message, calls))
    if "role" not in message and "from" not in message:
        message = _from_langchain(message)
    kind = KINDS.get(role_of(message) or role_of(message, "from"))
    if kind is None or not message.keys() & _BODIES:
        return None
    time, id = as_time(message.get("timestamp")), as_string(message.get("id")) or None
    return [entry._replace(said_at=time, message_id=id) for entry in _chat(kind, message, calls)]


def _from_langchain(message: Record) -> Record:
    """Convert a LangChain message. Its id is dropped, since a rebuilt list gets new ids."""
    fields = as_record(message.get("data")) or as_record(message.get("kwargs")) or message
    class_name = text_of(message.get("id")).rpartition("\n")[2] if "lc" in message else message.get("type")
    role = as_string(class_name).lower().partition("message")[0]
    return {"role": role, **fields, "id": None}


def _chat(kind: Kind, message: Record, calls: Calls) -> Iterator[Entry]:
    content = message.get("content") or message.get("value") or message.get("parts")
    documents = [block for block in as_records(content) if block.get("type") == "document"]
    yield Entry("injected", text_of(documents))  # the user attached them, and did not say them
    content = [block for block in as_records(content) if block not in documents] if documents else content
    text, name = text_of(content), as_string(message.get("name"))
    for block in as_records(content):
        if block.get("type") == "tool_result":
            call = calls.pop(as_string(block.get("tool_use_id")), Call())
            yield _result(call, text_of(block.get("content")), failed=block.get("is_error"))
    if kind == "result" or (kind == "prompt" and text.lstrip().startswith(_TOOL_OUTPUT)):
        in_a_block = calls.pop(_IN_A_BLOCK, None) if _RETURN_CODE.match(text) else None
        call = calls.pop(as_string(message.get("tool_call_id")), in_a_block or Call(name))
        failed = message.get("is_error") or message.get("iserror") or message.get("status") == "error"
        yield _result(call, text or _output(content), failed=failed)
    else:
        if kind == "prose":
            written = _COMMAND_BLOCK.search(text)
            calls[_IN_A_BLOCK] = Call("", written and {"command": written[1]})
        text, injected = cut_elements(text, "system-reminder")
        yield Entry("injected", injected)
        yield Entry(kind, text, name=name or None)
    blocks = [block for block in as_records(content) if block.get("type") == "tool_use"]
    for use in as_records(message.get("tool_calls")) or blocks or as_records([message.get("function_call")]):
        function = as_record(use.get("function")) or use
        arguments = function.get("arguments") or function.get("args") or function.get("input")
        yield _call(calls, use.get("id"), function.get("name"), arguments)


def _item(type_: str, item: Record, calls: Calls) -> Iterator[Entry]:
    """Read an item of OpenAI's Responses API."""
    if type_.endswith("_output"):
        yield _result(calls.pop(as_string(item.get("call_id")), Call()), _output(item.get("output")))
    elif type_.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        yield _call(calls, item.get("call_id"), item.get("name") or type_.removesuffix("_call"), arguments)


def _part(part: Record, message: Record, calls: Calls) -> Iterator[Entry]:
    """Read a part of a pydantic-ai message."""
    kind, id = as_string(part.get("part_kind")).removeprefix("builtin-"), part.get("tool_call_id")
    speech: dict[str, Kind] = {"user-prompt": "prompt", "text": "prose", "system-prompt": "injected"}
    if kind == "tool-call":
        entry = _call(calls, id, part.get("tool_name"), part.get("args"))
    elif kind in ("tool-return", "retry-prompt"):
        entry = calls.pop(as_string(id), Call()).result(
            _output(part.get("content")), failed=kind == "retry-prompt"
        )
    elif kind in speech:
        entry = Entry(speech[kind], text_of(part.get("content")))
    else:
        return
    yield entry._replace(said_at=as_time(part.get("timestamp") or message.get("timestamp")))


def _call(calls: Calls, id: Any, name: Any, arguments: Any) -> Entry:
    call = calls[as_string(id)] = Call.of(name, arguments)
    return call.entry()


def _result(call: Call, text: str, *, failed: object = False) -> Entry:
    code = _RETURN_CODE.match(text)
    return call.result(text, failed=failed or (code and code[1] != "0"))


def _output(value: Any) -> str:
    """Return a tool's output as text: the text of its parts, or else its JSON."""
    is_parts = any("type" in part for part in as_records(value))
    return text_of(value) if is_parts or not value else plain(value)
