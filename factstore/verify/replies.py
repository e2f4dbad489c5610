"""Reads a user's short reply to the assistant: a yes, or the pick of an option."""

import re

from factstore.text.claims import clauses, is_negative
from factstore.text.cues import cue, has, words

_LABEL = re.compile(
    r"(?:^|(?<=[\s*#(]))(?:option )?([1-9A-D])(?=\**[.:)]\**\s)", re.IGNORECASE | re.MULTILINE
)
_PICK = re.compile(r"^\W*([1-9a-d])(?:\s*$|[.,)])|\b(?:option|with) ([1-9a-d])\b", re.IGNORECASE)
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


def options(offer: str) -> dict[str, str]:
    """Return the text of each option by its label, such as "1" or "b"."""
    parts = _LABEL.split(offer)
    return {label.lower(): text for label, text in zip(parts[1::2], parts[2::2], strict=True)}


def picked(reply: str, offer: str) -> str | None:
    """Return the label of the option that the reply picks."""
    found = _PICK.search(reply)
    label = (found[1] or found[2]).lower() if found else None
    return label if label in options(offer) else None
