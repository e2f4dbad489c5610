"""Checks that a claim's words, numbers and names were said."""

import re
from datetime import date

from factstore.records import BLANK
from factstore.text.claims import (
    clauses,
    implied_numbers,
    names,
    numbers,
    quantities,
    stems,
    support,
)
from factstore.text.cues import cue
from factstore.text.identifiers import identifiers
from factstore.verify.grounds import Grounds
from factstore.verify.quotes import letters

_LONGEST_CLAIM = 600  # characters; 40 words were asked for
_SHORT_PASSAGE = 1000
_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")


def forged_speaker(grounds: Grounds) -> str | None:
    if grounds.speaker == "user":
        return None
    piece, start, end = grounds.anchor
    line = piece.text[piece.text.rfind("\n", 0, start) + 1 : end].lstrip(" >*-_#")
    who = cue("speaker").pattern
    if re.match(rf"\[?(?:{who})(?:\]|, [\d-]+\]|[*_]*\s?[:：])", line, re.I) or re.search(
        f"<(?:{who})>", line, re.I
    ):
        return "the assistant wrote those words as if the user had"
    return None


def no_statement(grounds: Grounds) -> str | None:
    claim = grounds.claim.strip()
    if BLANK in claim:
        return "part of it was forgotten"
    if len(claim) > _LONGEST_CLAIM or len(stems(claim)) < 2 or claim.endswith(("?", "？", ":")):
        return "it is not one short statement"
    return None


def _undated(grounds: Grounds) -> str:
    """A model is to turn "yesterday" into a date, so dates around the conversation's own are no invention."""
    said = grounds.quote.piece.message.said_at.date()
    near = {
        date.fromordinal(min(max(said.toordinal() + n, 1), date.max.toordinal())).isoformat()
        for n in range(-45, 46)
    }
    return _DATE.sub(lambda found: "" if found[0] in near else found[0], grounds.claim)


def invented_number(grounds: Grounds) -> str | None:
    if grounds.foreign and not numbers(grounds.message):  # it may be there in words
        return None
    years = {str(grounds.quote.piece.message.said_at.year + n) for n in (-1, 0, 1)}  # as for "next year"
    if missing := numbers(_undated(grounds)) - implied_numbers(grounds.conversation) - years:
        return f"nobody said the number {min(missing)}"
    said = quantities(grounds.passage)
    for number, unit in sorted(quantities(grounds.claim) - said):
        if other := [u for n, u in said if n == number]:
            return f"it says {number} {unit}, where {number} {other[0]} was said"
    return None


def misplaced_number(grounds: Grounds) -> str | None:
    """A number that was said, but of something else."""
    claimed = numbers(_undated(grounds))
    # The claim has one quantity and its quote another, in digits or in words.
    wanted, quoted = (implied_numbers(text) - {"1"} for text in (_undated(grounds), grounds.statement))
    if (
        wanted
        and quoted
        and not wanted & (quoted | numbers(grounds.old))
        and grounds.anchor == grounds.quote
        and len(stems(grounds.claim) & stems(grounds.statement)) > 1
    ):
        return f"the quoted words say {min(quoted)}, and not {min(wanted)}"
    words = stems(grounds.claim) - claimed
    parts = [part for part in clauses(grounds.statement) if numbers(part)]
    if not claimed or not parts:
        return None
    if not claimed & implied_numbers(grounds.lead_up):
        return f"the quoted words have another number than {min(claimed)}"
    # What tells one clause from the others says which of them the claim is about.
    own = [
        stems(part) - set().union(*(stems(other) for other in parts if other is not part)) for part in parts
    ]
    named = [
        part
        for part, marks in zip(parts, own, strict=True)
        if marks & words & stems(" ".join(names(grounds.claim)))
    ]
    if len(claimed) == len(named) == 1 < len(parts) and not claimed & implied_numbers(named[0]):
        return f"{min(claimed)} was said of something else"
    return None


def other_number(grounds: Grounds) -> str | None:
    held, said = numbers(grounds.claim), numbers(grounds.best_sentence)
    if held and said - held and not held <= implied_numbers(grounds.message):
        return f"the fact says {min(held - said)}, and the quoted words say {min(said - held)}"
    return None


def invented_identifier(grounds: Grounds) -> str | None:
    known = letters(grounds.known)
    for name in identifiers(grounds.claim):
        # A list such as get/set/clear is no path, and a member may have been named apart from its class.
        parts = (
            re.split(r"\.(?=[A-Z_a-z]{5})", name)
            if "." in name or name[0] in "/~" or name[-1] == "/"
            else name.split("/")
        )
        completed = name.isalpha() and (
            len(name) <= 5 or (name[0].isupper() and letters(name)[:-2] in known)
        )  # iOS, PostgreSQL
        if not completed and any(letters(part) not in known for part in parts):
            return f"nobody mentioned {name}"
    return None


def unknown_name(grounds: Grounds) -> str | None:
    """One may be the model's own knowledge, such as Python for "3.8", unless it displaces a name that was said."""
    known, claim = letters(grounds.known), letters(grounds.claim)
    unknown = sorted(name for name in names(grounds.claim) if letters(name)[:4] not in known)
    displaced = not grounds.foreign and any(
        letters(name)[:4] not in claim for name in names(grounds.best_sentence)
    )
    if len(unknown) > 1 or (unknown and displaced):
        return f"nobody mentioned {' or '.join(unknown[:3])}"
    return None


def _support(grounds: Grounds, text: str) -> float:
    return support(_undated(grounds), f"{text}\n{grounds.old}\n{grounds.as_quoted}")


def invented_text(grounds: Grounds) -> str | None:
    if not grounds.translated and _support(grounds, grounds.conversation) < 0.2:
        return "hardly any of its words are in the conversation"
    return None


def loosely_worded(grounds: Grounds) -> str | None:
    nearby = _support(grounds, grounds.passage)
    # In a long passage some words match by chance, so there the rest must at least be in the conversation.
    by_chance = (
        len(grounds.passage) > _SHORT_PASSAGE
        and nearby < 0.5
        and _support(grounds, grounds.conversation) < 0.7
    )
    if not grounds.translated and (nearby < 0.4 or by_chance):
        return "most of its words are not in the passage that it quotes"
    return None
