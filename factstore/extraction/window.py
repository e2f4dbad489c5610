"""Cutting pending messages into windows that fit a model."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate

from factstore.recall.facts import rank
from factstore.recall.semantic import Semantic
from factstore.records import RULES, SPEECH, Fact, Message
from factstore.storage import events, facts, messages
from factstore.storage.database import Database, Tx
from factstore.storage.work import Job
from factstore.text.budget import fit, head, tokens
from factstore.text.escaping import escaped_head, for_model
from factstore.text.normalise import shorten

Position = tuple[int, int]  # a message's id, and a character of its text

_SPEAKERS = {"prompt": "user", "answer": "user", "prose": "assistant", "plan": "plan that the user approved"}
_WITHOUT_DELIMITERS = str.maketrans("[]［］,|", "()();/")
_SMALLEST_PART = 150  # tokens of a message that is split


@dataclass(frozen=True, slots=True)
class Piece:
    """A message, or the part of it that begins at character `start`."""

    message: Message
    start: int
    text: str

    @property
    def spoken(self) -> bool:
        return self.message.kind in SPEECH

    def __str__(self) -> str:
        message = self.message
        if message.kind == "call":
            argument = for_model(shorten(self.text.partition("\n")[0], 100))
            return f"[tool call] {_name(str(message.name), 100)}: {argument}"
        if not self.spoken:
            return "[the tool call failed]"
        name = f" {_name(message.name, 40)}" if message.name else ""
        continued = ", continued" if self.start else ""
        header = f"[{_SPEAKERS[message.kind]}{name}, {message.said_at.date()}{continued}]"
        return f"\n{header}\n{for_model(self.text)}"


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

    def is_unchanged(self, tx: Tx) -> bool:
        speech = self.speech
        stored = {
            m.id: m.text for m in messages.talk(tx, self.session, speech[0].message.id, speech[-1].message.id)
        }
        return all(stored.get(piece.message.id, "").startswith(piece.text, piece.start) for piece in speech)

    def middle(self) -> Position | None:
        """Where to halve the window, if it can be."""
        spoken = [piece for piece in self.pieces if piece.spoken]
        ends = list(accumulate(tokens(piece.text) for piece in spoken))
        if len(spoken) > 1:
            n = min(range(len(spoken) - 1), key=lambda n: abs(ends[n] - ends[-1] / 2))
            return spoken[n + 1].message.id, 0
        if ends[0] >= 2 * _SMALLEST_PART:
            return spoken[0].message.id, spoken[0].start + len(head(spoken[0].text, ends[0] // 2))
        return None


def fact_line(fact: Fact) -> str:
    section = for_model(fact.section).replace("|", "/")
    return f"{fact.id} | {section} | {fact.said_at.date()} | {for_model(shorten(fact.content, 500))}"


def pieces_of(tx: Tx, job: Job, limit: int | None = None) -> list[Piece]:
    pieces = []
    for message in messages.talk(tx, job.session, job.first, job.last, limit):
        start = job.start if message.id == job.first else 0
        pieces.append(
            Piece(message, start, message.text[start : job.stop if message.id == job.last else None])
        )
    return pieces


def cut(tx: Tx, job: Job, room: int) -> tuple[list[Piece], Position | None]:
    """The start of a job within `room` tokens, and where the rest begins if there is any."""
    candidates = pieces_of(tx, job, limit=room // 5 + 2)  # more than can fit: each takes over 5 tokens
    taken = fit(candidates, room, str)
    if len(taken) == len(candidates):
        return taken, None
    following = candidates[len(taken)]
    left = room - sum(tokens(str(piece)) for piece in taken)
    if taken and (tokens(str(following)) <= room or left < _SMALLEST_PART):
        return taken, (following.message.id, 0)
    part = escaped_head(following.text, max(left - 30, 30), for_model)
    taken.append(Piece(following.message, following.start, part))
    return taken, (following.message.id, following.start + len(part))


def with_facts(db: Database, semantic: Semantic, window: Window, room: int) -> Window:
    """The stored facts that bear on it, within a third of `room`."""
    speech = sorted(window.speech, key=lambda piece: (piece.message.role != "user", -len(piece.text)))
    talk = [piece.text for piece in speech]
    ranked = rank(db, semantic, " ".join(talk), 100, meanings=talk[:12])
    with db.read() as tx:
        return replace(window, facts=fit(_candidates(tx, window, ranked), room // 3, fact_line))


def _candidates(tx: Tx, window: Window, ranked: list[Fact]) -> Iterable[Fact]:
    # The newest facts fill what room is left: a change need not share a word with what it replaces.
    candidates = {fact.id: fact for fact in ranked + facts.newest(tx, 30)}
    within = {piece.message.id for piece in window.pieces}
    for event in events.of_session(tx, window.session):
        # The model is to say in its own words what the rules took from these messages.
        if event.author == RULES and event.evidence and event.evidence.message in within:
            fact = candidates.get(event.subject)
            if fact and all(
                other.author == RULES for other in events.about(tx, [fact.id]) if not other.undone_by
            ):
                del candidates[fact.id]
    return candidates.values()


def earlier_talk(tx: Tx, job: Job, first: Piece, room: int) -> list[Piece]:
    before = [Piece(m, 0, m.text) for m in messages.speech_before(tx, job.session, first.message.id, 6)]
    if first.start:
        before.insert(0, Piece(first.message, 0, first.message.text[: first.start]))
    taken = fit(before, room, str)
    left = room - sum(tokens(str(piece)) for piece in taken) - 30
    if len(taken) < len(before) and left > 30:
        piece = before[len(taken)]
        start = len(piece.text) - len(escaped_head(piece.text[::-1], left, lambda end: for_model(end[::-1])))
        taken.append(Piece(piece.message, start, piece.text[start:]))
    return taken[::-1]
