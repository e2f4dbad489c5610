"""ChatGPT's data export: each conversation is a tree, and only the branch that was kept is read."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

from factstore.errors import TranscriptError
from factstore.records import Kind
from factstore.text.normalise import digest
from factstore.transcripts.entry import (
    KEY_CHARACTERS,
    Entry,
    Record,
    as_record,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.source import LARGEST_DOCUMENT, Source, TextSource

AGENT = "chatgpt"

_KINDS: dict[str, Kind] = {"user": "prompt", "assistant": "prose", "tool": "result"}


def recognises(source: Source) -> bool:
    return any({"mapping", "current_node"} <= record.keys() for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    for conversation in source.records():
        session = as_string(
            conversation.get("conversation_id") or conversation.get("id") or conversation.get("title")
        )
        time = as_time(conversation.get("create_time"))
        for id, message in _kept_branch(conversation):
            time = as_time(message.get("create_time")) or time
            if message and (role := role_of(as_record(message.get("author")))) not in (*_KINDS, "system"):
                source.unknown[f"role {role}"] += 1
            if entry := _entry(message):
                yield entry._replace(
                    key=digest(id, entry.text[:KEY_CHARACTERS]), session=session, said_at=time, message_id=id
                )


def _kept_branch(conversation: Record) -> Iterator[tuple[str, Record]]:
    nodes, id = as_record(conversation.get("mapping")), as_string(conversation.get("current_node"))
    branch: dict[str, Record] = {}
    while id in nodes and id not in branch:
        branch[id] = as_record(as_record(nodes[id]).get("message"))
        id = as_string(as_record(nodes[id]).get("parent"))
    return reversed(branch.items())


def _entry(message: Record) -> Entry | None:
    author, content = as_record(message.get("author")), as_record(message.get("content"))
    if content.get("content_type") in ("thoughts", "reasoning_recap"):
        return None
    text = text_of(
        [content.get(field) for field in ("parts", "text", "result", "user_profile", "user_instructions")]
    )
    kind, recipient = _KINDS.get(role_of(author), "injected"), as_string(message.get("recipient"))
    hidden = as_record(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if kind == "prose" and recipient not in ("all", ""):
        return Entry("call", text, name=recipient)
    if kind != "result" and (hidden or content.get("content_type") not in ("text", "multimodal_text", None)):
        kind = "injected"
    return Entry(kind, text, name=as_string(author.get("name")) or None)


def zipped_conversations(name: str, stream: IO[bytes], errors: list[str]) -> Iterator[Record]:
    """Yield the conversations of a zipped export. Claude.ai gives its file the same name."""
    with zipfile.ZipFile(stream) as export:
        for member in export.namelist():
            if re.fullmatch(r"(.*/)?conversations(-\d+)?\.json", member):
                if export.getinfo(member).file_size > LARGEST_DOCUMENT:
                    raise TranscriptError(f"{name}, {member} has over {LARGEST_DOCUMENT:,} bytes. Split it.")
                with export.open(member) as file:
                    source = TextSource(f"{name}, {member}", file)
                    yield from source.records()
                    errors += source.errors
