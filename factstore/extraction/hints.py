"""Points a model to the sentences that sound lasting. A small one finds one or two facts, and overlooks the rest."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from factstore.extraction.rules.statements import own_words, statements
from factstore.text.claims import is_negative, is_question, sentences, stems
from factstore.text.cues import has
from factstore.text.escaping import for_model
from factstore.text.identifiers import identifiers, spelled_out
from factstore.text.language import ENGLISH, language
from factstore.verify.replies import is_yes
from factstore.verify.window import Piece, Window

MOST_TOKENS = 300
_MOST_HINTS = 4
_LONGEST_HINT = 240  # characters
_FEWEST_WORDS, _MANY_WORDS = 3, 8
_SHORT_MESSAGE = 3  # sentences
# Each sign that a sentence will last weighs 1. These weigh otherwise.
_STATED, _SPELLED_OUT, _OF_THE_ASSISTANT, _BESIDE_A_HINT = 2, 4, 0.5, 0.25
_WHOLLY_QUOTED = re.compile(r'\A["“]([^"“”]+)["”]\Z')


class Hint(NamedTuple):
    text: str
    weight: float
    is_plain: bool = False  # the built-in rules would keep it, or it spells out a name in quotation marks


def likeliest(window: Window) -> list[Hint]:
    """Return the sentences that are most likely to state a fact, in the order in which they were said."""
    speech = [piece for piece in window.pieces if piece.spoken]
    found: list[Hint] = []
    for piece, answer in zip_longest(speech, speech[1:]):
        if piece.is_typed:
            found += _with_neighbours(list(_rules(piece, window.personal)))
        elif piece.message.kind == "prose" and not window.personal:
            found += _findings(piece, agreed=bool(answer and answer.is_typed and is_yes(answer.text)))
    # Among equals, the longer sentence has more to say.
    best = sorted(found, key=lambda each: (each.weight, len(stems(each.text))))[-_MOST_HINTS:]
    return list(dict.fromkeys(each for each in found if each in best and each.weight > 0))


def paragraph(hints: list[Hint]) -> str:
    lines = [f"- {for_model(hint.text)}" for hint in hints]
    return "\n".join(["Do not overlook these words. Give each its own item:", *lines]) if lines else ""


def _sentences(piece: Piece) -> Iterator[tuple[range, str]]:
    """Yield the speaker's own short sentences, and where they stand."""
    # Whose words a message is that stands wholly in quotation marks is left to the checks.
    for start, end in sentences(own_words(_WHOLLY_QUOTED.sub(r" \1 ", piece.text))):
        text = piece.text[start:end]
        if len(text) <= _LONGEST_HINT and len(stems(text)) >= _FEWEST_WORDS:
            yield range(start, end), text


def _rules(piece: Piece, personal: bool) -> Iterator[Hint]:
    """Weigh how much each sentence sounds like a rule, or like a fact about the person."""
    kept = [found.start for found in statements(piece.text, personal=personal)]
    is_unreadable = language(piece.text) != ENGLISH
    for place, text in _sentences(piece):
        if is_question(text):
            continue
        signs = sum(has(name, text) for name in ("general", "norm", "change")) + is_unreadable
        signs += is_negative(text) and bool(signs or identifiers(text))
        signs -= has("passing", text) + has("unreal", text)
        if has("first person", text) and not has("second person", text):
            signs += 1 if personal else -1
        plain = _STATED * any(at in place for at in kept) + _SPELLED_OUT * bool(spelled_out(text))
        yield Hint(text, max(0, signs) + plain, is_plain=plain > 0)


def _with_neighbours(message: list[Hint]) -> list[Hint]:
    """A rule often takes two sentences: "The week starts on Monday. That holds everywhere", for one."""
    if len(message) > _SHORT_MESSAGE or not any(each.weight for each in message):
        return message
    return [each._replace(weight=each.weight or _BESIDE_A_HINT) for each in message]


def _findings(piece: Piece, *, agreed: bool) -> Iterator[Hint]:
    """Weigh how much each sentence of the assistant's explains, or proposes what the user then `agreed` to."""
    for _, text in _sentences(piece):
        if is_question(text) or has("offer", text) or has("would", text):
            yield Hint(text, _OF_THE_ASSISTANT * agreed)
        elif not has("first person", text):
            signs = has("cause", text) + has("norm", text) + (len(stems(text)) >= _MANY_WORDS)
            yield Hint(text, _OF_THE_ASSISTANT * signs)
