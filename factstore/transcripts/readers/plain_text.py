"""Text in which each turn begins with a label, such as "User:" or "Assistant:"."""

import re
from collections.abc import Iterator

from click import unstyle

from factstore.transcripts.entry import Entry
from factstore.transcripts.message_list import KINDS
from factstore.transcripts.source import Source

AGENT = "text"

_LABEL = re.compile(rf"(?:#+ )?\**({'|'.join(KINDS)})\** ?[:：]\**[ \t]*", re.IGNORECASE)


def recognises(source: Source) -> bool:
    """Accept text that opens with a label, or that has a title and then both speakers."""
    labels = [_LABEL.match(line.lstrip()) for line in source.start.split("\n") if line.strip()]
    kinds = {KINDS[label[1].lower()] for label in labels if label}
    return "prompt" in kinds and (bool(labels[0]) or (any(labels[:5]) and "prose" in kinds))


def read(source: Source) -> Iterator[Entry]:
    role, lines, fenced = "system", [""], False
    coloured = False  # else the codes are part of what was said
    for number, line in source.lines():
        coloured = coloured or bool(not _LABEL.match(line) and _LABEL.match(unstyle(line)))
        line = unstyle(line) if coloured else line
        label = _LABEL.match(line.lstrip() if number == 1 else line)
        if label and label[1].lower() in KINDS and not fenced:
            yield Entry(KINDS[role], "".join(lines).strip())
            role, lines = label[1].lower(), [label.string[label.end() :]]
        elif line.endswith("\n") or not any(name.startswith(line.lower()) for name in KINDS):
            lines.append(line)  # else it is a label that is still being written
        fenced ^= lines[-1].lstrip().startswith("```") and lines[-1].count("```") == 1
    yield Entry(KINDS[role], "".join(lines).strip())
