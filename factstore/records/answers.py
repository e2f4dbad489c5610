"""What `ask` returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from factstore.records.shown import Shown
from factstore.records.text_form import as_text, lines, remarks


@dataclass(frozen=True, slots=True)
class Citation(Shown):
    """A fact or a message that an answer rests on."""

    kind: Literal["fact", "message"]
    id: str | int  # a fact's, for `why`, or a message's, for `read`
    text: str  # as the model saw it, so a long message is cut down
    said_at: datetime
    speaker: str | None = None  # this and the rest are for messages
    session: str | None = None
    message_id: str | None = None  # the id that the transcript or the caller gave it
    out_of_date: bool = False  # a fact that came from it was archived or superseded


@as_text.register
def _citation(citation: Citation) -> str:
    source = f"#{citation.id} {citation.speaker}" if citation.kind == "message" else citation.id
    return f"{citation.said_at:%Y-%m-%d} {source}: {citation.text}" + remarks(
        citation.out_of_date and "out of date"
    )


@dataclass(frozen=True, slots=True)
class Answer(Shown):
    """An answer from memory, or the reason why there is none."""

    text: str  # "[1]" after a claim stands for the first citation
    citations: list[Citation]  # if no model could answer, the best evidence
    answered: bool = False
    model: str | None = None  # the one that replied
    searches: list[str] = field(default_factory=list)  # that the model asked for
    errors: list[str] = field(default_factory=list)  # why a model that was named gave no reply
    notes: list[str] = field(default_factory=list)  # such as that a claim was left out


@as_text.register
def _answer(answer: Answer) -> str:
    return lines(
        answer.text,
        *(f"  [{n}] {as_text(citation)}" for n, citation in enumerate(answer.citations, 1)),
        *(f"Error: {error}" for error in answer.errors),
        *(f"Note: {note}" for note in answer.notes),
    )
