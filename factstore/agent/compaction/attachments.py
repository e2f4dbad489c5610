"""Attaches to a summary the files that the agent read last, as it read them. No file is opened."""

import re
from collections.abc import Callable, Iterator, Sequence

from factstore.agent.compaction import shapes
from factstore.storage.database import Tx
from factstore.storage.tables import lookup
from factstore.text.budget import tokens
from factstore.text.escaping import for_context
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Call, Record, as_string, plain, text_of

HEADING = "File that you read, as it was then:"
_ATTACHED = re.compile(rf'(?m)^{HEADING} (.+) \(id "(\w{{20}})"\)$')
_FALSE_HEADING = re.compile(rf"(?m)^(?={HEADING})")
_READ_TOOLS = ("read", "read_file", "readfile", "read_text_file", "view", "view_file", "open_file", "cat")
_PATHS = ("file_path", "filePath", "path", "absolute_path", "target_file", "filename", "file")

MarkOf = Callable[[Record, str], str]


def without(summary: str) -> str:
    return summary.partition(f"\n{HEADING}")[0]


def _path_read(call: Call) -> str:
    arguments = call.arguments or {}
    reads = call.name.lower().rpartition("__")[2] in _READ_TOOLS or arguments.get("command") == "view"
    return next(filter(None, (as_string(arguments.get(name)) for name in _PATHS)), "") if reads else ""


def _last_reads(
    messages: Sequence[Record], cut: int, earlier: str, mark_of: MarkOf
) -> Iterator[tuple[str, str]]:
    """Yield the path and mark of each file's last read before `cut`, newest first.

    A file that a later call names is left out, since that call may have changed it.
    """
    kept = set(map(id, messages[cut:]))
    seen: set[str] = set()
    later_calls = ""

    def is_fresh(path: str) -> bool:
        name = re.escape(re.split(r"[/\\]", path)[-1])
        return path not in seen and not re.search(rf"(?<![\w.-]){name}(?![\w-])", later_calls)

    for message, result, call in shapes.newest_first(messages):
        if not (path := _path_read(call)):
            later_calls += "\n".join(["", *map(plain, (call.arguments or {}).values())])
        elif not result.get("is_error"):
            text = text_of(result.get("content"))
            if text and is_fresh(path) and id(message) not in kept:
                yield path, pointed_at(text) or mark_of(message, text)
            seen.add(path)
    yield from ((path, mark) for path, mark in _ATTACHED.findall(earlier) if is_fresh(path))


def _attachment(path: str, mark: str, text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    body = _FALSE_HEADING.sub(r"\\", text.replace("\r\n", "\n"))
    return for_context(f'{HEADING} {path} (id "{mark}")\n{fence}\n{body}\n{fence}')


def last_read(
    tx: Tx, messages: Sequence[Record], cut: int, earlier: str, mark_of: MarkOf, room: int
) -> list[str]:
    """Return the whole files that fit `room` tokens. They come from the store, so what was forgotten stays out."""
    found = (
        _attachment(path, mark, tx.redact.mask(stored.text))
        for path, mark in _last_reads(messages, cut, earlier, mark_of)
        if path.isprintable()
        for stored in lookup.by_pointer(tx, mark)[:1]
    )
    attached = []
    for text in found if room > 0 else ():
        if (size := tokens(f"{text}\n")) <= room:
            attached.append(text)
            room -= size
    return attached
