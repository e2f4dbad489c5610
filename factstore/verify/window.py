"""What a model is shown of a conversation."""

from dataclasses import dataclass
from itertools import accumulate

from factstore.records import SPEECH, Fact, Message, in_words
from factstore.text.budget import head, tokens
from factstore.text.escaping import for_model
from factstore.text.normalise import shorten
from factstore.text.shell import Step
from factstore.text.times import with_weekday

Position = tuple[int, int]  # a message's id, and a character of its text

_SPEAKERS = {"prompt": "user", "answer": "user", "prose": "assistant", "plan": "plan that the user approved"}
_WITHOUT_DELIMITERS = str.maketrans("[]［］,|", "()();/")
SMALLEST_PART = 150  # tokens of a message that is split


@dataclass(frozen=True, slots=True)
class Piece:
    """A message, or the part of it that begins at character `start`."""

    message: Message
    start: int
    text: str
    succeeded: tuple[Step, ...] = ()  # of a call: the steps of its command that can be evidence

    @property
    def spoken(self) -> bool:
        return self.message.kind in SPEECH

    @property
    def is_typed(self) -> bool:
        """Whether a person said it, and not the assistant."""
        return self.message.role == "user"

    def __str__(self) -> str:
        message = self.message
        if message.kind == "call":
            argument = for_model(shorten(self.text.partition("\n")[0], 100))
            worked = (f"\n[succeeded] {for_model(self.text[s.start : s.end])}" for s in self.succeeded)
            return f"[tool call] {_name(str(message.name), 100)}: {argument}{''.join(worked)}"
        if not self.spoken:
            return "[the tool call failed]"
        continued = ", continued" if self.start else ""
        return (
            f"\n[{speaker_of(message)}, {with_weekday(message.said_on)}{continued}]\n{for_model(self.text)}"
        )


def speaker_of(message: Message) -> str:
    return _SPEAKERS[message.kind] + (f" {_name(message.name, 40)}" if message.name else "")


def _name(text: str, width: int) -> str:
    """Without the signs that end the field in which it stands."""
    return for_model(shorten(text, width).translate(_WITHOUT_DELIMITERS))


@dataclass(frozen=True, slots=True)
class Window:
    """All that a model is shown, and so all that its proposals may rest on."""

    session: str
    earlier: list[Piece]
    pieces: list[Piece]
    facts: list[Fact]
    personal: bool = False  # about a person, and so only their own words are evidence

    @property
    def speech(self) -> list[Piece]:
        return [piece for piece in self.earlier + self.pieces if piece.spoken]

    @property
    def tokens(self) -> int:
        return sum(tokens(str(piece)) for piece in self.pieces)

    def middle(self) -> Position | None:
        """Where to halve the window, if it can be."""
        spoken = [piece for piece in self.pieces if piece.spoken]
        ends = list(accumulate(tokens(piece.text) for piece in spoken))
        if len(spoken) > 1:
            n = min(range(len(spoken) - 1), key=lambda n: abs(ends[n] - ends[-1] / 2))
            return spoken[n + 1].message.id, 0
        if ends[0] >= 2 * SMALLEST_PART:
            return spoken[0].message.id, spoken[0].start + len(head(spoken[0].text, ends[0] // 2))
        return None


def fact_line(fact: Fact, label: str = "F100") -> str:
    """Return the fact as a model sees it. The default label is for measuring the line."""
    section = for_model(fact.section).replace("|", "/")
    return f"{label} | {section} | {fact.said_at.date()} | {for_model(shorten(in_words(fact), 500))}"
