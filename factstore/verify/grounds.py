"""A proposal laid beside the words that it rests on, and the doubt that may come of it."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from factstore.text.claims import clauses, found_in, roots, sentences, support
from factstore.text.dates import without_dates
from factstore.text.language import language
from factstore.verify import replies
from factstore.verify.questions import Question
from factstore.verify.quotes import Span, find_support, letters
from factstore.verify.window import Piece, Window

_NEARBY = 1500  # characters of a message that count as the passage around a quote
_FEWEST_WORDS = 2  # meaningful ones; a message with fewer is only a reply


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a proposal is held, and the narrow question whose answer would settle that."""

    reason: str
    question: Question


@dataclass(frozen=True)
class Grounds:
    claim: str  # the new text, or else that of the fact which is reinforced or archived
    old: str  # the text of the fact that is superseded
    quote: Span
    window: Window
    was_quoted: bool  # by the model; otherwise code looked for the quote
    expires: str = ""  # as the model gave it

    def shared(self, text: str) -> set[str]:
        """Return the claim's stems that the text has."""
        return found_in(text, roots(self.claim))

    @cached_property
    def anchor(self) -> Span:
        """The words that state the claim: the quote, or for a reply such as "yes", what it answers."""
        reply, asked = self.quote.piece, self.before(self.quote.piece)[-1:]
        if not reply.is_typed or not asked or asked[0].is_typed:
            return self.quote
        said = self.quote.text
        is_reply = replies.is_yes(said) or replies.is_yes_but(said) or replies.picked(said, asked[0].text)
        found = find_support(self.claim, asked) if is_reply or self.is_short else None
        if found and support(self.claim, found.text) > support(self.claim, reply.text):
            return found
        return self.quote

    @cached_property
    def is_short(self) -> bool:
        """Whether the quoted message says too little to mean anything by itself."""
        return len(roots(self.quote.piece.text[:_NEARBY])) < _FEWEST_WORDS

    @cached_property
    def sentences(self) -> list[str]:
        """The whole sentences that the anchor touches, since a quote can leave out a "never"."""
        text, (_, first, last) = self.anchor.piece.text, self.anchor
        return [text[start:end] for start, end in sentences(text) if start < last and end > first]

    @property
    def statement(self) -> str:
        return "\n".join(self.sentences)

    @cached_property
    def best_sentence(self) -> str:
        """The one of those sentences that says most of the claim."""
        return max(self.sentences, key=lambda sentence: len(self.shared(sentence)), default="")

    @cached_property
    def best_clause(self) -> str:
        return max(clauses(self.best_sentence), key=lambda clause: len(self.shared(clause)), default="")

    @cached_property
    def is_verbatim(self) -> bool:
        """Whether the claim is whole sentences of the message, word for word."""
        return letters(self.claim) in (letters(self.statement), letters(self.best_sentence))

    @property
    def by_user(self) -> bool:
        return self.anchor.piece.is_typed

    @property
    def speaker(self) -> str:
        """The speaker's name, if the message has one."""
        return self.anchor.piece.message.name or ""

    @property
    def said_on(self) -> date:
        return self.anchor.piece.message.said_on

    @cached_property
    def undated(self) -> str:
        """The claim without its dates, which have a check of their own."""
        return without_dates(self.claim, self.said_on)

    def before(self, piece: Piece) -> list[Piece]:
        speech = self.window.speech
        return speech[: speech.index(piece)]

    @cached_property
    def after(self) -> list[Piece]:
        speech = self.window.speech
        return speech[speech.index(self.anchor.piece) + 1 :]

    @cached_property
    def message(self) -> str:
        piece, start, end = self.anchor
        return piece.text[max(0, start - _NEARBY) : end + _NEARBY]

    @cached_property
    def lead_up(self) -> str:
        """The anchor's message, and the one that it answers."""
        answered = [piece.text[-_NEARBY:] for piece in self.before(self.anchor.piece)[-1:]]
        return "\n".join([*answered, self.message])

    @cached_property
    def passage(self) -> str:
        """The anchor's message, with three before it and two after it."""
        before = [piece.text[-_NEARBY:] for piece in self.before(self.anchor.piece)[-3:]]
        return "\n".join([*before, self.message, *(piece.text[:_NEARBY] for piece in self.after[:2])])

    @cached_property
    def conversation(self) -> str:
        pieces = self.window.earlier + self.window.pieces
        return "\n".join([*(f"{piece.message.name or ''} {piece.text}" for piece in pieces), self.old])

    @cached_property
    def known(self) -> str:
        """All that the model could have taken a name from."""
        return "\n".join([self.conversation, *(fact.content for fact in self.window.facts)])

    @cached_property
    def language(self) -> str:
        return language(self.statement)
