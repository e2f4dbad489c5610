"""Finds what the user stated outright in one message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factstore.extraction.rules.grammar import personal_section_of, section_of
from factstore.records import BLANK
from factstore.text.claims import sentences
from factstore.text.cues import has

Place = tuple[int, int]

_LONGEST_TYPED = 2500  # characters; more is pasted, or is the specification of one task

# Other people's lines: code, comments, quoted mail and diffs.
_BORROWED = re.compile(
    r"```.*?(?:```|\Z)|^(?: {4}|\t|[ \t]*(?:>|//|#| \* |\+))[^\n]*", re.DOTALL | re.MULTILINE
)
# What belongs to its sentence, but neither ends it nor says how it is meant.
_OPAQUE = re.compile(
    r'(?<!\w)"[^"]*"|“[^“”]*”|`[^`\n]*`'
    r"|(?<![\w.])(?:(?:[A-Za-z]\.){2,}|(?:vs|Dr|Mrs?|Ms|Prof|St)\.)"  # an abbreviation
    r"|(?<= )[?!.](?= [a-z])"  # a sign that is spoken of
)
_NUMBERING = re.compile(r"^([ \t]*\d+)\.(?= )", re.MULTILINE)
_BULLET = r"(?:[-*•]|\d+\))\s+"
_LEAD_IN = re.compile(
    rf"(?:{_BULLET}|(?:ok(?:ay)?|also|and|but|so|oh|btw|fyi|please|yes|yeah|(?:remember|make sure)(?: to)?),?\s+|(?:no|right),\s+)*",
    re.IGNORECASE,
)
_FLAG = re.compile(
    r"(?:(?:note|(?:keep|bear) in mind|for the record|for future reference)(?: that|[:,])\s+)?", re.IGNORECASE
)
_REMEMBER = re.compile(
    r"\b(?:remember,? (?:that|this(?=\s*[:.!]|$))(?![\w'’-])(?: for (?:later|next time|the future))?"
    r"|remember(?=\s*[:,—]| [-–])|(?<=please )remember(?= (?!to )))[\s:,—–]*(?:- )?",
    re.IGNORECASE,
)
# Before "remember", these show that it is no order to the listener: "I remember", "the form should remember".
_OTHERS_REMEMBER = re.compile(
    r"\b(?:i|we|they|(?:do|did|if) you|not|\w+n['’]t|(?<!you )(?:should|must|will|can)|(?:needs|has|seem|trying) to)(?: \w+ly| just| do)? $",
    re.IGNORECASE,
)
_POLITE = re.compile(r"\b(?:please|(?:can|could|will|would) you)\b", re.IGNORECASE)
_TAG_QUESTION = re.compile(
    r"[,;] (?:\w+(?: you)?|(?:so |and )?(?:can|could|will|would) (?:you|we) .*)\?$", re.IGNORECASE
)


class Statement(NamedTuple):
    """A fact, and where the words that it is made of stand in the message."""

    content: str
    section: str
    start: int
    end: int


def statements(text: str, *, personal: bool, speaker: str | None = None) -> list[Statement]:
    """Return the rules, decisions and reminders in one message of the user's."""
    own, find_section = own_words(text), personal_section_of if personal else section_of
    places = list(sentences(own))
    reminders = dict(reminder for n in range(len(places)) for reminder in _reminders(own, places, n))
    found = []
    for n, (start, end) in enumerate(places):
        if BLANK in text[start:end]:
            continue
        if n in reminders:
            start, end = reminders[n]
            section: str | None = find_section(own[start:end]) or ""
        elif len(text) <= _LONGEST_TYPED:
            after_lead_in = _after(_LEAD_IN, own, start, end)
            start = _after(_FLAG, own, after_lead_in, end)
            section = find_section(own[start:end], flagged=start > after_lead_in)
        else:
            continue
        if section is not None:
            said = text[start:end].rstrip()
            if speaker and has("first person", own[start:end]):
                content = f"{speaker} said: {said}"
            else:
                content = f"The user said: {said}" if personal else _capitalised(said)
            found.append(Statement(content, section, start, start + len(said)))
    return found


def own_words(text: str) -> str:
    """Return the text with what the user only quotes blotted out. Every character keeps its place."""
    text = _BORROWED.sub(lambda found: "\n" * len(found[0]), text)
    text = _NUMBERING.sub(r"\1)", text)  # its full stop would end a sentence
    return _OPAQUE.sub(lambda found: "x" * len(found[0]), text)


def _reminders(text: str, places: list[Place], n: int) -> Iterator[tuple[int, Place]]:
    """Yield what sentence `n` tells the listener to remember: the number of a sentence, and the part of it."""
    start, end = places[n]
    order = _REMEMBER.search(text, start, end)
    if not order:
        return
    before, rest = text[start : order.start()], text[order.end() : end].rstrip()
    if _OTHERS_REMEMBER.search(before):
        return
    if rest.endswith("?"):
        if tag := _TAG_QUESTION.search(rest):
            rest = rest[: tag.start()]
        elif _POLITE.search(before) or ":" in order[0]:
            rest = rest.rstrip("?")
        else:
            return  # "remember that bug from yesterday?"
    if re.search(r"\w", rest):
        yield n, (order.end(), order.end() + len(rest))
    elif ":" in order[0]:  # the next sentence, or the list that it begins
        for following in range(n + 1, len(places)):
            start, end = places[following]
            apart = text.count("\n", places[following - 1][1], start) > 2  # as after a block of code
            if apart or (following > n + 1 and not re.match(_BULLET, text[start:end])):
                break
            yield following, (_after(_LEAD_IN, text, start, end), end)
    elif said := re.match(r"(.+)[,;] ", before[_after(_LEAD_IN, before, 0, len(before)) :]):
        start = order.start() - len(said.string)  # "staging is shared, remember that"
        yield n, (start, start + len(said[1]))
    elif n:
        yield n - 1, places[n - 1]


def _after(prefix: re.Pattern[str], text: str, start: int, end: int) -> int:
    found = prefix.match(text, start, end)
    return found.end() if found else start


def _capitalised(sentence: str) -> str:
    """A first word such as "iOS" or "db.py" is left as it is."""
    first = sentence.partition(" ")[0]
    return sentence[:1].upper() + sentence[1:] if first.isalpha() and first.islower() else sentence
