"""Puts proposals to the judge: those that are held, and for a judge that the user named, those that pass too."""

from dataclasses import replace

from factstore.actions import Action, Connect, Observe, Supersede
from factstore.apply import held
from factstore.apply.applier import Checked, action_of
from factstore.errors import BadInputError
from factstore.extraction.judging.judge import Answer, Judge
from factstore.extraction.small_models import HINTED, UNMARKED
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError, Stopped
from factstore.records import Evidence, Proposal
from factstore.storage.database import Tx
from factstore.storage.tables import facts, judges, messages, proposals
from factstore.text.sameness import sameness
from factstore.verify import asking
from factstore.verify.checks import Ruling, check
from factstore.verify.questions import KIND, Item, Question
from factstore.verify.window import Piece, Window

_BEFORE, _AFTER = 3, 4  # messages around a quote, as many as the checks look at
# This is no doubt of the checks, so only a judge's refutation keeps the proposal out.
_WAITS = "it waits for the judge"


def _verdict(judge: Judge, action: Action, ruling: Ruling, window: Window) -> tuple[Answer, Question | None]:
    """Ask each question in turn. Return the first answer that is no support, with its question."""
    for question, item in asking.questions_for(action, ruling, window):
        if (answer := judge.ask(question, item, retires=question in asking.RETIRING)) != "supports":
            return answer, question
    return "supports", None


def _refusal(question: Question) -> str:
    return f"the judge found that {question.refusal}"


def screen(context: RunContext, judge: Judge, checked: Checked, window: Window) -> Checked:
    """Reject what passed the checks and the judge refutes. If it cannot be asked, hold that for a later run."""

    def screened(action: Action, ruling: Ruling) -> Ruling:
        if isinstance(action, Connect) or not ruling.passes:
            return ruling
        alone = Observe(action.content) if isinstance(action, Supersede) and ruling.text_holds else action
        try:
            answer, question = _verdict(judge, alone, replace(ruling, doubts=()), window)
        except ModelError as error:
            judge.report(error)
        except Stopped as stop:  # the reply has been paid for, and is kept
            context.stopped = context.stopped or stop
        else:
            if answer != "refutes" or question is None:
                return ruling
            reason = _refusal(question)
            return Ruling(
                "held" if question in asking.REPLACING else "rejected",
                reason,
                ruling.evidence,
                text_holds=question in asking.REPLACING,
            )
        return Ruling("held", _WAITS, ruling.evidence)

    return [(action, screened(action, ruling)) for action, ruling in checked]


def _verdict_on_held(
    judge: Judge, reason: str, action: Action, ruling: Ruling, window: Window
) -> tuple[Answer, Question | None]:
    if reason in (UNMARKED, HINTED) and isinstance(action, Observe | Supersede):
        kind = judge.ask(KIND, Item("", action.content))
        if kind == "refutes" or (kind == "unsure" and reason == UNMARKED):
            return kind, KIND
        if ruling.verdict == "applied":
            return "supports", None
    answer, question = _verdict(judge, action, ruling, window)
    if answer != "refutes" and reason == _WAITS and ruling.verdict == "applied":
        return "supports", None
    return answer, question


def settle_held(context: RunContext, judge: Judge) -> None:
    """Put each held proposal to the judge once. What it does not settle stays for `review`."""
    with context.db.read() as tx:
        waiting = proposals.held_after(tx, judges.every(tx).get(judge.identity, judges.Progress()).proposal)
    for proposal, in_order in context.to_judge(waiting):
        with context.db.read() as tx:
            case = _case_of(tx, proposal, context.settings.personal)
        answer, question = "unsure", None
        if case:
            with judge.passing_over_a_failure():
                answer, question = _verdict_on_held(judge, proposal.reason, *case)
        with context.applying(proposal.author, proposal.session) as applier:
            tx = applier.ledger.tx
            if in_order:
                judges.save(tx, judge.identity, proposal=proposal.id)
            if not case or not _still_waits(tx, proposal):
                continue
            action, ruling, _ = case
            if answer == "supports":
                applier.count(applier.release(proposal, f"the judge {judge.name} settled it").counts_as)
                continue
            # Its text has passed every question. If it passed the checks too, it was added then.
            if (
                question in asking.REPLACING
                and isinstance(action, Supersede)
                and not facts.with_key(tx, sameness(action.content))
            ):
                applier.add_only_the_text(action, ruling.evidence)
            if answer == "refutes" and question:
                proposals.change(tx, proposal.id, verdict="rejected", reason=_refusal(question))
                applier.count("rejected")


def _still_waits(tx: Tx, proposal: Proposal) -> bool:
    """It may have been settled or forgotten since it was read, or the facts may have overtaken it."""
    return proposals.get(tx, proposal.id) == proposal and bool(held.waiting(tx, [proposal]))


def _case_of(tx: Tx, proposal: Proposal, personal: bool) -> tuple[Action, Ruling, Window] | None:
    """Return the proposal with its doubts and the words around it, unless it is not for a judge to settle."""
    evidence = proposals.evidence_of(tx, proposal)
    shown = [facts.get(tx, proposal.target, hidden=True)] if proposal.target else []
    for_a_person = held.is_held_with_its_window(proposal) or any(fact.pinned for fact in shown)
    for_a_person |= bool(evidence and evidence.role == "tool" and proposal.type == "supersede")
    if evidence is None or for_a_person or not _still_waits(tx, proposal):
        return None
    try:
        action = action_of(proposal)
    except BadInputError:  # its words were forgotten; `review accept` says so
        return None
    pieces = _around(tx, evidence)
    if isinstance(action, Connect) or not any(evidence.quote in piece.text for piece in pieces):
        return None
    window = Window(evidence.session, [], pieces, shown, personal)
    return action, replace(check(replace(action, quote=evidence.quote), window), evidence=evidence), window


def _around(tx: Tx, evidence: Evidence) -> list[Piece]:
    session, id = evidence.session, evidence.message
    before = messages.speech_before(tx, session, id, _BEFORE)[::-1]
    talk = [*before, *messages.talk(tx, session, id, id), *messages.speech_after(tx, session, id, _AFTER)]
    return [Piece(message, 0, message.text) for message in talk]
