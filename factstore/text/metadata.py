"""An app's own keys and values on facts and messages, and the filter that chooses by them."""

import json
import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from math import isfinite
from typing import Any, NamedTuple
from uuid import UUID

from factstore.errors import BadInputError
from factstore.text.normalise import digest, storable
from factstore.text.redaction import Redactor

Metadata = dict[str, Any]

_LONGEST = 10_000  # characters, as JSON
# In characters. Together they fit an index entry of PostgreSQL.
_LONGEST_KEY, _LONGEST_INDEXED = 100, 200
_DEEPEST = 20  # levels of lists and objects
_MOST_ASKED = 500  # values in a filter
_BOUNDS = ("gt", "gte", "lt", "lte")
_SIGN = 1 << 63
_DAY = re.compile(r"t\d{4}-\d\d-\d\d")  # as the index has it


def as_metadata(given: object) -> Metadata:
    """Return it as plain JSON values, or raise BadInputError. A date or a UUID becomes text."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise BadInputError('`metadata` must be keys with their values, such as {"plan": "pro"}.')
    metadata: Metadata = plain(given)
    if len(json.dumps(metadata, ensure_ascii=False)) > _LONGEST:
        raise BadInputError(f"`metadata` has at most {_LONGEST:,} characters as JSON. Store less.")
    return metadata


def plain(value: object, depth: int = _DEEPEST) -> Any:
    """Like `as_metadata`, at any length: what several versions of a fact were given adds up."""
    if depth < 0:
        raise BadInputError(f"Metadata has at most {_DEEPEST} levels. Flatten it.")
    if isinstance(value, Mapping):
        return {_key(key): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth - 1) for item in value]
    return _single(value)


def _key(key: object) -> str:
    if not (isinstance(key, str) and 0 < len(key) <= _LONGEST_KEY and key.isprintable()):
        raise BadInputError(f"A key of metadata is one line of 1 to {_LONGEST_KEY} characters of text.")
    return key


def _single(value: object) -> str | float | None:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, datetime) and value.tzinfo:
        with suppress(OverflowError):  # datetime.min and max, as the ends of a range
            value = value.astimezone(UTC)
    if isinstance(value, date):
        return value.isoformat()
    if (isinstance(value, int) and abs(value) < 2**64) or (isinstance(value, float) and isfinite(value)):
        return value
    if value is not None:
        raise BadInputError(
            f"Metadata cannot hold this {type(value).__name__}. "
            "Give text, a finite number of up to 64 bits, true, false, null or a date."
        )
    return None


def redacted(value: Any, redact: Redactor, keys: tuple[str, ...] = ()) -> Any:
    """Return metadata without its secrets. A value may be known for one only by a key above it, such as "password"."""
    if isinstance(value, dict):
        return {
            redact.mask(name)[:_LONGEST_KEY]: redacted(item, redact, (name, *keys))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [redacted(item, redact, keys) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = str(value)
    for key in keys or [""]:
        lead = f'{redact.mask(key)} = "'
        text = redact(f'{lead}{text}"').removeprefix(lead.lstrip()).removesuffix('"')
    return value if text == str(value) else text


def texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def entries(metadata: Metadata) -> Iterator[tuple[str, str]]:
    """Yield each key with each of its values, as the index has them. A list has several, and an object none."""
    for key, value in metadata.items():
        items = value if isinstance(value, list) else [value]
        found = (_sortable(item) for item in items if not isinstance(item, list | dict))
        yield from ((key, text) for text in dict.fromkeys(found))


def _sortable(value: str | float | None) -> str:
    """Return a letter for the value's type, and then a text that sorts as the value does, in every database."""
    if isinstance(value, str):
        return "t" + (value if len(value) <= _LONGEST_INDEXED else value[:_LONGEST_INDEXED] + digest(value))
    if value is None or isinstance(value, bool):
        return f"c{value}"
    (bits,) = struct.unpack(">Q", struct.pack(">d", abs(value)))
    lost = value - int(float(value)) if isinstance(value, int) else 0  # of a long id, in a float
    return f"n{_SIGN + (bits if value >= 0 else -bits):016x}{lost + 0x8000:04x}"


class Wanted(NamedTuple):
    """What one key must be: one of `values`, or if that is None, from `low` up to just before `high`."""

    key: str
    values: tuple[str, ...] | None
    low: str = ""
    high: str = ""

    def accepts(self, value: str) -> bool:
        return self.low <= value < self.high if self.values is None else value in self.values


@dataclass(frozen=True, slots=True)
class Selector:
    """A `where`. Metadata matches it if it has what is wanted of every key."""

    wanted: tuple[Wanted, ...]

    @classmethod
    def of(cls, where: object) -> "Selector | None":
        """Parse a filter. Return None for one that leaves nothing out."""
        if where is not None and not isinstance(where, Mapping):
            raise BadInputError('`where` must be keys with the values wanted, such as {"plan": "pro"}.')
        wanted = tuple(_wanted(_key(key), value) for key, value in (where or {}).items())
        if sum(len(each.values or "") + 1 for each in wanted) > _MOST_ASKED:
            raise BadInputError(f"`where` has at most {_MOST_ASKED} keys and values. Ask in several calls.")
        return cls(wanted) if wanted else None

    def matches(self, metadata: Metadata) -> bool:
        held = list(entries(metadata))
        return all(
            any(key == each.key and each.accepts(value) for key, value in held) for each in self.wanted
        )


def _wanted(key: str, asked: object) -> Wanted:
    if isinstance(asked, Mapping):
        return _range(key, asked)
    values = asked if isinstance(asked, list | tuple | set | frozenset) else [asked]
    if any(isinstance(value, Mapping | list) for value in values):
        raise BadInputError(
            f"`where` cannot be read for {key!r}. A list holds plain values, of which any may match. "
            "There is no AND, OR or NOT: every key must match."
        )
    return Wanted(key, tuple(_sortable(_single(value)) for value in values))


def _range(key: str, asked: Mapping[Any, object]) -> Wanted:
    if not asked or any(name not in _BOUNDS for name in asked):
        raise BadInputError(
            f"`where` cannot be read for {key!r}. Give a value, a list of values, "
            'or a range with gt, gte, lt and lte, such as {"gte": 5, "lt": 10}.'
        )
    bounds = {name: _sortable(_single(value)) for name, value in asked.items()}
    if (types := {bound[0] for bound in bounds.values()}) not in ({"t"}, {"n"}):
        raise BadInputError(f"The range for {key!r} must be of numbers, of texts or of dates.")
    (letter,) = types
    edges = {name: _just_after(bound) if name in ("gt", "lte") else bound for name, bound in bounds.items()}
    low = max(edges.get(name, letter) for name in ("gt", "gte"))
    return Wanted(key, None, low, min(edges.get(name, chr(ord(letter) + 1)) for name in ("lt", "lte")))


def _just_after(bound: str) -> str:
    """No text holds a NUL, so \\x01 is the least that can follow. A day takes in its times, which begin with T."""
    return bound + ("U" if _DAY.fullmatch(bound) else "\x01")
