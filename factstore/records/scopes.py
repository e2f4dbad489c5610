"""The results of `store.scopes`."""

from dataclasses import dataclass
from datetime import datetime

from factstore.records.shown import Shown
from factstore.records.text_form import as_text, remarks, utc_time
from factstore.text.normalise import counted


@dataclass(frozen=True, slots=True)
class ScopeStatus(Shown):
    """What one scope holds. The counts are those of its own `status`."""

    scope: str
    facts: int  # the active ones
    sessions: int
    messages: int
    pending: int
    parked: int
    held: int
    last_message_at: datetime | None


@as_text.register
def _scope_status(status: ScopeStatus) -> str:
    counts = (
        counted(status.facts, "fact"),
        counted(status.sessions, "session"),
        counted(status.messages, "message"),
    )
    return f"{status.scope}  {', '.join(counts)}" + remarks(
        status.pending and f"{status.pending:,} pending",
        status.parked and f"{status.parked:,} parked",
        status.held and f"{status.held:,} held",
        status.last_message_at and f"last message {utc_time(status.last_message_at)}",
    )


@dataclass(frozen=True, slots=True)
class Merged(Shown):
    """How much a scope held that was merged into another."""

    scope: str
    into: str
    facts: int  # the active ones
    sessions: int
    messages: int


@as_text.register
def _merged(merged: Merged) -> str:
    facts, sessions = counted(merged.facts, "fact"), counted(merged.sessions, "session")
    return f"Merged {facts} and {sessions} of {merged.scope} into {merged.into}."
