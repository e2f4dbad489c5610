"""How two facts stand to each other, as far as their words can tell."""

import re
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Literal

from factstore.text.claims import is_negative, names, opposed, roots, stem, stems, substance
from factstore.text.cues import FILLER, cue, words
from factstore.text.identifiers import identifiers, spelled_out
from factstore.text.numbers import numbers
from factstore.text.sameness import differ_in_case
from factstore.text.terms import STOP_WORDS, terms

Likeness = Literal["same", "similar", "conflicting", "unrelated"]

_FILLER = set(roots(FILLER))
_SIGNED = re.compile(r"(?<![\w-])-\d|[<>!=]=|[<>≤≥≠%$€£]")
_ONE_WAY = "to|from|than|of|before|after|over|(?<=, )not|(?<=, )never"
_TURNED_DOWN = re.compile(r"(?:\b(?:not|never|instead of|rather than)) (?:use )?([\w.+#-]+)", re.IGNORECASE)
_BEFORE_A_CHOICE = {"use", "uses", "prefer", "prefers", "with", "is"}
_QUALIFIERS = "before after from than over only or if when more most may might can could up out some other same once own"


def compare(a: str, b: str) -> Likeness:
    """Only "same" is sure enough to act on. Texts that differ in a number, name or negation never are."""
    first, second = _gist(a), _gist(b)
    shared = set(first) & set(second)
    if not shared or max(len(first), len(second)) > 60:
        return "unrelated"
    alike = len(shared) / len({*first, *second})
    same_numbers = numbers(a) == numbers(b)
    same_code, flipped = _same_code(a, b), _flipped(a, b)
    if differ_in_case(a, b):
        return "conflicting" if alike == 1 and not flipped else "unrelated"
    if flipped:
        return "conflicting" if alike >= 0.6 and same_numbers and same_code else "unrelated"
    if alike == 1 and same_numbers and same_code and not _reversed(first, second, a, b):
        return "same" if _qualifiers(a) == _qualifiers(b) else "similar"
    if alike == 1 and all(words("before|after|than").search(text) for text in (a, b)):
        return "conflicting"
    if _one_value_differs(first, second, a, b):
        return "conflicting"
    return "similar" if alike >= 0.5 and same_numbers and same_code and _same_names(a, b) else "unrelated"


def may_be_same_or_conflicting(a: str, b: str) -> bool:
    """A quick test, which all texts pass that `compare` finds the same or conflicting."""
    first, second = set(_gist(a)), set(_gist(b))
    differ_little = max(len(first - second), len(second - first)) <= 2
    return differ_little or len(first & second) / len(first | second) >= 0.6


def choose_differently(a: str, b: str) -> bool:
    """Whether they are one sentence but for what is chosen, as in "Use tabs for indentation" and "Use spaces…".

    One that names something to do, as in "Write tests for new code", leaves room for another. So does a ban.
    Two that each turn down what the other asks for, as in "pnpm, not npm" and "npm, not pnpm", do choose.
    """
    if _turns_down(a, b) and _turns_down(b, a):
        return True
    first, second = terms(a), terms(b)
    if len(first) != len(second) or is_negative(a) or is_negative(b):
        return False
    places = [n for n, (x, y) in enumerate(zip(first, second, strict=True)) if stem(x) != stem(y)]
    if len(places) != 1 or places[0] == 0 or first[places[0] - 1] not in _BEFORE_A_CHOICE:
        return False
    purpose = " ".join(first[: places[0] - 1] + first[places[0] + 1 :])
    return bool(substance(purpose))


def _turns_down(a: str, b: str) -> bool:
    """Whether `a` says no to something that `b` names, and does not say no to."""
    in_a, in_b = (stems(" ".join(_TURNED_DOWN.findall(text))) for text in (a, b))
    return bool(in_a) and in_a <= stems(b) - in_b


def differ_in_a_value(a: str, b: str) -> bool:
    """Whether they differ in a number, a name or a negation. Such texts are never merged."""
    same_values = numbers(a) == numbers(b) and _same_code(a, b) and _same_names(a, b)
    same_spelling = all(name in other for text, other in ((a, b), (b, a)) for name in spelled_out(text))
    return not (same_values and same_spelling) or _flipped(a, b) or differ_in_case(a, b)


def without_their_values(a: str, b: str) -> tuple[str, str] | None:
    """Return both with X for each name or number that the other lacks. Return nothing unless each has one."""
    of_a, of_b = _values(a), _values(b)
    if of_a <= of_b or of_b <= of_a:
        return None
    longest_first = sorted(of_a ^ of_b, key=lambda value: (-len(value), value))
    either = re.compile(rf"""['"`]?(?<!\w)(?:{"|".join(map(re.escape, longest_first))})(?!\w)['"`]?""")
    return either.sub("X", a), either.sub("X", b)


def _values(text: str) -> set[str]:
    return {*spelled_out(text), *identifiers(text), *names(text), *re.findall(r"\b\d+\b", text)}


def may_be_two_things(a: str, b: str) -> bool:
    """Whether they have one shape, but narrow a word down in two ways, as in "staging API" and "production API"."""
    of_a, of_b = stems(a), stems(b)
    shared = of_a & of_b
    if len(shared) * 2 < max(len(of_a), len(of_b)):
        return False
    first, second = _narrowed(a), _narrowed(b)
    return opposed(a, b) or any(
        not first[word] & second[word] and not first[word] | second[word] <= shared
        for word in first.keys() & second.keys()
    )


def _narrowed(text: str) -> dict[str, set[str]]:
    """Return the words that stand directly before each word, but for numbers and words that any text may have."""
    found: dict[str, set[str]] = {}
    for before, word in pairwise(terms(cue("general").sub("the", text))):
        if before.isalpha() and not {before, word} & STOP_WORDS and stem(before) not in _FILLER:
            found.setdefault(stem(word), set()).add(stem(before))
    return found


def _same_code(a: str, b: str) -> bool:
    return {name.lower() for name in identifiers(a)} == {name.lower() for name in identifiers(b)}


def _flipped(a: str, b: str) -> bool:
    return is_negative(a) != is_negative(b) or opposed(a, b)


def _qualifiers(text: str) -> set[str]:
    """Small words and signs that change a claim."""
    return set(_QUALIFIERS.split()).intersection(terms(text)) | set(_SIGNED.findall(text))


@lru_cache(maxsize=1000)  # one text is compared with several, and global rules at each query
def _gist(text: str) -> list[str]:
    return [root for root in roots(cue("negation").sub(" ", text)) if root not in _FILLER]


def _same_names(a: str, b: str) -> bool:
    return all(name.lower() in other.lower() for text, other in ((a, b), (b, a)) for name in names(text))


def _reversed(first: list[str], second: list[str], a: str, b: str) -> bool:
    """As in "A calls B" against "B calls A", or "A, not B" against "B, not A", which share every word."""
    place = {root: n for n, root in enumerate(dict.fromkeys(second))}
    order = [place[root] for root in dict.fromkeys(first)]
    turned = any(x > y > z for x, y, z in combinations(order, 3))
    one_way = all(words(_ONE_WAY).search(text) for text in (a, b))
    return turned or (one_way and order != sorted(order))


def _one_value_differs(first: list[str], second: list[str], a: str, b: str) -> bool:
    """The same is said of the same subject, but for one number or name."""
    only_first, only_second = set(first) - set(second), set(second) - set(first)
    if first[0] != second[0] or not (0 < len(only_first) <= 2 and 0 < len(only_second) <= 2):
        return False
    if all(root[0].isdigit() for root in only_first | only_second):
        return len(only_first) == 1 and (
            len(first) == 2 or first[1:2] == second[1:2]
        )  # else it numbers the subject
    values = [set(roots(" ".join([*names(text), *identifiers(text)]))) for text in (a, b)]
    return (
        not is_negative(a)
        and only_first <= values[0]
        and only_second <= values[1]
        and numbers(a) == numbers(b)
    )
