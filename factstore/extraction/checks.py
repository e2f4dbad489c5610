"""Whether the conversation bears a proposal out. Pure: a refusal is a value, with its reason."""

from dataclasses import dataclass

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.extraction.quotes import find_support, letters, locate
from factstore.extraction.window import Window
from factstore.records import Evidence, Verdict
from factstore.text.claims import identifiers, implied_numbers, numbers, share, stems

_LONGEST_CONTENT = 600  # characters; 40 words were asked for


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Verdict
    reason: str = ""
    evidence: Evidence | None = None


def check(action: Action, window: Window) -> Ruling:
    shown = {fact.id: fact.content for fact in window.facts}
    for id in _ids(action):
        if id not in shown:
            return Ruling("rejected", f"no fact with the id {id!r} was shown to the model")
    if isinstance(action, Connect):
        return Ruling("applied")
    claim = shown[action.id] if isinstance(action, Reinforce | Archive) else action.content
    span = locate(action.quote, window.speech) if action.quote else find_support(claim, window.speech)
    if span is None:
        what = "the quoted words" if action.quote else "anything like it"
        return Ruling("rejected", f"neither the user nor the assistant said {what}")
    if isinstance(action, Observe | Supersede):
        said = "\n".join(piece.text for piece in window.earlier + window.pieces)
        said += "\n" + shown[action.id] if isinstance(action, Supersede) else ""
        if reason := _invented(claim, said, "\n".join(shown.values())):
            return Ruling("rejected", reason, span.evidence())
    return Ruling("applied", evidence=span.evidence())


def _ids(action: Action) -> tuple[str, ...]:
    if isinstance(action, Connect):
        return action.source, action.target
    return () if isinstance(action, Observe) else (action.id,)


def _invented(claim: str, said: str, stored: str) -> str | None:
    if len(claim) > _LONGEST_CONTENT or len(stems(claim)) < 2:
        return "it is not one short statement"
    if missing := numbers(claim) - implied_numbers(said):
        return f"nobody said the number {min(missing)}"
    known = letters(said + stored)
    for name in identifiers(claim):
        if letters(name) not in known:
            return f"nobody mentioned {name}"
    if share(stems(claim), stems(said)) < 0.5:
        return "most of its words are not in the conversation"
    return None
