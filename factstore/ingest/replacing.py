"""A message that was edited under the same id."""

from collections.abc import Collection

from factstore.ledger.undoing import undo_events
from factstore.storage.database import Tx
from factstore.storage.tables import events, messages, proposals, runs


def take_back(tx: Tx, session: str, ids: Collection[int]) -> None:
    """Set the earlier text aside, and undo what it taught. A fact with other evidence stays."""
    messages.mark_replaced(tx, ids)
    taught = [
        event
        for event in events.of_session(tx, session)
        if event.evidence and event.evidence.message in ids and not event.undone_by
    ]
    if taught:
        undo_events(tx, taught, runs.single(tx, "undo"))
    for proposal in proposals.of_session(tx, session):
        evidence = proposals.evidence_of(tx, proposal) if proposal.verdict == "held" else None
        if evidence and evidence.message in ids:
            proposals.change(tx, proposal.id, verdict="rejected", reason="its message was edited")
