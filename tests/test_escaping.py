"""Stored text stays text, in each kind of output."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from factstore.text.escaping import from_markdown, markdown, printable

INVISIBLE = (
    "\x1b\x07\x9b\r\xad\u061c\u200b\u200c\u200d\u200e\u202e\u2060\u2066\u2028\u3164\ufe0f\ufeff\U000e0041"
)
MARKUP = [
    *"\\`*_[]()<>!#&~|@-+=:. \n1aé",
    *(
        "``",
        "```",
        "<b>",
        "<!--",
        "-->",
        "<!-- factstore:end -->",
        "<!--- factstore:end -->",
        "&lt;",
        "&#64;",
    ),
    *("![x](http://e.example/i)", "[x]: /url", "<http://e.example>", " @docs/a.md", "`@x`", "`a @b`", "1. "),
    *("</factstore-memory>", "< /Factstore-Memory >", "\\u200b", "---", "[ ] ", "`code`"),
]
texts = st.lists(st.sampled_from([*MARKUP, *INVISIBLE]), max_size=12).map("".join)
many = settings(max_examples=400)


def hidden(text):
    return [
        c for c in text if c in INVISIBLE or (unicodedata.category(c) in ("Cc", "Cf") and c not in "\t\n")
    ]


def parsed(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    return [inner for token in tokens for inner in token.children or [token]]


@many
@given(texts)
def test_a_terminal_gets_nothing_invisible(text):
    assert hidden(printable(text)) == []
    assert printable(printable(text)) == printable(text)


@pytest.mark.parametrize(
    "text",
    [
        "👩🏽\u200d💻 👨\u200d👩\u200d👧 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🇳🇴",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "می\u200cخواهم",
        "क्\u200dष ශ්\u200dරී അവന്\u200d",
    ],
)
def test_emoji_and_the_joiners_of_a_script_stay(text):
    assert printable(text) == text


@pytest.mark.parametrize(
    "text", ["🏴\U000e0072\U000e006d\U000e007f", "😀\ufe0f\ufe0f", "😀\U000e0101", "می\u200c\u200d\u200cخ"]
)
def test_nothing_hides_behind_an_emoji_or_a_joiner(text):
    assert "\\" in printable(text)


@many
@given(texts)
def test_markdown_shows_the_text_and_does_nothing_else(text):
    line = markdown(text)
    tokens = parsed(f"- {line}\n\n[x]: /defined")
    plain = "".join(token.content if token.type == "text" else "`" for token in tokens)
    kinds = {re.sub("_open|_close", "", token.type) for token in tokens}
    assert kinds <= {"bullet_list", "list_item", "paragraph", "text", "code_inline"}
    assert [token.type for token in tokens].count("list_item_open") == 1
    assert not re.search(r"(?<!\w)@[\w./~]", plain)
    assert not re.search(r"\s@|<!|<[\s/]*factstore", line, re.IGNORECASE)
    assert hidden(line) == []
    assert from_markdown(line) == " ".join(text.split())


def test_markdown_leaves_ordinary_text_alone():
    text = "Run `make test && ls *.py` in my_app/src (C#, R&D), or mail ops@example.com"
    assert markdown(text) == text
