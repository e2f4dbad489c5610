"""Claude.ai's data export: a list of conversations."""

from collections.abc import Iterator

from factstore.records import SPEECH, Kind
from factstore.text.markup import cut_elements
from factstore.text.normalise import digest
from factstore.text.times import BEGINNING
from factstore.transcripts.entry import (
    Call,
    Entry,
    Record,
    as_records,
    as_string,
    as_time,
    role_of,
    text_of,
)
from factstore.transcripts.source import Source

AGENT = "claude-ai"

_KINDS: dict[str, Kind] = {"human": "prompt", "assistant": "prose"}
_BLOCKS = ("text", "tool_use", "tool_result", "thinking", "token_budget", "image")


def recognises(source: Source) -> bool:
    return any("chat_messages" in record for record in source.head)


def read(source: Source) -> Iterator[Entry]:
    for conversation in source.records():
        session, messages = as_string(conversation.get("uuid")), as_records(conversation.get("chat_messages"))
        messages.sort(key=lambda message: as_time(message.get("created_at")) or BEGINNING)
        abandoned = _abandoned(messages, as_string(conversation.get("current_leaf_message_uuid")))
        for place, message in enumerate(messages):
            id = as_string(message.get("uuid"))
            for n, entry in enumerate(_entries(message, source)):
                yield entry._replace(
                    key=digest(id or (session, place), n),
                    session=session,
                    said_at=as_time(message.get("created_at")),
                    message_id=id or None,
                    void=id in abandoned and entry.kind in SPEECH,
                )


def _abandoned(messages: list[Record], leaf: str) -> set[str]:
    """Return the ids of the messages that an edit or a retry left behind. Older exports do not tell."""
    parents = {as_string(m.get("uuid")): as_string(m.get("parent_message_uuid")) for m in messages}
    if not parents or not all(list(parents.values())[1:]):
        return set()
    id = leaf if leaf in parents else next(reversed(parents))
    while id in parents:
        id = parents.pop(id)
    return set(parents)


def _entries(message: Record, source: Source) -> Iterator[Entry]:
    sender, blocks = role_of(message, "sender"), as_records(message.get("content"))
    source.unknown.update(t for block in blocks if (t := role_of(block, "type")) not in _BLOCKS)
    # With blocks, `text` repeats them and has the reasoning too.
    text = text_of([b for b in blocks if b.get("type") == "text"] if blocks else message.get("text"))
    if sender not in _KINDS:
        source.unknown[f"role {sender}"] += 1
    if sender == "assistant":
        text, attached = cut_elements(cut_elements(text, "antThinking")[0], "antArtifact")
    else:
        attached = text_of([file.get("extracted_content") for file in as_records(message.get("attachments"))])
    yield Entry(_KINDS.get(sender, "injected"), text, attached=attached)
    for block in blocks:
        if block.get("type") == "tool_use":
            yield Call.of(block.get("name"), block.get("input")).entry()
        elif block.get("type") == "tool_result":
            call = Call(as_string(block.get("name")))
            yield call.result(text_of(block.get("content")), failed=block.get("is_error"))
