"""The chats in the database of Cursor's editor. It calls a chat a composer, and a message a bubble."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from factstore.text import typed
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    TurnKeys,
    as_arguments,
    as_record,
    as_records,
    as_string,
    as_time,
    plain,
    text_of,
)
from factstore.transcripts.sidecars import path_of, workspace_folder
from factstore.transcripts.source import Source

AGENT = "cursor"

_USER, _ASSISTANT = 1, 2
# A range of keys uses the index, as LIKE would not. The database can have gigabytes.
_CHATS = "FROM cursorDiskKV AS chat WHERE key > 'composerData:' AND key < 'composerData;' AND value NOT NULL"
_BUBBLES = "FROM cursorDiskKV WHERE key > 'bubbleId:' || {0} || ':' AND key < 'bubbleId:' || {0} || ';'"


def recognises(source: Source) -> bool:
    return any({"composerId", "bubbles"} <= record.keys() for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    source.deletes_turns = True
    for chat in source.records():
        key, time, subagent = TurnKeys(), as_time(chat.get("createdAt")), bool(chat.get("subagentInfo"))
        for bubble in as_records(chat.get("bubbles")):
            time = as_time(bubble.get("createdAt") or bubble.get("timestamp")) or time
            for entry in _entries(bubble, source):
                entry = entry._replace(
                    kind="injected" if subagent and entry.kind == "prompt" else entry.kind,
                    session=as_string(chat.get("composerId")),
                    said_at=time,
                    cwd=as_string(chat.get("cwd")) or None,
                    subagent=subagent,
                )
                yield entry._replace(key=key(entry))


def _entries(bubble: Record, source: Source) -> Iterator[Entry]:
    text, tool = text_of(bubble.get("text") or bubble.get("rawText")), as_record(bubble.get("toolFormerData"))
    if bubble.get("type") == _USER:
        context = as_record(bubble.get("context"))
        chunks = [chunk.get("lines") for chunk in as_records(bubble.get("attachedCodeChunks"))]
        text, untyped = typed.split(text.strip())  # now, for the keys of the transcript's copy
        attached = text_of([untyped, context.get("selections"), context.get("terminalSelections"), chunks])
        yield Entry("injected" if bubble.get("isSimulatedMsg") else "prompt", text, attached=attached)
    elif bubble.get("type") != _ASSISTANT:
        source.unknown[f"message of type {as_string(bubble.get('type'))}"] += 1
    elif not bubble.get("isThought"):
        yield Entry("prose", text.strip())
    if tool.get("name") and tool.get("status") != "loading":
        call = Call.of(tool["name"], tool.get("rawArgs") or tool.get("params"))
        result = as_arguments(tool.get("result") or tool.get("error"))
        failed = tool.get("status") in ("error", "cancelled") or tool.get("userDecision") == "rejected"
        yield call.entry()
        output = text_of(result.get("output") or result.get("input")) or (plain(result) if result else "")
        yield call.result(output, failed=failed or result.get("exitCode"))


def list_sessions(db: sqlite3.Connection, path: Path) -> list[tuple[str, str | None, str, float]]:
    """Parse no JSON, since every run does this. Cursor replaces a row to change it, which gives a new rowid."""
    newest = f"SELECT max(rowid) {_BUBBLES.format('substr(chat.key, 14)')}"
    rows = db.execute(f"SELECT substr(key, 14), rowid, length(CAST(value AS BLOB)), ({newest}) {_CHATS}")
    changed = _last_change(path)
    return [(id, None, repr(stamp), changed) for id, *stamp in rows]


def _last_change(path: Path) -> float:
    return max(file.stat().st_mtime for file in (path, Path(f"{path}-wal")) if file.exists())


def stored_sessions(db: sqlite3.Connection, path: Path, only: str) -> Iterator[Record]:
    one = "FROM cursorDiskKV WHERE key = 'composerData:' || ?"
    query = f"SELECT substr(key, 14), CAST(value AS TEXT) {one if only else _CHATS}"
    for id, value in db.execute(query, [only] if only else []):
        chat = as_arguments(value)
        rows = db.execute(
            f"SELECT key, CAST(value AS TEXT) {_BUBBLES.format(':id')} ORDER BY rowid", {"id": id}
        )
        stored = {key.rpartition(":")[2]: as_arguments(value) for key, value in rows if value}
        # Bubbles that the chat no longer lists were taken back.
        listed = (as_string(h.get("bubbleId")) for h in as_records(chat.get("fullConversationHeadersOnly")))
        order = listed if "fullConversationHeadersOnly" in chat else stored
        bubbles = as_records(chat.get("conversation")) or [stored[key] for key in order if key in stored]
        if chat.get("status") == "generating" and bubbles and bubbles[-1].get("type") == _ASSISTANT:
            bubbles.pop()  # still streaming
        cwd = (
            path_of(as_record(chat.get("workspaceIdentifier")).get("uri"))
            or next(filter(None, (bubble.get("workspaceProjectDir") for bubble in bubbles)), None)
            or workspace_folder(path.parent)
            or _folders_of_chats(path.absolute().parent.parent, _last_change(path)).get(id)
        )
        yield chat | {"composerId": id, "bubbles": bubbles, "cwd": cwd}


@lru_cache(1)
def _folders_of_chats(user_folder: Path, as_of: float) -> dict[str, str | None]:
    """In older versions, only each workspace's own database says which chats are its."""
    folders: dict[str, str | None] = {}
    query = "SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = 'composer.composerData'"
    for path in user_folder.glob("workspaceStorage/*/state.vscdb"):
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
                rows = db.execute(query).fetchall()
        except sqlite3.Error:
            continue  # discovery opens it too, and reports it
        ids = (c.get("composerId") for (v,) in rows for c in as_records(as_arguments(v).get("allComposers")))
        folders |= dict.fromkeys(map(as_string, ids), workspace_folder(path.parent))
    return folders
