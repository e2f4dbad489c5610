"""Decides whether the conversation bears a proposal out.

What is proved wrong is rejected. A doubt only holds it, for a judge or a person.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.records import Evidence, Verdict
from factstore.text.claims import clauses
from factstore.verify import commands, exact, expiry, lasting, meaning, speakers, stored, wording
from factstore.verify.grounds import Doubt, Grounds
from factstore.verify.quotes import find_support, locate
from factstore.verify.window import Window

Doubter = Callable[[Grounds], Doubt | None]

_PROOFS = [exact.forgotten, exact.invented_identifier]
_ASSERTED: list[Doubter] = [
    wording.other_language,
    wording.drops_a_foreign_word,
    speakers.acted_turn,
    speakers.pasted,
    speakers.other_speaker,
    speakers.other_subject,
    speakers.not_agreed,
    speakers.taken_back,
    meaning.only_asked,
    meaning.only_supposed,
    lasting.only_for_the_moment,
]
_SAME_SENSE: list[Doubter] = [
    meaning.drops_a_negation,
    meaning.drops_a_ban,
    meaning.adds_a_negation,
    meaning.says_the_opposite,
    meaning.swaps_roles,
    meaning.only_in_the_past,
]
_NEW_TEXT: list[Doubter] = [
    wording.no_statement,
    *_ASSERTED,
    speakers.beyond_the_reply,
    speakers.other_option,
    wording.few_shared_words,
    wording.unknown_literal,
    wording.says_more,
    wording.underived_date,
    wording.date_gone_by,
    expiry.underived_expiry,
    wording.underived_number,
    wording.misplaced_number,
    wording.unknown_name,
    wording.swaps_a_name,
    *_SAME_SENSE,
    lasting.about_the_conversation,
    lasting.only_announced,
    lasting.only_requested,
    lasting.only_progress,
    lasting.only_a_task,
]
_DOUBTS: dict[type, list[Doubter]] = {
    Observe: _NEW_TEXT,
    Supersede: _NEW_TEXT,
    Reinforce: [*_ASSERTED, *_SAME_SENSE, stored.not_repeated],
    Archive: [*_ASSERTED, stored.not_ended, stored.rule_stands],
}
_REPLACING: list[Doubter] = [stored.other_topic, stored.only_added, speakers.overrules_the_user]
# What a person wants or is doing is a fact about them.
_NOT_FOR_PEOPLE = (
    lasting.about_the_conversation,
    lasting.only_requested,
    lasting.only_progress,
    lasting.only_a_task,
)


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Verdict
    reason: str = ""
    evidence: Evidence | None = None
    doubts: tuple[Doubt, ...] = ()  # all that hold it; `reason` is that of the first
    text_holds: bool = False  # for a held supersession: only the retiring is in doubt, and not the new text

    @property
    def passes(self) -> bool:
        """Whether it is applied, or at least its new text is."""
        return self.verdict == "applied" or self.text_holds

    @property
    def question(self) -> str:
        """The narrow question that would settle the first doubt."""
        return self.doubts[0].question.text if self.doubts else ""


def check(action: Action, window: Window, refs: Collection[str] = ()) -> Ruling:
    """`refs` name the new facts of the same reply, which an edge may have as its ends."""
    if isinstance(action, Connect) and {action.source, action.target} <= {
        *refs,
        *(fact.id for fact in window.facts),
    }:
        return Ruling("applied")
    doubts = _DOUBTS.get(type(action), [])
    ruling = _rule(
        action, window, [each for each in doubts if not (window.personal and each in _NOT_FOR_PEOPLE)]
    )
    if ruling.passes or (ruling.evidence and ruling.evidence.role == "user") or isinstance(action, Connect):
        return ruling
    by_command = _rule_by_command(action, window)
    return by_command if by_command and (by_command.passes or not ruling.evidence) else ruling


def _rule_by_command(action: Observe | Reinforce | Supersede | Archive, window: Window) -> Ruling | None:
    """Check a proposal against the commands that it quotes. Return None if it rests on none."""
    shown = {fact.id: fact.content for fact in window.facts}
    calls = commands.quoted_calls(action.quote, window)
    if not calls or not (isinstance(action, Observe) or action.id in shown):
        return None
    claim = shown[action.id] if isinstance(action, Reinforce | Archive) else action.content
    named = commands.named_in(claim, calls)
    if not named or isinstance(action, Archive):
        reason = "a tool call shows only that a command works, and only if its exit status says so"
        return Ruling("rejected", reason) if action.quote else None
    old = shown[action.id] if isinstance(action, Supersede) else ""
    grounds = Grounds(claim, old, named[0].span, window, bool(action.quote), getattr(action, "expires", ""))
    return _weigh(
        grounds,
        [commands.run_for_one_occasion, commands.says_more, expiry.underived_expiry],
        [commands.ends_nothing],
    )


def check_rewrite(action: Action, window: Window) -> Ruling:
    """Check a lesson that was generalised from checked facts, and so shares fewer of their words."""
    doubts: list[Doubter] = [wording.no_statement, wording.unrelated, wording.underived_number]
    return _rule(action, window, doubts if isinstance(action, Observe | Supersede) else [])


def _rule(action: Action, window: Window, doubts: Sequence[Doubter]) -> Ruling:
    shown = {fact.id: fact.content for fact in window.facts}
    ids = (action.source, action.target) if isinstance(action, Connect) else (getattr(action, "id", None),)
    for id in ids:
        if id is not None and id not in shown:
            return Ruling("rejected", f"no fact with the id {id!r} was shown to the model")
    if isinstance(action, Connect):
        return Ruling("applied")
    claim = shown[action.id] if isinstance(action, Reinforce | Archive) else action.content
    if not clauses(claim):
        return Ruling("rejected", "its text states nothing")
    speech = [piece for piece in window.speech if piece.is_typed or not window.personal]
    old = shown[action.id] if isinstance(action, Supersede) else ""
    quote = (
        locate(action.quote, speech)
        if action.quote
        else find_support(claim, speech) or find_support(old, speech)
    )
    if quote is None:
        who = "the user never" if window.personal else "neither the user nor the assistant"
        return Ruling("rejected", f"{who} said {'the quoted words' if action.quote else 'anything like it'}")
    expires = getattr(action, "expires", "")
    return _weigh(Grounds(claim, old, quote, window, bool(action.quote), expires), doubts, _REPLACING)


def _weigh(grounds: Grounds, doubts: Sequence[Doubter], replacing: Sequence[Doubter]) -> Ruling:
    evidence = grounds.quote.evidence()
    for proof in _PROOFS:
        if reason := proof(grounds):
            return Ruling("rejected", reason, evidence)
    on_the_text = [doubt for doubter in doubts if (doubt := doubter(grounds))]
    on_replacing = [doubt for doubter in replacing if grounds.old and (doubt := doubter(grounds))]
    if found := (*on_the_text, *on_replacing):
        return Ruling("held", found[0].reason, evidence, found, text_holds=not on_the_text)
    return Ruling("applied", evidence=evidence)
