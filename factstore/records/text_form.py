"""Shows results as plain text, the same way in every front end."""

from collections.abc import Sequence
from datetime import datetime
from functools import singledispatch
from itertools import groupby

from factstore.text.escaping import printable
from factstore.text.normalise import counted

MOST_SHOWN = 25  # items of a list, at a Python prompt or in a notebook


@singledispatch
def as_text(value: object) -> str:
    """Return a result as plain text. Each record's form is registered beside its class."""
    return str(value)


@singledispatch
def heading(value: object) -> str:
    """Return the line under which a record is listed, together with its neighbours that have the same one."""
    return ""


@as_text.register(list)
def _list(values: Sequence[object]) -> str:
    if values and heading(values[0]):
        return "\n\n".join(lines(title, *map(as_text, group)) for title, group in groupby(values, heading))
    texts = [as_text(value) for value in values]
    return ("\n\n" if any("\n" in text for text in texts) else "\n").join(texts)


def for_a_terminal(value: object) -> str:
    """Return a result as text that is safe to print, with a long list cut short."""
    if not isinstance(value, list):
        return printable(as_text(value))
    more = f"… and {len(value) - MOST_SHOWN:,} more" if len(value) > MOST_SHOWN else ""
    return printable(lines(as_text(value[:MOST_SHOWN]), more)) or "[]"


def lines(*parts: object) -> str:
    """Put each part on a line of its own. Empty and false parts are left out."""
    return "\n".join(str(part) for part in parts if part)


def remarks(*parts: object) -> str:
    """Return "  (one, two)" for the end of a line. Empty and false parts are left out."""
    text = ", ".join(str(part) for part in parts if part)
    return f"  ({text})" if text else ""


def utc_time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def rough_duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return f"about {counted(round(seconds / length), unit)}"
    return f"about {counted(max(round(seconds), 1), 'second')}"


def describe_pending(pending: int, parked: int = 0) -> str:
    text = f"{counted(pending, 'stretch', 'stretches')} of conversation"
    return f"{text}, {parked} parked after repeated failures" if parked else text
