"""opencode's exports, and its database. A fork gets new ids but keeps the times, so keys use the times."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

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

AGENT = "opencode"

_BOOKKEEPING = (
    "step-start",
    "step-finish",
    "reasoning",
    "snapshot",
    "file",
    "agent",
    "retry",
    "compaction",
    "subtask",
)
_NOT_SAID = ("system", "synthetic", "compaction", "shell", "skill")


def recognises(source: Source) -> bool:
    ids = (as_string(as_record(record["info"]).get("id")) for record in source.head if "info" in record)
    return any(id.startswith("ses_") or not source.start for id in ids)  # a database has no text


def read(source: Source) -> Iterator[Entry]:
    source.deletes_turns = True
    for export in source.records():
        session, messages, key = as_record(export.get("info")), as_records(export.get("messages")), Keys()
        messages = [_as_version_1(message) if "type" in message else message for message in messages]
        subagent = bool(session.get("parentID"))
        for message in messages:
            info = as_record(message.get("info"))
            time = as_record(info.get("time"))
            said_at = as_time(time.get("created"))
            if "parts" not in message:
                source.unknown["message without parts"] += 1
            for part in as_records(message.get("parts")):
                unfinished = as_record(part.get("time")).keys() == {"start"} and not time.get("completed")
                if unfinished and message is messages[-1]:  # still streaming
                    continue
                for entry in _entries(info, part, subagent, source):
                    yield entry._replace(
                        key=key(in_utc(said_at) or info.get("id"), entry),
                        session=as_string(session.get("id")),
                        said_at=said_at,
                        message_id=as_string(info.get("id")) or None,
                        cwd=as_string(
                            session.get("directory") or as_record(session.get("location")).get("directory")
                        )
                        or None,
                        subagent=subagent,
                    )


def _as_version_1(message: Record) -> Record:
    """Convert a message of version 2, which has a type where it had a role, and no parts."""
    type_ = role_of(message, "type")
    if type_ == "assistant":
        parts = [_as_part(block) for block in as_records(message.get("content"))]
    elif type_ == "user" or type_ in _NOT_SAID:
        text = text_of([message.get(field) for field in ("text", "summary", "command", "output")])
        parts = [{"type": "text", "text": text, "synthetic": type_ != "user"}]
    else:
        parts = [] if type_.endswith("-switched") else [{"type": type_}]
    return {"info": {"id": message.get("id"), "role": type_, "time": message.get("time")}, "parts": parts}


def _as_part(block: Record) -> Record:
    if block.get("type") != "tool":
        return block
    state = as_record(block.get("state"))
    output = state.get("content") or state.get("output") or as_record(state.get("error")).get("message")
    return {
        "type": "tool",
        "tool": block.get("name") or block.get("tool"),
        "state": state | {"output": output},
    }


def _entries(info: Record, part: Record, subagent: bool, source: Source) -> Iterator[Entry]:
    type_, state = as_string(part.get("type")), as_record(part.get("state"))
    if type_ == "text":
        by_user = role_of(info) == "user"
        injected = (
            part.get("synthetic")
            or part.get("ignored")
            or info.get("summary") is True
            or (by_user and subagent)
        )
        yield Entry("injected" if injected else "prompt" if by_user else "prose", text_of(part))
    elif type_ == "tool":
        call = Call.of(part.get("tool"), state.get("input"))
        if state.get("status") not in ("pending", "streaming"):  # its input is still arriving
            yield call.entry()
        if state.get("status") in ("completed", "error"):
            failed = state["status"] == "error" or as_record(state.get("metadata")).get("exit")
            yield call.result(text_of(state.get("output") or state.get("error")), failed=failed)
    elif type_ == "patch":
        files = text_of(part.get("files"))
        yield Call("patch").result(files, files=files.splitlines())
    elif type_ not in _BOOKKEEPING:
        source.unknown[type_] += 1


def list_sessions(db: sqlite3.Connection, tables: set[str]) -> list[tuple[str, str | None, str, float]]:
    """An upgraded database keeps the stale tables of version 1, so those of version 2 come first."""
    if "session_v2" in tables:
        last = "FROM session_message WHERE session_id = session_v2.id ORDER BY seq DESC LIMIT 1"
        query = f"""
            SELECT id, directory, max(time_updated, coalesce((SELECT time_updated {last}), 0)), (SELECT seq {last})
            FROM session_v2"""
        return [(id, cwd, f"{changed}:{seq}", changed / 1000) for id, cwd, changed, seq in db.execute(query)]
    latest = "SELECT coalesce(max(time_updated), 0) FROM part WHERE session_id = session.id"
    rows = db.execute(f"SELECT id, directory, max(time_updated, ({latest})) FROM session")
    return [(id, cwd, str(changed), changed / 1000) for id, cwd, changed in rows]


def stored_sessions(db: sqlite3.Connection, tables: set[str], only: str) -> Iterator[Record]:
    """Yield the session `only`, or all if that is empty, in the shape of an export."""
    table, messages = ("session_v2", _messages_2) if "session_v2" in tables else ("session", _messages_1)
    query = f"SELECT id, directory, parent_id FROM {table} WHERE ? IN ('', id) ORDER BY rowid"
    for id, directory, parent in db.execute(query, [only]).fetchall():
        yield {"info": {"id": id, "directory": directory, "parentID": parent}, "messages": messages(db, id)}


def _messages_1(db: sqlite3.Connection, session: str) -> list[Record]:
    parts = defaultdict(list)
    query = "SELECT message_id, data FROM part WHERE session_id = ? AND json_valid(data) ORDER BY id"
    for message, data in db.execute(query, [session]):
        parts[message].append(json.loads(data))
    query = "SELECT id, data FROM message WHERE session_id = ? AND json_valid(data) ORDER BY time_created, id"
    return [
        {"info": {**as_record(json.loads(data)), "id": message}, "parts": parts[message]}
        for message, data in db.execute(query, [session])
    ]


def _messages_2(db: sqlite3.Connection, session: str) -> list[Record]:
    query = (
        "SELECT id, type, data FROM session_message WHERE session_id = ? AND json_valid(data) ORDER BY seq"
    )
    rows = db.execute(query, [session])
    return [{**as_record(json.loads(data)), "id": id, "type": type_} for id, type_, data in rows]
