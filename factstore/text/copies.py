"""Finds the copies of a text, as people retype it and as tools print it."""

import html
import json
import re
import unicodedata
from collections.abc import Callable, Iterable

from factstore.text.secrets.values import BLANK

_COLOUR = (
    r"(?:(?:\x1b|\\{1,4}u001b)\[[\d;]{0,20}[mK]){0,6}"  # grep puts these around a match, even within a word
)
_GAP = rf"{_COLOUR}(?:\s|\\{{1,4}}[nrt]|%20|&nbsp;)+{_COLOUR}"
# Not within a word. An escape such as \n, \u00a0 or a colour code ends in a letter or digit, and is no word.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u\w{4})|(?<=[\d\[][mK])|(?<=%\w\w))"
_END = r"(?![A-Za-z0-9])"
_LOOKALIKES = ("'’‘", '"“”', "-–—")


def copies_of(texts: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for the texts, whatever their case, spacing, final punctuation, colours and escapes."""
    forms = {unicodedata.normalize(form, text) for text in texts for form in ("NFC", "NFD")}
    split = {tuple(text.strip(f" .!?;:,。！？{BLANK}").split()) for text in forms}
    longest_first = sorted(filter(None, split), key=lambda words: (-len("".join(words)), words))
    any_text = "|".join(_GAP.join(map(_word, words)) for words in longest_first)
    return re.compile(f"{_START}(?:{any_text or '(?!)'}){_END}", re.IGNORECASE)


def blanker(pattern: re.Pattern[str]) -> Callable[[str], str]:
    """Return a function that blanks each match. The length is kept, so that windows and quotes keep their places."""
    return lambda text: pattern.sub(lambda found: BLANK * len(found[0]), text)


def _word(word: str) -> str:
    pieces = re.findall(r"[A-Za-z0-9]+|.", word)
    return _COLOUR.join(piece if piece.isascii() and piece.isalnum() else _sign(piece) for piece in pieces)


def _sign(sign: str) -> str:
    """Return a pattern for the character or its look-alikes, also as HTML or JSON escapes them."""
    signs = next((group for group in _LOOKALIKES if sign in group), sign)
    forms = set()
    for each in signs:
        forms |= {rf"\\{{0,7}}{re.escape(each)}", re.escape(html.escape(each)), f"&#0?{ord(each)};"}
        cases = (each.lower(), each.upper())
        numbered = {f"\\u{ord(each):04x}"} if each.isascii() else {json.dumps(case)[1:-1] for case in cases}
        forms |= {form.replace("\\", r"\\{1,4}") for form in numbered}
    return f"(?:{'|'.join(sorted(forms))})"
