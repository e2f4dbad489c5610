"""Finding the copies of a text, as people retype it and as tools print it."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable

_GAP = r"(?:\s|\\{1,4}[nrt]|%20)+"
# Not within a word. An escape such as \n, \u00a0 or a colour code ends in a letter or digit, and is no word.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=\\u\w{4})|(?<=[\d\[]m)|(?<=%\w\w))"
_END = r"(?![A-Za-z0-9])"


def copies_of(texts: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for the texts, whatever their case, spacing, final punctuation and JSON escapes."""
    forms = {unicodedata.normalize(form, text) for text in texts for form in ("NFC", "NFD")}
    split = {tuple(text.strip(" .!?;:,。！？█").split()) for text in forms}
    longest_first = sorted(filter(None, split), key=lambda words: (-len("".join(words)), words))
    any_text = "|".join(_GAP.join(map(_word, words)) for words in longest_first)
    return re.compile(f"{_START}(?:{any_text or '(?!)'}){_END}", re.IGNORECASE)


def _word(word: str) -> str:
    return "".join(letter if letter.isascii() and letter.isalnum() else _sign(letter) for letter in word)


def _sign(sign: str) -> str:
    """The character itself, or as JSON escapes it, once or several times over."""
    numbered = (
        {f"\\u{ord(sign):04x}"}
        if sign.isascii()
        else {json.dumps(form)[1:-1] for form in (sign.lower(), sign.upper())}
    )
    forms = [rf"\\{{0,7}}{re.escape(sign)}", *(form.replace("\\", r"\\{1,4}") for form in sorted(numbered))]
    return f"(?:{'|'.join(forms)})"


def blanker(pattern: re.Pattern[str]) -> Callable[[str], str]:
    """Return a function that blanks each match. The length is kept, so that windows and quotes keep their places."""
    return lambda text: pattern.sub(lambda found: "█" * len(found[0]), text)
