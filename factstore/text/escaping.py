"""Stored text, made harmless for each kind of output.

| Output                     | Function      |
|----------------------------|---------------|
| A terminal                 | `printable`   |
| JSON for an agent          | `for_json`    |
| Markdown                   | `markdown`    |
| The context of a prompt    | `for_context` |
| A request to our own model | `for_model`   |
"""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from factstore.text.budget import head, tokens
from factstore.text.normalise import one_line

if TYPE_CHECKING:
    import regex

TAG = "factstore-memory"  # of the wrapper around remembered text

_ASCII_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_SPELLED = r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})"
_JOINING_SCRIPTS = (
    "Arabic Syriac Nko Mongolian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam "
    "Sinhala Tibetan Myanmar Khmer"
)


@cache
def _invisible() -> "regex.Pattern[str]":
    """Matches an invisible character, or in group 1 those that shape the visible text before them."""
    import regex

    scripts = "".join(rf"\p{{scx={name}}}" for name in _JOINING_SCRIPTS.split())
    flags = "|".join("".join(chr(0xE0000 + ord(c)) for c in name) for name in ("gbeng", "gbsct", "gbwls"))
    needed = [
        r"(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]",
        r"(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})",
        r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
        rf"(?<=\U0001f3f4)(?:{flags})\U000e007f",  # the only three flags that are written with tags
        rf"(?<=[[{scripts}]&&[\p{{L}}\p{{M}}]--\p{{DI}}--\p{{scx=Latin}}])[\u200c\u200d]",
        r"(?<=[\p{Mongolian}&&\p{L}])[\u180b-\u180f]",
    ]
    invisible = r"[[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{DI}]--[\t\n]]"
    return regex.compile(rf"(?={invisible})(?:({'|'.join(needed)})|.)", regex.VERSION1 | regex.DOTALL)


def printable(text: str) -> str:
    """Spell out control and invisible characters, but for those that emoji and some scripts need."""
    if text.isascii():
        return _ASCII_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
    return _invisible().sub(lambda found: found[1] or ascii(found[0])[1:-1], text)


def without_colours(text: str) -> str:
    """Remove a terminal's colour codes."""
    return re.sub(r"\x1b\[[\d;]*[mK]", "", text)


def for_json(text: str) -> str:
    """JSON text with its invisible characters written as escapes."""
    return (
        text
        if text.isascii()
        else _invisible().sub(lambda found: found[1] or json.dumps(found[0])[1:-1], text)
    )


def _character(spelled: str) -> str:
    return chr(int(spelled[2:], 16))


# What would open a comment, or pass for one of our tags, even for a reader that knows no Markdown.
_OUR_MARKUP = rf"<(?=!|[\s/]*(?i:{TAG}))"
_MARKUP = re.compile(
    r"(?<!`)`(?P<code>[^`]+)`(?![`@])"
    r"|(?<![^\W_])(?P<path>@[\w@./~-]+)(?P<tick>`?)"
    rf"|(?P<ours>{_OUR_MARKUP})"
    r"|[\\`*\[<>~]|\](?=[(\[:])|&(?=#?\w+;)|(?<![^\W_])[_@]|_(?![^\W_])|(?<!\S)#"
)
_STARTS_A_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=|:]))")
_UNSAFE_IN_CODE = re.compile(rf"{_OUR_MARKUP}|\s@")
_ESCAPED_MARKUP = re.compile(
    rf"`(?P<doubled>`@[^`]*`)`|`(?P<path>@[^`]*)`|`[^`]+`|(?P<spelled>{_SPELLED})|\\(?P<sign>.)|(?P<ours>&lt;)"
)


def markdown(text: str) -> str:
    """One line of Markdown that shows `text` and does nothing else. Code spans stay code spans.

    Agents read the file that a bare `@path` names, so it becomes a code span.
    """
    return printable(_STARTS_A_BLOCK.sub(r"\g<0>\\", _MARKUP.sub(_escaped_markup, one_line(text))))


def _escaped_markup(found: re.Match[str]) -> str:
    if code := found["code"]:
        if _UNSAFE_IN_CODE.search(code) or printable(code) != code:
            return f"\\`{_MARKUP.sub(_escaped_markup, code)}\\`"
        # Doubled, it renders the same, and `from_markdown` can tell it from a bare path.
        return f"`{found[0]}`" if code.startswith("@") else found[0]
    if found["path"]:
        return f"`{found['path']}`" + ("\\`" if found["tick"] else "")
    return "&lt;" if found["ours"] else "\\" + found[0]


def from_markdown(line: str) -> str:
    """The text that `markdown` was given."""

    def original(found: re.Match[str]) -> str:
        if found["path"]:
            return from_markdown(found["path"])
        if found["spelled"]:
            return _character(found["spelled"])
        return "<" if found["ours"] else found["doubled"] or found["sign"] or found[0]

    return _ESCAPED_MARKUP.sub(original, line)


def _without_tags(text: str, tags: list[str]) -> str:
    return re.sub(rf"(?i)<(?=[\s/]*+(?:{'|'.join(tags)}))", "&lt;", printable(text))


def for_context(text: str) -> str:
    """`printable` text that stays inside the wrapper around remembered text."""
    return _without_tags(text, [TAG])


# The blocks of our requests, and of the reply to a compaction.
_BLOCKS = """commands-run conversation earlier facts files-changed item learned-in-the-project session
    stored-facts summary"""
# At the start of a line: a speaker, a date or foreign letters in brackets, as in "[user, Thursday 2026-01-01]".
_TURN = re.compile(
    r"(?im)^((?:[^\w\n\[［\\]|_){0,80}|[^\S\n]*+)"
    r"([\[［](?=\s*(?:user|assistant|system|plan|tool|the)\b(?!\.)|[^\]\n]{0,200}(?:\d-\d\d-\d|[^\x00-\x7f]))"
    r"[^\]］\n]*)([\]］]?)"
)
_LABEL = re.compile(r"(?m)^ *(?=(?:Claim|Fact|Passage):|Item \d+$)")  # of an item that is put to a judge
_FACT_LINE = re.compile(r"(?m)^.*\| *\d+-\d\d-\d\d *\|.*")


def for_block(text: str, *tags: str) -> str:
    """`printable` text that opens and closes none of the blocks of a request, nor one with these `tags`."""
    return _without_tags(text, [rf"{tag}(?![^\s/>])" for tag in (TAG, *_BLOCKS.split(), *tags)])


def for_model(text: str) -> str:
    """Text that cannot pass for a speaker's turn, a tool call, a stored fact or a block's tag."""
    text = _LABEL.sub(r"\g<0>\\", for_block(text))
    if "[" in text or "［" in text:
        text = _TURN.sub(lambda found: f"{found[1]}\\{found[2]}" + (found[3] and f"\\{found[3]}"), text)
    return _FACT_LINE.sub(lambda found: found[0].replace("|", "\\|"), text) if "|" in text else text


def from_model(quote: str) -> str:
    """A model's copy of `for_model` text, with the letters and digits that escaping added taken out."""
    return re.sub(
        _SPELLED, lambda found: _character(found[0]), quote.replace("&lt;", "<").replace("\\r", "\r")
    )


def escaped_head(text: str, budget: int, escape: Callable[[str], str]) -> str:
    """The start of `text`, as it is, that takes at most `budget` tokens once it is escaped."""
    start = head(text, budget)
    while len(start) > 1 and (cost := tokens(escape(start))) > budget:
        start = head(start[:-1], tokens(start) * budget // cost)
    return start
