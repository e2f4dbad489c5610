"""What a sentence claims, as far as code can tell: its words, numbers and identifiers."""

import re
from collections.abc import Iterator
from decimal import Decimal

from factstore.text.terms import keywords

_SENTENCE = re.compile(r"\S.*?(?:[.!?]+[\"')*]*(?=\s)|[。！？]+|$)", re.MULTILINE)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ies|ied|ed|es|ly|s|e|y)$")
_TOKEN = re.compile(r"[A-Za-z0-9_./\\@$~-]+")
_CODE_LIKE = re.compile(r"^--\w|\w_|_\w|[a-z][A-Z]|\w\w\.[A-Za-z]|^[./~]+\w|/.*/|/$|[A-Za-z]\d")
_NUMBER = re.compile(r"(?<![A-Za-z\d_.])v?(\d+(?:,\d{3})*(?:\.\d+)*)(?:([kKM])(?![A-Za-z]))?")
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {
    **{word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split())},
    **{word: 20 + 10 * n for n, word in enumerate(_TENS.split())},
    "single": 1,
    "once": 1,
    "first": 1,
    "twice": 2,
    "both": 2,
    "third": 3,
    "dozen": 12,
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "k": 1000, "m": 10**6}


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends. A line break ends one too."""
    return (found.span() for found in _SENTENCE.finditer(text))


def stems(text: str) -> set[str]:
    """Meaningful words, cut so short that most forms of one word are alike, in any language."""
    return {_ENDING.sub("", word)[:5] for word in keywords(text)}


def share(wanted: set[str], available: set[str]) -> float:
    return len(wanted & available) / len(wanted) if wanted else 0.0


def identifiers(text: str) -> list[str]:
    """Paths, flags and names from code."""
    words = (word.rstrip(".-") for word in _TOKEN.findall(text))
    return [word for word in words if _CODE_LIKE.search(word) and not _NUMBER.fullmatch(word)]


def _canonical(digits: str, scale: int = 1) -> str:
    digits = digits.replace(",", "")
    return digits if digits.count(".") > 1 or scale == 1 else f"{(Decimal(digits) * scale).normalize():f}"


def numbers(text: str) -> set[str]:
    """Those written in digits, with `5k` and `5,000` alike."""
    return {_canonical(digits, _SCALES.get(k.lower(), 1)) for digits, k in _NUMBER.findall(text)}


def implied_numbers(text: str) -> set[str]:
    """Every number that the text can be read as giving, in words too."""
    found = numbers(text) | {digits for digits, _ in _NUMBER.findall(text)}
    value = 0
    for word in re.findall(r"[a-z]+|\d{1,9}", text.lower()):
        if word in _NUMBER_WORDS:
            found.add(str(_NUMBER_WORDS[word]))
            value = _NUMBER_WORDS[word] + (value if value % 10 == 0 else 0)
        elif word in _SCALES and len(word) > 1:
            value = min(max(value, 1) * _SCALES[word], 10**15)
        else:
            value = int(word) if word.isdigit() else 0
            if word == "half":
                found |= {"0.5", "50", "30"}  # of a whole, of a hundred, of an hour
            continue
        found.add(str(value))
    return found
