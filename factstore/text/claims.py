"""What a sentence claims, as far as code can tell: its words, numbers, names and negations."""

import re
from collections.abc import Iterator
from decimal import Decimal

from factstore.text.cues import FRAMING, OPPOSITES, UNITS, cue, has, words
from factstore.text.terms import keywords

_SENTENCE = re.compile(r"\S.*?(?:[.!?][\"')*]{0,9}(?=\s)|[。！？]+|$)", re.MULTILINE)
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ing|ies|ied|ed|es|ly|s|e|y)$")
_CLAUSE = re.compile(
    r"[,;:()!?—–，；。\n]|\.(?:\s|$)| - | (?=(?:but|because|since|so|and|while|which|unless|if|when) )"
)
_NAME = re.compile(r"(?<![.!?:]\s)(?<!^)(?<![\w`'\"-])[A-Z][A-Za-z0-9]+|\b[A-Z][a-z]*[A-Z]\w*", re.MULTILINE)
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


def roots(text: str) -> list[str]:
    """Meaningful words in order, without their endings."""
    return [_ENDING.sub("", word) for word in keywords(text)]


def stems(text: str) -> set[str]:
    """Meaningful words, cut so short that most forms of one word are alike, in any language."""
    return {root[:5] for root in roots(text)}


_FRAMING = stems(FRAMING)


def support(claim: str, text: str) -> float:
    """The share of a claim's substance that the text has, be it shortened ("auth") or as initials ("PR")."""
    said, words_ = stems(text), [root[:5] for root in roots(claim)]
    initials = {word.lower() for word in re.findall(r"\b[A-Z]{2,4}(?=s?\b)", text)}
    spelled = {
        w
        for n in range(len(words_))
        for size in (2, 3, 4)
        for w in words_[n : n + size]
        if "".join(v[0] for v in words_[n : n + size]) in initials
    }
    # Kana endings are Japanese's small words.
    wanted = {word for word in words_ if word not in _FRAMING and not re.search("[ぁ-ゟ]", word)} or set(
        words_
    )
    return share(wanted, said | spelled | {word for word in wanted if len(word) == 5 and word[:4] in said})


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE.split(text) if clause.strip()]


def is_foreign(text: str) -> bool:
    """Not English, by its script or by its small words."""
    english = len(cue("english").findall(text))
    other_script = sum(letter > "\u024f" and letter.isalpha() for letter in text)
    accented = sum("\u00c0" <= letter <= "\u024f" for letter in text)
    return len(cue("foreign").findall(text)) + other_script / 2 + accented > english + 0.5


def names(text: str) -> set[str]:
    """Capitalised words that do not merely begin a sentence."""
    return set(_NAME.findall(text))


def _substance(text: str) -> list[str]:
    return [root[:5] for root in roots(text) if root[:5] not in _FRAMING]


def denied(text: str) -> list[list[str]]:
    """The stems of each stretch that a negation covers: from the cue to the end of its clause."""
    stretches = []
    for clause in clauses(text):
        if (found := cue("negation").search(clause)) or has("ban", clause):
            # A ban can come last, and so can the negation of the languages that are written without spaces.
            covered = clause[found.end() :] if found and found[0] < "\u3000" else clause
            stretch = _substance(cue("ban").sub(" ", covered))
            if found and not stretch and roots(covered):  # "signals are not used" denies its subject
                stretch = _substance(clause[: found.start()])
            stretches.append(stretch)
    return [stretch for stretch in stretches if stretch]


def is_negative(text: str) -> bool:
    return has("negation", text) or has("ban", text)


def opposed(a: str, b: str) -> bool:
    """Whether one has a word, such as "before", and the other only its opposite."""
    for pair in OPPOSITES:
        in_a, in_b = ([bool(words(side).search(text)) for side in pair] for text in (a, b))
        if sum(in_a) == sum(in_b) == 1 and in_a != in_b:
            return True
    return False


def quantities(text: str) -> set[tuple[str, str]]:
    found = re.findall(r"(\d[\d.,]{0,30})[ -]?([a-z]+)", text.lower())
    return {
        (n, UNITS[unit])
        for n, word in found
        if (unit := word if word in UNITS else word.removesuffix("s")) in UNITS
    }


def share(wanted: set[str], available: set[str]) -> float:
    return len(wanted & available) / len(wanted) if wanted else 0.0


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
