"""What a sentence claims, as far as code can tell: its words, names and negations."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from Stemmer import Stemmer

from factstore.text.cues import FRAMING, OPPOSITES, cue, has, words
from factstore.text.terms import STOP_WORDS, keywords, terms

_SENTENCE = re.compile(r"\S.*?(?:[.!?][\"')*]{0,9}(?=\s)|[。！？]+|$)", re.MULTILINE)
_CLAUSE = re.compile(
    r"[,:](?!\d)|[;()!?—–，；。\n]|\.(?:\s|$)| - | (?=(?:but|because|since|so|and|while|which|unless|if|when) )"
)
_NAME = re.compile(
    r"(?<![.!?:]\s)(?<!^)(?<![\w`'\"-])[A-Z][A-Za-z0-9]+|\b[A-Za-z][a-z]*[A-Z\d]\w*", re.MULTILINE
)
_SHORTEST_PREFIX = 4  # letters, as in "auth"
_SHORTEST_TYPO = 6  # letters; among shorter words, one letter makes another word


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts and ends. A line break ends one too."""
    return (found.span() for found in _SENTENCE.finditer(text))


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE.split(text) if clause.strip()]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(word))  # a new one, since threads may not share one


def roots(text: str) -> list[str]:
    """Return the stems of the meaningful words, in order."""
    return [stem(word) for word in keywords(text)]


def stems(text: str) -> set[str]:
    return set(roots(text))


_FRAMING = stems(FRAMING)


def substance(text: str) -> list[str]:
    """Return the stems in order, without those that any statement may add."""
    return [root for root in roots(text) if root not in _FRAMING]


def phrases(text: str) -> list[set[str]]:
    """Return the substance of each run of meaningful words."""
    runs = (" ".join(run) for _, run in groupby(terms(text), key=STOP_WORDS.__contains__))
    return [set(phrase) for phrase in map(substance, runs) if phrase]


def share(wanted: set[str], available: set[str]) -> float:
    return len(wanted & available) / len(wanted) if wanted else 0.0


def found_in(text: str, wanted: list[str]) -> set[str]:
    """Return those of the stems that the text has, be it shortened ("auth"), mistyped or as initials ("PR")."""
    said = stems(text)
    found = {word for word in wanted if word in said or any(_is_variant(word, other) for other in said)}
    for initials in {word.lower() for word in re.findall(r"\b[A-Z]{2,4}(?=s?\b)", text)}:
        for start in range(len(wanted)):
            if "".join(word[0] for word in wanted[start : start + len(initials)]) == initials:
                found.update(wanted[start : start + len(initials)])
    return found


def _is_variant(a: str, b: str) -> bool:
    shorter = min(len(a), len(b))
    if a[0] != b[0] or shorter < _SHORTEST_PREFIX or not (a + b).isalpha():
        return False
    from rapidfuzz.distance import OSA

    return a[:shorter] == b[:shorter] or (shorter >= _SHORTEST_TYPO and OSA.distance(a, b) == 1)


def support(claim: str, text: str) -> float:
    """Return the share of a claim's substance that the text has."""
    wanted = substance(claim) or roots(claim)
    return share(set(wanted), found_in(text, wanted))


def names(text: str) -> set[str]:
    """Return the capitalised words that do not merely begin a sentence, and words such as gRPC or S3."""
    return set(_NAME.findall(text))


def denied(text: str) -> list[list[str]]:
    """Return the stems of each stretch that a negation covers: from the cue to the end of its clause."""
    stretches = []
    for clause in clauses(text):
        if (found := cue("negation").search(clause)) or has("ban", clause):
            covered = clause[found.end() :] if found else clause  # a ban can come last
            stretch = substance(cue("ban").sub(" ", covered))
            if found and not stretch and roots(covered):  # "signals are not used" denies its subject
                stretch = substance(clause[: found.start()])
            stretches.append(stretch)
    return [stretch for stretch in stretches if stretch]


def affirmed(text: str) -> set[str]:
    """Return the stems that no negation covers."""
    return stems(text).difference(*denied(text))


def subject(fact: str) -> set[str]:
    """Return the stems that say what a fact is about: its first word, and what it is for.

    That is "staging" in "The staging API is public", and only "caching" in "We use Redis for caching".
    """
    first = roots(cue("general").sub(" ", fact))[:1]
    purpose = roots(fact.partition(" for ")[2])[:1]
    return {root for root in first + purpose if root not in _FRAMING and not root[0].isdigit()}


def is_negative(text: str) -> bool:
    return has("negation", text) or has("ban", text)


def is_question(sentence: str) -> bool:
    sentence = sentence.rstrip("\"')* \n")
    return sentence.endswith(("?", "？")) or (has("question", sentence) and not sentence.endswith((".", "!")))


def opposed(a: str, b: str) -> bool:
    """Whether one has a word, such as "before", and the other only its opposite."""
    for pair in OPPOSITES:
        in_a, in_b = ([bool(words(side).search(text)) for side in pair] for text in (a, b))
        if sum(in_a) == sum(in_b) == 1 and in_a != in_b:
            return True
    return False
