"""Copilot's chats in VS Code: one JSON object, or a log of edits that builds that object."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from factstore.records import SPEECH
from factstore.text.normalise import digest
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    as_record,
    as_records,
    as_string,
    as_time,
    text_of,
)
from factstore.transcripts.sidecars import path_of, workspace_folder
from factstore.transcripts.source import Source

AGENT = "copilot"

_SNAPSHOT, _SET, _PUSH, _DELETE = range(4)
_PROSE = ("", "markdownContent", "markdownVuln", "inlineReference")
_BOOKKEEPING = (
    *("thinking", "prepareToolInvocation", "undoStop", "codeblockUri", "command", "confirmation", "treeData"),
    *("progressMessage", "progressTask", "progressTaskSerialized", "warning", "info", "systemNotification"),
    *("mcpServersStarting", "elicitation", "elicitationSerialized", "hook"),
)


def recognises(source: Source) -> bool:
    chats = (as_record(r.get("v")) if r.get("kind") == _SNAPSHOT else r for r in source.head[:1])
    signs = {"sessionId", "responderUsername", "requesterUsername", "initialLocation"}
    return any(isinstance(chat.get("requests"), list) and chat.keys() & signs for chat in chats)


def read(source: Source) -> Iterator[Entry]:
    source.deletes_turns = True  # the log is rewritten now and then, without the edits that removed them
    chat, removed = _replay(source)
    requests, file = as_records(chat.get("requests")), Path(source.name).absolute()
    kept = {as_string(request.get("requestId")) for request in requests}
    removed = [request for request in removed if as_string(request.get("requestId")) not in kept]
    first = next(iter(requests), {})
    # An export has no id of its own.
    session = as_string(chat.get("sessionId")) or f"copilot-{digest(first.get('requestId') or first)[:10]}"
    cwd = workspace_folder(file.parent.parent) if file.parent.name == "chatSessions" else None
    for place, request in enumerate([*removed, *requests]):
        id, counts = as_string(request.get("requestId")), Counter[str]()
        for entry in _entries(request, source):
            counts[entry.kind] += 1
            yield entry._replace(
                key=digest(id or (session, place), entry.kind, entry.key or counts[entry.kind]),
                session=session,
                said_at=as_time(request.get("timestamp")),
                message_id=id or None,
                cwd=cwd or path_of(chat.get("workingDirectory")),
                void=place < len(removed) and entry.kind in SPEECH,
            )


def _replay(source: Source) -> tuple[Record, list[Record]]:
    """Return the chat as the log leaves it, and the requests that were cut from it on the way."""
    chat: Record = {}
    removed: list[Record] = []
    for record in source.records():
        kind, path = record.get("kind"), record.get("k")
        if "requests" in record or kind == _SNAPSHOT:
            chat = as_record(record.get("v", record))
        elif kind in (_SET, _PUSH, _DELETE) and isinstance(path, list):
            try:
                cut = _edit(chat, path, record)
            except (LookupError, TypeError, AttributeError):
                source.unknown["edit of a part that the chat lacks"] += 1
            else:
                removed += as_records([cut] if len(path) == 2 else cut) if _is_of_requests(path) else []
        else:
            source.unknown[f"edit of kind {as_string(kind)}"] += 1
    return chat, removed


def _is_of_requests(path: list[Any]) -> bool:
    return path[0] == "requests" and len(path) <= 2


def _edit(chat: Any, path: list[Any], edit: Record) -> Any:
    """Apply one edit, and return what it removed."""
    for step in path[:-1]:
        chat = chat[step]
    old = chat[path[-1]] if isinstance(chat, list) else chat.get(path[-1])
    if edit["kind"] != _PUSH:
        chat[path[-1]] = edit.get("v")
        return old
    items = chat[path[-1]] = old or []
    start = edit.get("i", len(items))
    cut, items[start:] = items[start:], edit.get("v") or []
    return cut


def _entries(request: Record, source: Source) -> Iterator[Entry]:
    variables = as_records(as_record(request.get("variableData")).get("variables"))
    attached = text_of([variable.get("code") or variable.get("value") for variable in variables])
    by_person = not (request.get("confirmation") or request.get("isSystemInitiated"))
    yield Entry("prompt" if by_person else "injected", text_of(request.get("message")), attached=attached)
    response = request.get("response")
    parts = [{"value": response}] if isinstance(response, str) else as_records(response)
    for is_prose, group in groupby(parts, lambda part: as_string(part.get("kind")) in _PROSE):
        if is_prose:
            text = "".join(map(_markdown, group)).strip()
            yield Entry("prose", text if text.strip("`\n") else "")  # an edit stands between bare fences
        else:
            for part in group:
                yield from _action(part, source)


def _markdown(part: Record) -> str:
    if reference := as_record(part.get("inlineReference")):
        name = part.get("name") or reference.get("name") or path_of(reference.get("uri") or reference)
        return as_string(name).replace("\\", "/").rpartition("/")[2]
    return as_string(part.get("value") or as_record(part.get("content")).get("value"))


def _action(part: Record, source: Source) -> Iterator[Entry]:
    kind = as_string(part.get("kind"))
    if kind == "toolInvocationSerialized":
        details, terminal = as_record(part.get("resultDetails")), as_record(part.get("toolSpecificData"))
        command = as_record(terminal.get("commandLine")).get("original") or terminal.get("command")
        arguments = {"command": command} if command else details.get("input")
        call = Call.of(part.get("toolId"), arguments or _label(part.get("invocationMessage")))
        id = as_string(part.get("toolCallId")) or None
        yield call.entry()._replace(key=id)
        outputs = [item.get("value") for item in as_records(details.get("output")) if item.get("isText")]
        output = text_of([*outputs, terminal.get("terminalCommandOutput")])
        state = as_record(terminal.get("terminalCommandState"))
        if output or "exitCode" in state or part.get("pastTenseMessage") or details.get("isError"):
            failed = details.get("isError") or state.get("exitCode")
            yield call.result(output or _label(part.get("pastTenseMessage")), failed=failed)._replace(key=id)
    elif kind in ("textEditGroup", "notebookEditGroup"):
        if path := path_of(part.get("uri")):
            yield Call("edit").result(path, files=[path])._replace(key=path)
    elif kind not in _BOOKKEEPING:
        source.unknown[kind] += 1


def _label(message: Any) -> str:
    return as_string(as_record(message).get("value") or message)
