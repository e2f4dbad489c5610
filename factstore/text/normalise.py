"""Small helpers for text that is stored or shown."""

import hashlib
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from factstore.errors import BadInputError

LONGEST_NAME = 250  # characters of a scope or a session, so that both fit an index entry of PostgreSQL


def storable(text: str) -> str:
    """Remove what a database refuses (NUL, lone surrogates), and use one kind of line end."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "").replace("\r\n", "\n")


def session_name(name: object) -> str:
    if len(str(name)) > LONGEST_NAME:
        raise BadInputError(
            f"A session's name has at most {LONGEST_NAME} characters. Shorten {str(name)[:40]!r}…."
        )
    return storable(str(name))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, width: int) -> str:
    """Return one line of at most `width` characters, cut between words where there are any."""
    text = one_line(text[: width * 8])
    if len(text) <= width:
        return text
    space = text.rfind(" ", width // 2, width)
    return text[: space if space > 0 else width - 1] + "…"


def digest(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """Return a copy of a record, list or dict with `change` applied to each text in it."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [map_texts(item, change) for item in value]
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: map_texts(getattr(value, f.name), change) for f in fields(value)})
    return value
