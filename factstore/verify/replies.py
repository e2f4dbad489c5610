"""Reads a user's short reply to the assistant: a yes, or the pick of an option."""

import re

from factstore.text.claims import (
    affirmed,
    clauses,
    found_in,
    is_negative,
    is_question,
    phrases,
    sentences,
    support,
)
from factstore.text.cues import cue, has, words

_LABEL = re.compile(
    r"(?:^|(?<=[\s*#(]))(?:option )?([1-9A-D])(?=\**[.:)]\**\s)", re.IGNORECASE | re.MULTILINE
)
_PICK = re.compile(r"^\W*([1-9a-d])(?:\s*$|[.,)])|\b(?:option|with) ([1-9a-d])\b", re.IGNORECASE)
_PLACES = {"first|former": 0, "second": 1, "third": 2, "last|latter": -1}
_LONGEST_YES = 5  # words of the clause that has the yes, unless it starts with it


def is_no(reply: str) -> bool:
    return bool(words(r"^\W*(?:no+|nope|nah)(?=[,.!]|\s*$)|^\W*(?:nope|nah)").search(reply))


def takes_back(reply: str) -> bool:
    return is_negative(reply) and bool(words("^actually|^wait").search(reply))


def is_yes(reply: str) -> bool:
    """Whether a clause says yes, and nothing after it takes that back. "No objections, do it" is a yes."""
    parts = [clause.strip() for clause in clauses(reply)]
    for n, clause in enumerate(parts):
        if cue("yes").match(clause) or (has("yes", clause) and len(clause.split()) <= _LONGEST_YES):
            rest = " ".join(parts[n:]).removeprefix("but ")
            return not (any(map(is_no, reply.split("\n"))) or has("but", rest) or is_negative(rest))
    return False


def is_yes_but(reply: str) -> bool:
    """Whether it is a yes and a reservation, with no statement of its own: "yes, but not yet"."""
    holds_back = has("but", reply) and is_negative(reply)
    return bool(cue("yes").match(reply)) and holds_back and len(reply.split()) <= _LONGEST_YES


def fills_in(reply: str, question: str, claim: str) -> bool:
    """Whether the reply is the bare answer to an open question, and the claim has it: "Which port?" "8080"."""
    is_open = is_question(question) and words("which|what|who|where|when|how|or").search(question)
    return bool(is_open) and not is_negative(reply) and support(reply, claim) == 1


def choices(offer: str) -> list[set[str]]:
    """Return the stems of each alternative in questions such as "Shall we use A, B or C for that?"."""
    found = []
    for question in (offer[start:end] for start, end in sentences(offer)):
        if is_question(question) and " or " in question:
            first, *others = map(phrases, re.split(",? or |, ", question))
            alternatives = first[-1:] + [other[0] for other in others if other]
            found += alternatives if len(alternatives) > 1 else []
    return found


def chosen(reply: str, alternatives: list[set[str]]) -> list[set[str]]:
    """Return the alternatives that the reply names, or else points at, as with "the second"."""
    said = " ".join(affirmed(reply))
    places = [
        n for place, n in _PLACES.items() if words(f"^(?:the )?(?:{place})(?= one|[.,!]|$)").search(reply)
    ]
    named = [each for each in alternatives if found_in(said, list(each))]
    return named or [alternatives[n] for n in places if n < len(alternatives)]


def options(offer: str) -> dict[str, str]:
    """Return the text of each option by its label, such as "1" or "b"."""
    parts = _LABEL.split(offer)
    return {label.lower(): text for label, text in zip(parts[1::2], parts[2::2], strict=True)}


def picked(reply: str, offer: str) -> str | None:
    """Return the label of the option that the reply picks."""
    found = _PICK.search(reply)
    label = (found[1] or found[2]).lower() if found else None
    return label if label in options(offer) else None
