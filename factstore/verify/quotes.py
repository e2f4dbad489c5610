"""Finding the words that a proposal rests on. Pure."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from factstore.records import Evidence
from factstore.text.claims import sentences, share, stems
from factstore.text.escaping import from_model
from factstore.verify.window import Piece

_LETTERS = re.compile(r"[^\W_]|[^\x00-\u25ff\u3000-\u303f\uff00-\uffef]")  # and emoji
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")
_NEAR = 82  # of 100: a typo mended or a word dropped, but not a paraphrase
_SHORTEST_NEAR = 15  # letters; a shorter quote must be exact
_SHORTEST_PART = 6  # letters; a shorter quote must be whole words, and not the "y" of "yesterday"
_MOST_TRIED = 20  # places in one message
_LONGEST_QUOTE = 1000


class Span(NamedTuple):
    piece: Piece
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.piece.text[self.start : self.end]

    def evidence(self) -> Evidence:
        """The words as they were said, whatever the model made of them."""
        m = self.piece.message
        start = self.piece.start + self.start
        return Evidence(self.text[:_LONGEST_QUOTE], m.role, m.session, m.said_at, m.branch, m.id, start)


def letters(text: str) -> str:
    """Without case, spacing, punctuation and Markdown, none of which models copy faithfully."""
    return "".join(letter.lower()[0] for letter in _LETTERS.findall(text))


def locate(quote: str, speech: Sequence[Piece]) -> Span | None:
    """Where the quote was said: best by the user, and then the latest time."""
    pieces = sorted(speech, key=lambda piece: (piece.message.role != "user", -piece.message.id, -piece.start))
    whole = _find(quote, pieces)
    parts = [part for part in _ELLIPSIS.split(quote) if letters(part)]
    if whole or len(parts) < 2:
        return whole
    spans = [span for part in sorted(parts, key=len, reverse=True) if (span := _find(part, pieces))]
    if len(spans) < len(parts):
        return None
    together = [span for span in spans if span.piece is spans[0].piece]
    return Span(spans[0].piece, min(s.start for s in together), max(s.end for s in together))


def _find(quote: str, pieces: Sequence[Piece]) -> Span | None:
    # The model saw the text escaped. What looks like an escape may also have been said just so.
    wanted = letters(from_model(quote)[:_LONGEST_QUOTE])
    if not wanted:
        return None
    texts = [(piece, letters(piece.text)) for piece in pieces]
    for exact in dict.fromkeys([letters(quote[:_LONGEST_QUOTE]), wanted]):
        for piece, text in texts:
            for at in reversed(
                [found.start() for found in re.finditer(re.escape(exact), text)][-_MOST_TRIED:]
            ):
                span = _span(piece, at, at + len(exact))
                if len(exact) >= _SHORTEST_PART or letters(span.text) == exact:
                    return span
    best, found = 0.0, None
    for piece, text in texts if len(wanted) >= _SHORTEST_NEAR else ():
        near = fuzz.partial_ratio_alignment(wanted, text, score_cutoff=_NEAR)
        if near and near.score > best and len(text) >= 0.85 * len(wanted):
            best, found = near.score, _span(piece, near.dest_start, near.dest_end)
    return found


def _span(piece: Piece, first: int, last: int) -> Span:
    """From a range of letters back to whole words of the text."""
    text = piece.text
    places = [letter.start() for letter in _LETTERS.finditer(text)]
    start, end = places[first], places[last - 1] + 1
    while start and "!" <= text[start - 1] <= "~":
        start -= 1
    while end < len(text) and ("!" <= text[end] <= "~" or text[end] in "。！？"):
        end += 1
    return Span(piece, start, end)


def find_support(claim: str, speech: Sequence[Piece]) -> Span | None:
    """For a proposal without a quote: the few sentences that share most words with its claim."""
    wanted, best, found = stems(claim), 0.0, None
    for piece in speech:
        spans = list(sentences(piece.text))
        words = [stems(piece.text[start:end]) & wanted for start, end in spans]
        for first in range(len(spans)):
            for last in range(first, min(first + 3, len(spans))):
                score = share(wanted, set().union(*words[first : last + 1]))
                if score:
                    score += 0.1 * (piece.message.role == "user") - 0.01 * (last - first)
                if score > 0 and score >= best:
                    best, found = score, Span(piece, spans[first][0], spans[last][1])
    return found
