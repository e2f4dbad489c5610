"""A proposal laid beside the words that it rests on. Pure."""

from dataclasses import dataclass
from functools import cached_property

from factstore.text.claims import is_foreign, sentences, stems, support
from factstore.verify.quotes import Span, find_support
from factstore.verify.window import Piece, Window

_NEARBY = 1500  # characters of a message that count as the passage around a quote


@dataclass(frozen=True)
class Grounds:
    claim: str  # the new text, or else that of the fact which is reinforced or archived
    old: str  # the text of the fact that is superseded
    quote: Span
    as_quoted: str  # by the model, which may have mended its typos
    window: Window

    @cached_property
    def anchor(self) -> Span:
        """The quote, unless it is only a reply such as "yes, do that": then what it replies to."""
        if len(stems(self.claim) & stems(self.quote.text)) < 2 and self.quote.piece.message.role == "user":
            replied_to = [
                piece for piece in self.before(self.quote.piece)[-1:] if piece.message.kind == "prose"
            ]
            found = find_support(self.claim, replied_to)
            if (
                found
                and len(stems(self.claim) & stems(found.text))
                > len(stems(self.claim) & stems(self.quote.text)) + 1
            ):
                return found
        return self.quote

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
        return max(self.sentences, key=lambda sentence: len(stems(self.claim) & stems(sentence)), default="")

    @property
    def speaker(self) -> str:
        return {"prose": "assistant", "plan": "plan"}.get(self.anchor.piece.message.kind, "user")

    def before(self, piece: Piece) -> list[Piece]:
        speech = self.window.speech
        return speech[: speech.index(piece)]

    @cached_property
    def after(self) -> list[Piece]:
        speech = self.window.speech
        return speech[speech.index(self.anchor.piece) + 1 :]

    @cached_property
    def message(self) -> str:
        piece, start, end = self.quote
        return piece.text[max(0, start - _NEARBY) : end + _NEARBY]

    @cached_property
    def lead_up(self) -> str:
        """The quote's message, and the one that it answers."""
        return "\n".join(
            [*(piece.text[-_NEARBY:] for piece in self.before(self.quote.piece)[-1:]), self.message]
        )

    @cached_property
    def passage(self) -> str:
        speech, at = self.window.speech, len(self.before(self.quote.piece))
        before = (piece.text[-_NEARBY:] for piece in speech[max(0, at - 3) : at])
        return "\n".join(
            [*before, self.message, *(piece.text[:_NEARBY] for piece in speech[at + 1 : at + 3])]
        )

    @cached_property
    def conversation(self) -> str:
        return "\n".join([*(piece.text for piece in self.window.earlier + self.window.pieces), self.old])

    @cached_property
    def known(self) -> str:
        """All that the model could have taken a name from."""
        return "\n".join([self.conversation, *(fact.content for fact in self.window.facts)])

    @cached_property
    def foreign(self) -> bool:
        return is_foreign(self.message)

    @cached_property
    def translated(self) -> bool:
        """Then shared words say nothing."""
        return self.foreign != is_foreign(self.claim) and support(self.claim, self.message) < 0.6
