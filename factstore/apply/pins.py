"""What a pin protects a fact from. Only the user may archive or replace a pinned fact."""

from factstore.actions import Action, Archive, Supersede
from factstore.ledger.reading import current_versions
from factstore.records import Evidence, Fact
from factstore.storage.database import Tx
from factstore.storage.tables import facts

WOULD_REPLACE_A_PIN = "the fact that it would replace is pinned"


def targets_a_pin(tx: Tx, action: Action) -> bool:
    """Whether the action names a pinned fact, to archive or replace it."""
    return isinstance(action, Archive | Supersede) and facts.get(tx, action.id, hidden=True).pinned


def would_displace_a_pin(tx: Tx, version: Fact, evidence: Evidence | None) -> bool:
    """Whether a change to any version of a fact would displace its current one, and that is pinned.

    Evidence that is older than the current version displaces nothing.
    """
    return any(
        current.pinned and not (evidence and evidence.said_at < current.said_at)
        for current in current_versions(tx, version)
    )
