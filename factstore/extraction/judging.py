"""Asks a model for a second opinion on held proposals, and on new facts that resemble older ones."""

from collections.abc import Sequence
from functools import partial

from factstore.apply.applier import Applier
from factstore.apply.changes import Pair
from factstore.apply.held import is_held_with_its_window
from factstore.extraction.parsing import scan
from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError, Reply
from factstore.records import Evidence, Proposal
from factstore.storage.database import Tx
from factstore.storage.tables import facts, messages, proposals
from factstore.text.budget import fit
from factstore.verify.window import Piece

Item = tuple[Proposal | Pair, str]  # what is judged, and the text that the model is shown

_MOST_ITEMS = 20  # in one request
_NUMBERING = 100  # tokens for the items' numbers and tags
_AROUND = 500  # characters on each side of a quote, and of each neighbouring message
# A model that agrees to everything is no judge, so each batch has an item whose verdict must be "no".
_CONTROL = (
    "Passage:\n[user]\nCould the logo be a little larger?\nClaim: All user data is deleted every night."
)


def second_opinion(context: RunContext, session: str, pairs: Sequence[Pair]) -> None:
    """Settle what this run has held in the session, and the `pairs`. What is not settled is left for `review`."""
    with context.db.read() as tx:
        held = [p for p in proposals.held_in(tx, context.run, session) if not is_held_with_its_window(p)]
        items: list[Item] = [(p, text) for p in held if (text := _question_on_proposal(tx, p))]
        items += [(pair, text) for pair in pairs if (text := _question_on_pair(tx, pair))]
    while items and context.chain.live:
        call = Call(context.chain, prompts.instructions("opinion"), fixed=[_CONTROL])
        batch = fit(items[:_MOST_ITEMS], call.room - _NUMBERING, lambda item: item[1]) or items[:1]
        items = items[len(batch) :]
        texts = [*(text for _, text in batch), _CONTROL]
        data = [prompts.block("item", [f"Item {n}", text]) for n, text in enumerate(texts, 1)]
        try:
            verdicts, author = call.ask(data, partial(_read_verdicts, len(texts)))
        except ModelError as error:
            context.notes.append(f"No second opinion was had, so `review` has what is held. {error}")
            return
        with context.applying(author, session) as applier:
            for n, (subject, _) in enumerate(batch, 1):
                if isinstance(subject, Pair):
                    _settle_pair(applier, subject, verdicts.get(str(n)))
                elif subject == proposals.get(applier.ledger.tx, subject.id):
                    _settle_proposal(applier, subject, verdicts.get(str(n)))


def _read_verdicts(control: int, reply: Reply) -> dict[str, str]:
    """Return the verdicts by item number, if item `control` got the right one."""
    verdicts = {str(o.get("item")): str(o.get("verdict")).lower() for o in scan(reply).objects}
    if verdicts.get(str(control)) != "no":
        raise ModelError(f"{reply.model} gave no verdicts that can be trusted.", "refused")
    return verdicts


def _question_on_proposal(tx: Tx, proposal: Proposal) -> str | None:
    evidence = proposals.evidence_of(tx, proposal)
    old = facts.get(tx, proposal.target, hidden=True) if proposal.target else None
    if evidence is None or (old and old.pinned):  # only the user may overrule a pin
        return None
    fact = old.content if old else ""
    claim = {
        "observe": proposal.content,
        "reinforce": fact,
        "supersede": f"{proposal.content} This cannot be true together with: {fact}",
        "archive": f"This no longer holds: {fact}",
    }[proposal.type]
    return f"Passage:{_passage(tx, evidence)}\nClaim: {claim}"


def _passage(tx: Tx, evidence: Evidence) -> str:
    session, id = evidence.session, evidence.message
    start, end = max(0, evidence.start - _AROUND), evidence.start + len(evidence.quote) + _AROUND
    pieces = [Piece(m, 0, m.text[-_AROUND:]) for m in messages.speech_before(tx, session, id, 1)]
    pieces += [Piece(m, start, m.text[start:end]) for m in messages.talk(tx, session, id, id)]
    pieces += [Piece(m, 0, m.text[:_AROUND]) for m in messages.speech_after(tx, session, id, 3)]
    return "".join(map(str, pieces))


def _question_on_pair(tx: Tx, pair: Pair) -> str | None:
    both = [facts.get(tx, id, hidden=True) for id in (pair.old, pair.new)]
    if any(fact.status != "active" or fact.pinned for fact in both):
        return None
    return "\n".join(f"Fact: {fact.content}" for fact in both)


def _settle_proposal(applier: Applier, proposal: Proposal, verdict: str | None) -> None:
    if verdict == "yes":
        outcome = applier.release(proposal, f"held ({proposal.reason}), and borne out by a second opinion")
        applier.count(outcome.counts_as)
    elif verdict == "no":
        reason = f"{proposal.reason}, and a second opinion agreed"
        proposals.change(applier.ledger.tx, proposal.id, verdict="rejected", reason=reason)
        applier.count("rejected")


def _settle_pair(applier: Applier, pair: Pair, verdict: str | None) -> None:
    ledger = applier.ledger
    if not _question_on_pair(ledger.tx, pair):
        return
    marked = pair.old in facts.get(ledger.tx, pair.new).conflicts
    if verdict == "conflict":
        ledger.relate("supersede", pair.new, pair.old, pair.evidence)
        applier.count("superseded", instead_of="added")
    elif verdict == "same" and not marked:  # marked pairs differ in a number, a name or a negation
        ledger.merge(pair.new, into=pair.old)
        applier.count("reinforced", instead_of="added")
        for proposal in proposals.of_run(ledger.tx, ledger.run):
            if proposal.fact == pair.new:
                proposals.change(ledger.tx, proposal.id, fact=pair.old, reason="said again in other words")
    elif verdict == "different" and marked:
        ledger.relate("reconcile", pair.new, pair.old)
