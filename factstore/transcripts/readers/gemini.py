"""Gemini CLI's chats: one JSON object, or a JSONL log in which a repeated id updates a message."""

from collections.abc import Iterator
from datetime import timedelta

from factstore.text.markup import cut_elements
from factstore.text.normalise import digest
from factstore.transcripts.branch import Branch
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    as_record,
    as_records,
    as_string,
    as_time,
    in_utc,
    plain,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "gemini"

_FILES = "--- Content from referenced files ---"
_RERECORDED_WITHIN = timedelta(seconds=2)  # messages this close to a compression's snapshot are copies


def recognises(source: Source) -> bool:
    return any({"sessionId", "projectHash"} <= record.keys() for record in source.head[:2])


def read(source: Source) -> Iterator[Entry]:
    session, subagent, compressed_at, is_snapshot = "", False, None, False
    branch = Branch()
    for record in source.records():
        yield from branch.back_to_before(as_string(record.get("$rewindTo")))
        session = session or as_string(record.get("sessionId"))
        subagent = subagent or record.get("kind") == "subagent"
        restated = as_records(as_record(record.get("$set")).get("messages"))
        single = [record] if "type" in record else []
        if not (single or record.keys() & {"sessionId", "$set", "$rewindTo"}):
            source.unknown[next(iter(record), "")] += 1
        for message in restated or as_records(record.get("messages")) or single:
            type_, id, time = role_of(message, "type"), message.get("id"), as_time(message.get("timestamp"))
            if type_ not in ("user", "gemini", "info", "warning", "error"):
                source.unknown[type_] += 1
                continue
            # Nobody said a subagent's prompt, or the fixed reply that follows a snapshot.
            injected = subagent if type_ == "user" else is_snapshot
            is_snapshot = text_of(message.get("content")).lstrip().startswith("<state_snapshot>")
            compressed_at = time if is_snapshot else compressed_at
            copied = bool(time and compressed_at and abs(time - compressed_at) <= _RERECORDED_WITHIN)
            entries = [
                entry._replace(
                    kind="injected" if injected and slot == "said" else entry.kind,
                    key=digest(session, id or (in_utc(time), entry.text), slot),
                    session=session,
                    said_at=time,
                    message_id=as_string(id) or None,
                    subagent=subagent,
                    echo=bool(restated) or copied,
                )
                for slot, entry in _entries(type_, message)
            ]
            yield from branch.add(entries, as_string(id))


def _entries(type_: str, message: Record) -> Iterator[tuple[str, Entry]]:
    text = text_of(message.get("content"))
    if type_ == "user":
        text, injected = cut_elements(text, "session_context", "hook_context", "state_snapshot")
        text, _, files = text.partition(_FILES)
        yield "injected", Entry("injected", injected + files)
        yield "said", Entry("prompt", text_of(message.get("displayContent")) or text)
    else:
        yield "said", Entry("prose" if type_ == "gemini" else "injected", text)
    for n, use in enumerate(as_records(message.get("toolCalls"))):
        call = Call.of(use.get("name"), use.get("args"))
        yield f"call {n}", call.entry()
        if use.get("status") in ("success", "error", "cancelled"):
            responses = [
                as_record(p.get("functionResponse")).get("response") for p in as_records(use.get("result"))
            ]
            output = "\n".join(
                plain(value) for response in responses for value in as_record(response).values()
            )
            failed = use["status"] != "success" or (
                call.name == "run_shell_command" and _has_nonzero_exit(output)
            )
            yield f"result {n}", call.result(output or text_of(use.get("resultDisplay")), failed=failed)


def _has_nonzero_exit(output: str) -> bool:
    code = output.rpartition("\nExit Code: ")[2][:1] if "\nExit Code: " in output else ""
    return code.isdigit() and code != "0"
