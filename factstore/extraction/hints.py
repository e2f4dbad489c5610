"""Points a model to the sentences that sound lasting. A small one finds one or two facts, and overlooks the rest."""

from collections.abc import Iterator

from factstore.extraction.rules.statements import own_words, statements
from factstore.text.claims import is_question, sentences, stems
from factstore.text.cues import has, words
from factstore.text.escaping import for_model
from factstore.verify.window import Piece, Window

MOST_TOKENS = 300
_MOST_OF_THE_USER, _MOST_OF_THE_ASSISTANT = 3, 1  # sentences
_LONGEST_HINT = 240  # characters
_FEWEST_WORDS = 3
_BY_THE_RULES = 2  # the weight of a sentence that the built-in rules would keep; each other sign weighs 1


def hints(window: Window) -> str:
    """Return a paragraph that repeats the likeliest sentences, or nothing if there are none."""
    typed = [piece for piece in window.pieces if piece.is_typed]
    prose = [piece for piece in window.pieces if piece.message.kind == "prose" and not window.personal]
    weights = {text: weight for piece in typed for text, weight in _rules(piece, window.personal) if weight}
    causes = [
        text
        for piece in prose
        for _, text in _sentences(piece)
        if words("because|so|cause[ds]?").search(text)
    ]
    best = sorted(weights, key=lambda text: -weights[text])[:_MOST_OF_THE_USER]
    lines = [f"- {for_model(text)}" for text in [*best, *causes[-_MOST_OF_THE_ASSISTANT:]]]
    return "\n".join(["Do not overlook these words. Give each its own item:", *lines]) if lines else ""


def _sentences(piece: Piece) -> Iterator[tuple[range, str]]:
    """Yield the speaker's own short statements, and where they stand."""
    for start, end in sentences(own_words(piece.text)):
        text = piece.text[start:end]
        if len(text) <= _LONGEST_HINT and len(stems(text)) >= _FEWEST_WORDS and not is_question(text):
            yield range(start, end), text


def _rules(piece: Piece, personal: bool) -> Iterator[tuple[str, int]]:
    """Yield each sentence with a weight for how much it sounds like a rule, or like a fact about the person."""
    kept = [found.start for found in statements(piece.text, personal=personal)]
    for place, text in _sentences(piece):
        signs = sum(has(name, text) for name in ("general", "norm", "change"))
        if has("first person", text):
            signs += 1 if personal else -1
        yield text, max(0, signs) + (_BY_THE_RULES if any(at in place for at in kept) else 0)
