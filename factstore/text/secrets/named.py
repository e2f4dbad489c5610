"""Find secret-like names, and look for a value near each."""

from string import ascii_letters, digits

from factstore.text.secrets.assignments import assigned, in_column, later_arguments
from factstore.text.secrets.names import FOREIGN_PASSWORDS, FOREIGN_TOKENS, TRIGGERS, Name, Strength, strength
from factstore.text.secrets.sentences import earlier_in_sentence, later_in_sentence
from factstore.text.secrets.values import (
    Finder,
    Span,
    compiled,
)

_NAME_CHARACTERS = ascii_letters + digits + "_-"
# A name that a dot or a brace follows has no value.
_REST_OF_NAME = r"""[\w-]{0,50}+(?![.;{}/\w-]|\(\))(?=(?P<call>(?: ?= ?|\)\s{1,9}(?i:values) ?)?\()?)"""
_MAY_BE_RANDOM = r"\d[A-Za-z\d]|[A-Z][a-z]?[A-Z]"
_TAKES_LOGIN = (
    r"(?i)(?:auth|authenticate|login|credentials?|connect|connection|password|signin|create_?user|pdo)$"
)


def _english(text: str, start: int, end: int) -> list[Span]:
    """Widen a trigger to the whole name, and look for its value."""
    if not (rest := compiled(_REST_OF_NAME).match(text, start + 1)):
        return []
    before = text[max(0, start - 60) : start]
    start, end = start - len(before) + len(before.rstrip(_NAME_CHARACTERS)), rest.end()
    written = text[start:end]
    spans = (
        list(later_arguments(text, end)) if rest["call"] and compiled(_TAKES_LOGIN).search(written) else []
    )
    phrase = text[max(0, start - 13) : end] if written.lower() == "key" else written  # "API key"
    if found := strength(phrase):
        spans += _values(Name(text, start, end, written, found))
    return spans


def _foreign(found: Strength) -> Finder:
    return lambda text, start, end: _values(Name(text, start, end, text[start:end], found))


def _values(name: Name) -> list[Span]:
    if name.strength == Strength.WEAK and not compiled(_MAY_BE_RANDOM).search(
        name.text, name.end, name.end + 100
    ):
        return []
    spans = list(assigned(name))
    is_word = name.written.replace("_", "").isalpha() or " " in name.written or not name.written.isascii()
    if is_word and (name.strength > Strength.WEAK or name.written.lower() == "key"):
        spans = spans or [*later_in_sentence(name), *in_column(name)]
        spans += earlier_in_sentence(name)
    return spans


FINDERS: list[tuple[str, Finder]] = [
    *((word, _english) for word in TRIGGERS),
    *((word, _foreign(Strength.PASSWORD)) for word in FOREIGN_PASSWORDS),
    *((word, _foreign(Strength.TOKEN)) for word in FOREIGN_TOKENS),
]
