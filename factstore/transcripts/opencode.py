"""opencode's exports, and its database. A fork gets new ids but keeps the times, so keys use the times."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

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


def recognises(source: Source) -> bool:
    return any(
        as_string(as_record(record.get("info")).get("id")).startswith("ses_") for record in source.head
    )


def read(source: Source) -> Iterator[Entry]:
    for export in source.records():
        session, messages, key = as_record(export.get("info")), as_records(export.get("messages")), Keys()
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
                        cwd=as_string(session.get("directory")) or None,
                        subagent=subagent,
                    )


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
        if state.get("status") != "pending":  # its input is still arriving
            yield call.entry()
        if state.get("status") in ("completed", "error"):
            failed = state["status"] == "error" or as_record(state.get("metadata")).get("exit")
            yield call.result(text_of(state.get("output") or state.get("error")), failed=failed)
    elif type_ == "patch":
        files = text_of(part.get("files"))
        yield Call("patch").result(files, files=files.splitlines())
    elif type_ not in _BOOKKEEPING:
        source.unknown[type_] += 1


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True))


def list_sessions(path: Path) -> list[tuple[str, str, int]]:
    """Return each session's id, its folder, and when it last changed, in epoch milliseconds."""
    with _connect(path) as db:
        latest = "SELECT coalesce(max(time_updated), 0) FROM part WHERE session_id = session.id"
        return db.execute(f"SELECT id, directory, max(time_updated, ({latest})) FROM session").fetchall()


def stored_sessions(path: Path, only: str) -> Iterator[Record]:
    """Yield the session `only`, or all if that is empty, in the shape of an export."""
    with _connect(path) as db:
        db.execute("BEGIN")
        query = "SELECT id, directory, parent_id FROM session WHERE ? IN ('', id) ORDER BY time_created"
        for id, directory, parent in db.execute(query, [only]).fetchall():
            parts = defaultdict(list)
            query = "SELECT message_id, data FROM part WHERE session_id = ? AND json_valid(data) ORDER BY id"
            for message, data in db.execute(query, [id]):
                parts[message].append(json.loads(data))
            query = "SELECT id, data FROM message WHERE session_id = ? AND json_valid(data) ORDER BY time_created, id"
            messages = [
                {"info": {**as_record(json.loads(data)), "id": message}, "parts": parts[message]}
                for message, data in db.execute(query, [id])
            ]
            yield {"info": {"id": id, "directory": directory, "parentID": parent}, "messages": messages}
