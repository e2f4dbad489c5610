"""Reads and edits JSON that may have comments and trailing commas. An edit keeps the comments and the layout.

They are replaced with as many spaces, so that the standard parser reads the rest at the same offsets.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_NEXT_VALUE = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


def without_comments(text: str) -> str:
    return _blanked(_COMMENT, text)


def loads(text: str) -> Any:
    """Parse the text. One that holds no value is an empty object."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def commented_keys(text: str) -> list[str]:
    """Return the keys of the outermost object whose values hold a comment."""
    plain = _plain(text)
    items = _items(plain, plain.index("{")) if plain.strip() else []
    return [str(item.key) for item in items if _comments(text[item.value_start : item.end])]


def edited(text: str, value: dict[str, Any]) -> str:
    """Return the text of an object, changed only as far as is needed to make it hold `value`."""
    indent = re.search(r'^([ \t]+)"', without_comments(text), re.MULTILINE)
    editor = _Editor(text, indent[1] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    if not _plain(text).strip():
        editor.text = f"{text.rstrip()}{editor.newline}{{}}{editor.newline}".lstrip()
    editor.change(_plain(editor.text).index("{"), value)
    return editor.text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)


def _plain(text: str) -> str:
    return _blanked(_TRAILING_COMMA, without_comments(text))


def _comments(text: str) -> list[str]:
    return list(filter(None, _COMMENT.findall(text)))


@dataclass(frozen=True, slots=True)
class _Item:
    """A member of an object, or an element of an array."""

    key: str | int
    value: Any
    start: int
    value_start: int
    end: int


def _items(plain: str, opening: int) -> list[_Item]:
    """Return what is in the object or array whose bracket is at `opening`."""
    items: list[_Item] = []
    start = _next_value(plain, opening + 1)
    while plain[start] not in "]}":
        key, after_key = _decode(plain, start) if plain[opening] == "{" else (len(items), start)
        value_start = _next_value(plain, after_key)
        value, end = _decode(plain, value_start)
        items.append(_Item(key, value, start, value_start, end))
        start = _next_value(plain, end)
    return items


def _next_value(plain: str, position: int) -> int:
    gap = _NEXT_VALUE.match(plain, position)
    return gap.end() if gap else position


@dataclass(slots=True)
class _Editor:
    text: str
    indent: str
    newline: str

    def change(self, start: int, new: Any) -> None:
        """Make the value at `start` equal to `new`. Nothing before `start` moves."""
        old, end = _decode(_plain(self.text), start)
        if type(old) is not type(new) or not isinstance(new, dict | list):
            self._rewrite(start, end, json.dumps(new, ensure_ascii=False))
            return
        items = _items(_plain(self.text), start)
        while unwanted := _first_unwanted(items, new):
            self._remove(start, unwanted, items)
            items = _items(_plain(self.text), start)
        wanted: dict[Any, Any] = new if isinstance(new, dict) else dict(enumerate(new))
        present = {item.key: item for item in items}  # of two with one key, the last counts
        for item in sorted(present.values(), key=lambda item: -item.start):
            if item.value != wanted[item.key]:
                self.change(item.value_start, wanted[item.key])
        for key, value in wanted.items():
            if key not in present:
                self._append(start, f"{json.dumps(key)}: " if isinstance(key, str) else "", value)

    def _append(self, opening: int, label: str, value: Any) -> None:
        plain = _plain(self.text)
        items, closing = _items(plain, opening), _decode(plain, opening)[1] - 1
        after_last = len(self.text[:closing].rstrip())  # after a comment too, which stays with its line
        has_lines = "\n" in self.text[opening:closing]
        has_trailing_comma = bool(items) and self._comma_after(items[-1]) is not None
        if items and not has_lines:
            added = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            starts_its_line = items and "\n" in self.text[opening : items[-1].start]
            margin = self._margin(items[-1].start) if starts_its_line else self._margin(opening) + self.indent
            lines = f"\n{label}{json.dumps(value, indent=self.indent, ensure_ascii=False)}"
            added = lines.replace("\n", self.newline + margin)
        ending = "" if items or has_lines else self.newline + self._margin(opening)
        self._splice(after_last, after_last, added + ("," if has_trailing_comma else "") + ending)
        if items and not has_trailing_comma:
            self._splice(items[-1].end, items[-1].end, ",")

    def _remove(self, opening: int, item: _Item, items: list[_Item]) -> None:
        if (comma := self._comma_after(item)) is not None:
            self._splice(comma, comma + 1, "")
        start = len(self.text[: item.start].rstrip())
        ends_its_line = re.match(r"[ \t]*\r?\n", self.text[item.end :])
        if _comments(self.text[item.start : item.end]) or (
            "\n" in self.text[start : item.start] and not ends_its_line
        ):
            start = item.start  # what is left must not be joined to the line before, which may be a comment
        self._rewrite(start, item.end, "")
        if comma is None and items[1:] and (comma := self._comma_after(items[-2])) is not None:
            self._splice(comma, comma + 1, "")
        if empty := re.match(r"\s+(?=[\]}])", self.text[opening + 1 :]):
            self._splice(opening + 1, opening + 1 + empty.end(), "")

    def _rewrite(self, start: int, end: int, new: str) -> None:
        """Replace a span, but keep the comments in it, each on its own line."""
        line_break = self.newline + self._margin(start)
        self._splice(start, end, line_break.join([*_comments(self.text[start:end]), new]))

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]

    def _comma_after(self, item: _Item) -> int | None:
        comma = re.match(r"\s*,", without_comments(self.text[item.end :]))
        return item.end + comma.end() - 1 if comma else None

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line.removesuffix(line.lstrip(" \t"))


def _first_unwanted(items: list[_Item], new: dict[str, Any] | list[Any]) -> _Item | None:
    if isinstance(new, dict):
        return next((item for item in items if item.key not in new), None)
    if len(items) <= len(new):
        return None
    return next((item for item, value in zip(items, new, strict=False) if item.value != value), items[-1])
