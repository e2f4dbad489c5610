"""Finds turns, tool calls and results in messages of OpenAI's chat API and of Anthropic's."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from factstore.text import wrapper
from factstore.text.budget import tokens
from factstore.text.pointer import pointer
from factstore.transcripts.entry import (
    Call,
    Record,
    as_record,
    as_records,
    as_string,
    plain,
    role_of,
    text_of,
)

_KEPT_RESULTS = 3  # of each tool
_WORTH_SAVING = 2000  # characters
_MEDIA = ("image", "image_url", "input_image", "input_audio", "document", "file")
_MEDIA_TOKENS = 1500


def size(value: Any) -> int:
    """Estimate the tokens of messages, or of tools' definitions."""
    if isinstance(value, dict):
        return (
            _MEDIA_TOKENS
            if value.get("type") in _MEDIA and not text_of(value)
            else 2 + size(list(value.values()))
        )
    return sum(map(size, value)) if isinstance(value, list | tuple) else tokens(plain(value))


def is_system(message: Record) -> bool:
    return role_of(message) in ("system", "developer")


def _blocks(message: Record, type_: str) -> list[Record]:
    return [block for block in as_records(message.get("content")) if block.get("type") == type_]


def _calls(message: Record) -> list[Record]:
    return as_records(message.get("tool_calls")) + _blocks(message, "tool_use")


def _results(message: Record) -> list[Record]:
    return [message] if role_of(message) == "tool" else _blocks(message, "tool_result")


def cuts(messages: Sequence[Record]) -> list[int]:
    """Return where the kept part may begin, latest first: at the end of a finished turn, or at a user's."""
    starts = [n for n, message in enumerate(messages) if role_of(message) == "user" and not _results(message)]
    over = bool(messages) and role_of(messages[-1]) == "assistant" and not _calls(messages[-1])
    if over:
        starts.append(len(messages))
    return starts[::-1] or [0]


def earlier_summary(messages: Sequence[Record]) -> str:
    texts = (text_of(message.get("content")) for message in messages if role_of(message) == "user")
    return next((text for text in texts if text.startswith(f"<{wrapper.TAG}>") and "\nSession: " in text), "")


def newest_first(messages: Sequence[Record]) -> Iterator[tuple[Record, Record, Call]]:
    """Return each result as (message, result, call). Ids can repeat, so it answers the last call before it."""
    calls: dict[str, Call] = {}
    found: list[tuple[Record, Record, Call]] = []
    for message in messages:
        found += [
            (message, r, calls.get(as_string(r.get("tool_call_id") or r.get("tool_use_id")), Call()))
            for r in _results(message)
        ]
        for call in _calls(message):
            used = as_record(call.get("function")) or call
            arguments = used.get("arguments") or used.get("input")
            calls[as_string(call.get("id"))] = Call.of(used.get("name"), arguments)
    return reversed(found)


def offload(
    messages: Sequence[Record], mark_of: Callable[[Record, str], str], keep: int = _KEPT_RESULTS
) -> int:
    """Replace each tool's long results by pointers, in place, but for its newest `keep`. Return how many."""
    seen: Counter[str] = Counter()
    moved = 0
    for message, result, call in newest_first(messages):
        seen[call.name] += 1
        text = text_of(result.get("content"))
        has_media = any(part.get("type") in _MEDIA for part in as_records(result.get("content")))
        if (
            seen[call.name] > keep
            and not has_media
            and len(text) - len(pointer("0" * 20, len(text))) >= _WORTH_SAVING
        ):
            result["content"] = pointer(mark_of(message, text), len(text))
            moved += 1
    return moved
