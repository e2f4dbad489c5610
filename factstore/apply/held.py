"""What is held: when a whole window is, which proposals say the same, and which still wait for a decision."""

from collections.abc import Iterable
from dataclasses import replace

from factstore.actions import Action, Archive, Connect, Supersede
from factstore.apply import belonging
from factstore.records import Proposal
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, proposals
from factstore.text.sameness import sameness
from factstore.verify.checks import Ruling

# A real change, such as leaving a vendor, retires two or three facts. A model that has gone wrong retires
# all that it is shown.
_MANY_FACTS = 5
_RETIRES_MANY = "its window would retire many facts at once"


def hold_if_many_retire(checked: list[tuple[Action, Ruling]]) -> list[tuple[Action, Ruling]]:
    """Hold every change to a fact, if together they would supersede or archive many facts."""
    retired = {
        action.id
        for action, ruling in checked
        if isinstance(action, Supersede | Archive) and ruling.verdict != "rejected"
    }
    if len(retired) < _MANY_FACTS:
        return checked

    def hold(action: Action, ruling: Ruling) -> Ruling:
        if ruling.verdict == "rejected" or isinstance(action, Connect):
            return ruling
        reason = "; ".join(filter(None, [f"{_RETIRES_MANY} ({len(retired)})", ruling.reason]))
        return replace(ruling, verdict="held", reason=reason, text_holds=False)

    return [(action, hold(action, ruling)) for action, ruling in checked]


def is_held_with_its_window(proposal: Proposal) -> bool:
    """Whether it was held by `hold_if_many_retire`. A look at one proposal cannot settle that doubt."""
    return proposal.reason.startswith(_RETIRES_MANY)


def _claim(proposal: Proposal) -> tuple[str, str | None, str]:
    return proposal.type, proposal.target, sameness(proposal.content)


def twins(tx: Tx, proposal: Proposal) -> list[Proposal]:
    """Return the held proposals that say the same. Each keeps its own evidence, and they show as one."""
    return [held for held in proposals.held_like(tx, proposal) if _claim(held) == _claim(proposal)]


def distinct(found: Iterable[Proposal]) -> list[Proposal]:
    """Return the first of each group of proposals that say the same."""
    first: dict[tuple[str, str | None, str], Proposal] = {}
    for proposal in found:
        first.setdefault(_claim(proposal), proposal)
    return list(first.values())


def waiting(tx: Tx, found: Iterable[Proposal]) -> list[Proposal]:
    """Return those that wait for a decision: held, not moot, and each claim once."""
    return distinct(p for p in found if p.verdict == "held" and not _is_moot(tx, p))


def _is_moot(tx: Tx, proposal: Proposal) -> bool:
    """Whether the facts have overtaken it. This is not stored, so that an `undo` brings the proposal back."""
    evidence = proposals.evidence_of(tx, proposal)
    branch = belonging.said_on(tx, evidence)
    tx = tx.on(branch.id if branch else None)
    if proposal.target:
        return facts.get(tx, proposal.target, hidden=True).status != "active"
    fact = facts.with_key(tx, sameness(proposal.content))
    if fact is None or fact.status in ("undone", "unmerged"):
        return False
    if fact.status == "active":
        return True
    # Only evidence that is later than what retired the fact could bring it back.
    last_said = events.last_said_of_family(tx, fact.id)
    return bool(evidence and last_said and evidence.said_at < last_said)
