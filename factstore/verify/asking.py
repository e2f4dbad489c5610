"""What a judge is asked about a proposal, and which words it is shown."""

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.records import Evidence, in_words
from factstore.text.escaping import for_model
from factstore.text.likeness import may_be_two_things
from factstore.text.times import with_weekday
from factstore.verify.checks import Ruling
from factstore.verify.questions import (
    AGREED,
    AUTHOR,
    DATE,
    ENDED,
    KIND,
    MEANING,
    REPLACES,
    SAME_THING,
    Item,
    Question,
)
from factstore.verify.window import Piece, Window, speaker_of

REPLACING = (SAME_THING, REPLACES)
RETIRING = (ENDED, *REPLACING)
_MOST_QUESTIONS = 3  # about a proposal's text
_AROUND = 300  # characters on each side of a quote, and of each neighbouring message


def questions_for(action: Action, ruling: Ruling, window: Window) -> list[tuple[Question, Item]]:
    """Return the questions that must all be answered in the proposal's favour. That on retiring comes last."""
    if isinstance(action, Connect) or ruling.evidence is None:
        return []
    stored = {fact.id: in_words(fact) for fact in window.facts}
    old = "" if isinstance(action, Observe) else stored[action.id]
    note = old if isinstance(action, Reinforce | Archive) else action.content
    doubted = list(dict.fromkeys(doubt.question for doubt in ruling.doubts))
    if isinstance(action, Archive):
        asked = [ENDED, *(question for question in doubted if question is AUTHOR)]
    else:
        asked = [question for question in doubted or [MEANING] if question is not REPLACES][:_MOST_QUESTIONS]
    last_day = getattr(action, "expires", "")
    notes = {DATE: f"{note} (until {last_day})"} if last_day else {}
    found = [(q, Item(_passage(ruling.evidence, window, q), notes.get(q, note))) for q in asked]
    if isinstance(action, Supersede):
        # First the two notes alone: a small model answers for any change that the passage tells of.
        found += [(question, Item("", note, old)) for question in on_replacing(note, old)]
        found.append((REPLACES, Item(_passage(ruling.evidence, window, REPLACES), note, old)))
    return found


def on_replacing(new: str, old: str) -> list[Question]:
    """A small model takes any two facts of one shape for a change, so it must first tell their subjects apart."""
    return [SAME_THING, REPLACES] if may_be_two_things(new, old) else [REPLACES]


def _passage(evidence: Evidence, window: Window, question: Question) -> str:
    """Return the quote within its message, between the messages before and after it."""
    if question is KIND:  # it is about the note alone
        return ""
    if evidence.role == "tool":
        return f"[the assistant ran this command, and it succeeded] {for_model(evidence.quote)}"
    speech = window.speech
    at = max(
        (
            n
            for n, piece in enumerate(speech)
            if piece.message.id == evidence.message and piece.start <= evidence.start
        ),
        default=0,
    )
    start = evidence.start - speech[at].start
    shown = [(piece, piece.text[-_AROUND:]) for piece in speech[max(0, at - 1) : at]]
    shown.append(
        (speech[at], speech[at].text[max(0, start - _AROUND) : start + len(evidence.quote) + _AROUND])
    )
    shown += [
        (piece, piece.text[:_AROUND]) for piece in speech[at + 1 : at + (4 if question is AGREED else 3)]
    ]
    return "\n".join(f"[{_header(piece, question)}] {for_model(text)}" for piece, text in shown)


def _header(piece: Piece, question: Question) -> str:
    day = f", {with_weekday(piece.message.said_on)}" if question is DATE else ""
    return speaker_of(piece.message) + day
