"""The values that factstore stores and returns, and how they show as text, JSON, HTML and data frames."""

from factstore.records.agents import (
    Briefing,
    Command,
    Compacted,
    Compaction,
    Failure,
    Handoff,
    Note,
    NoteKind,
)
from factstore.records.answers import Answer, Citation
from factstore.records.curation import Forgotten, Scrubbed, ToReview, Undone
from factstore.records.exchange import Copied, Imported, Synced
from factstore.records.facts import (
    GLOBAL_STORE,
    LISTED,
    PROMOTED_FROM,
    RULES,
    Edge,
    Event,
    Evidence,
    Fact,
    Status,
    StatusFilter,
    Verb,
    Why,
)
from factstore.records.messages import (
    BLANK,
    ROLES,
    SPEECH,
    TEMPLATE,
    Episode,
    Hit,
    Ingested,
    Kind,
    Message,
    Page,
    Role,
    Session,
)
from factstore.records.runs import Change, Planned, Proposal, Report, Run, RunDiff, Verdict
from factstore.records.shown import Results, SearchMode, public_fields
from factstore.records.status import ModelChoice, StoreStatus, Table, Trouble

__all__ = [
    "BLANK", "GLOBAL_STORE", "LISTED", "PROMOTED_FROM", "ROLES", "RULES", "SPEECH", "TEMPLATE", "Answer",
    "Briefing", "Change", "Citation",
    "Command", "Compacted", "Compaction", "Copied", "Edge", "Episode", "Event", "Evidence", "Fact",
    "Failure", "Forgotten", "Handoff", "Hit", "Imported", "Ingested", "Kind", "Message", "ModelChoice",
    "Note", "NoteKind", "Page", "Planned", "Proposal", "Report", "Results", "Role", "Run", "RunDiff", "Scrubbed",
    "SearchMode", "Session", "Status", "StatusFilter", "StoreStatus", "Synced", "Table", "ToReview", "Trouble", "Undone",
    "Verb", "Verdict", "Why", "public_fields",
]  # fmt: skip
