"""Whether the conversation bears a proposal out. Each check is pure, and gives a reason or nothing.

What is shown to be wrong is rejected. What only looks wrong is held, for a second opinion or a person.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.records import Evidence, Verdict
from factstore.verify import meaning, wording
from factstore.verify.grounds import Grounds
from factstore.verify.quotes import find_support, locate
from factstore.verify.window import Window

Check = tuple[Verdict, Callable[[Grounds], str | None]]

_SAID: list[Check] = [("rejected", wording.forged_speaker)]
_WORDED: list[Check] = [
    ("rejected", wording.no_statement),
    ("rejected", wording.invented_number),
    ("rejected", wording.invented_identifier),
    ("rejected", wording.invented_text),
]
_ASSERTED: list[Check] = [("held", meaning.only_asked), ("held", meaning.only_supposed)]
_MEANT: list[Check] = [("rejected", meaning.refused), ("held", meaning.flipped), *_ASSERTED]
_NEW_TEXT: list[Check] = [
    *_SAID,
    *_WORDED,
    ("rejected", meaning.chatter),
    *_MEANT,
    ("held", wording.loosely_worded),
    ("held", wording.unknown_name),
    ("held", wording.misplaced_number),
    ("held", meaning.only_proposed),
    ("held", meaning.only_requested),
    ("held", meaning.passing),
]
_OF_PROJECTS = (
    meaning.chatter,
    meaning.only_requested,
)  # what a person wants or is doing is a fact about them
_CHECKS: dict[type, list[Check]] = {
    Observe: _NEW_TEXT,
    Supersede: _NEW_TEXT,
    Reinforce: [*_SAID, ("rejected", wording.other_number), *_MEANT, ("held", meaning.not_repeated)],
    Archive: [*_SAID, *_ASSERTED, ("held", meaning.passing), ("held", meaning.not_ended)],
}


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Verdict
    reason: str = ""
    evidence: Evidence | None = None
    question: str = ""  # for what is held: the narrow question that would settle the doubt
    text_holds: bool = False  # for a held supersession: only the retiring is in doubt, and not the new text


def check(action: Action, window: Window) -> Ruling:
    checks = [
        each for each in _CHECKS.get(type(action), []) if not (window.personal and each[1] in _OF_PROJECTS)
    ]
    return _rule(action, window, checks)


def check_rewrite(action: Action, window: Window) -> Ruling:
    """For a lesson that was generalised from checked facts, and so shares fewer of their words."""
    return _rule(action, window, _WORDED if isinstance(action, Observe | Supersede) else [])


def _rule(action: Action, window: Window, checks: Sequence[Check]) -> Ruling:
    shown = {fact.id: fact.content for fact in window.facts}
    ids = (action.source, action.target) if isinstance(action, Connect) else (getattr(action, "id", None),)
    for id in ids:
        if id is not None and id not in shown:
            return Ruling("rejected", f"no fact with the id {id!r} was shown to the model")
    if isinstance(action, Connect):
        return Ruling("applied")
    claim = shown[action.id] if isinstance(action, Reinforce | Archive) else action.content
    speech = [piece for piece in window.speech if piece.message.role == "user" or not window.personal]
    quote = locate(action.quote, speech) if action.quote else find_support(claim, speech)
    if quote is None:
        what = "the quoted words" if action.quote else "anything like it"
        return Ruling(
            "rejected",
            f"{'the user never' if window.personal else 'neither the user nor the assistant'} said {what}",
        )
    grounds = Grounds(
        claim, shown[action.id] if isinstance(action, Supersede) else "", quote, action.quote, window
    )
    for verdict, test in checks:
        if reason := test(grounds):
            return Ruling(verdict, reason, quote.evidence())
    if isinstance(action, Supersede) and meaning.misaimed(grounds):
        reason = "the fact that it would replace seems to be about something else"
        return Ruling("held", reason, quote.evidence(), text_holds=True)
    return Ruling("applied", evidence=quote.evidence())
