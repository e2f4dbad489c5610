"""What a person decided about a proposal, kept so that `undo` can take the decision back.

A proposal's `reviews` holds its verdict from before, and then the run and the decision of each review.
"""

import re
from typing import Any, Literal

from factstore.records import Proposal
from factstore.storage.database import Tx
from factstore.storage.schema import proposals
from factstore.storage.tables.proposals import NOT_HELD, held_key

Decision = Literal["accepted", "rejected", "edited"]
_DECIDED = re.compile(r"(?:^|; )\w+ in review$")


def add(tx: Tx, proposal: Proposal, run: str, decision: Decision) -> None:
    """Record a decision on a proposal, which is given as it was before."""
    row = tx.first(tx.select(proposals).where(proposals.c.id == proposal.id))
    before = row.reviews or {"verdict": proposal.verdict, "decisions": []}
    history = before | {"decisions": [*before["decisions"], [run, decision]]}
    _put(tx, row.id, proposal.reason, history, key=None, question=proposal.question or row.question)


def kept_question(tx: Tx, proposal: Proposal) -> str:
    """Return the question that a proposal had while it was held. Applying it would drop that."""
    return str(tx.first(tx.select(proposals).where(proposals.c.id == proposal.id)).question)


def dropped(tx: Tx) -> dict[int, str]:
    """Return, for each proposal that a person rejected or edited, the run in which they did."""
    query = tx.select(proposals, proposals.c.id, proposals.c.reviews).where(proposals.c.reviews.is_not(None))
    last = {row.id: row.reviews["decisions"][-1] for row in tx.all(query)}
    return {id: run for id, (run, decision) in last.items() if decision != "accepted"}


def take_back(tx: Tx, run: str) -> int:
    """Take back the decisions of a run, and return how many of them dropped a proposal.

    One whose words were forgotten stays as it is.
    """
    count = 0
    for row in tx.all(tx.select(proposals).where(proposals.c.reviews.is_not(None))):
        left = [each for each in row.reviews["decisions"] if each[0] != run]
        if left == row.reviews["decisions"] or not (row.content or row.quote):
            continue
        count += [run, "accepted"] not in row.reviews["decisions"]
        history = row.reviews | {"decisions": left}
        is_held = not left and history["verdict"] == "held"
        values = {"key": held_key(row.target, row.content)} if is_held else {} if left else NOT_HELD
        _put(tx, row.id, row.reason, history, **values)
    return count


def make_final(tx: Tx, proposal: Proposal) -> None:
    """Keep a later `undo` of its review from bringing a proposal back."""
    tx.update(proposals, proposals.c.id == proposal.id, proposals.c.reviews.is_not(None), reviews=None)


def _put(tx: Tx, id: int, reason: str, history: dict[str, Any], **values: Any) -> None:
    reason, verdict = _DECIDED.sub("", reason), history["verdict"]
    if history["decisions"]:
        decision = history["decisions"][-1][1]
        reason = "; ".join(filter(None, [reason, f"{decision} in review"]))
        verdict = "applied" if decision == "accepted" else "rejected"
    if verdict != "applied":
        values["fact"] = None
    kept = history if history["decisions"] else None
    tx.update(proposals, proposals.c.id == id, verdict=verdict, reason=reason, reviews=kept, **values)
