"""The result of `changes`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from factstore.records.text_form import as_text, heading, lines, remarks

ChangeKind = Literal["added", "replaced", "archived", "restored", "moved", "held"]


@dataclass(frozen=True, slots=True)
class FactChange:
    """One thing that happened to memory, or that waits in `review`."""

    kind: ChangeKind
    id: str  # of the fact, and if it was replaced, of the new one. If it is held, its id in `review`
    old: str | None  # the text that gave way, or would
    new: str | None  # the text that came, or would
    old_id: str | None
    section: str
    path: str | None
    branch: str | None  # the git branch that it is confined to
    reason: str | None  # why it is held
    session: str | None  # None for a direct call, such as `remember`
    title: str | None  # of the session's episode
    run: str
    changed_at: datetime  # when this store recorded it
    said_at: datetime | None  # when the words that made the change were said; None while it is held


def change_marks(change: FactChange) -> str:
    return remarks(
        change.kind == "moved" and f"now in {change.section}",
        change.kind == "held" and not change.new and "to be archived",
        change.path and f"for {change.path}",
        change.branch and f"on branch {change.branch}",
        change.reason,
    )


@heading.register
def _session(change: FactChange) -> str:
    if change.session is None:
        return "Outside any session"
    return f"Session {change.session}" + (f": {change.title}" if change.title else "")


@as_text.register
def _change(change: FactChange) -> str:
    start = f"  {change.kind:<8}  {change.id:<10}  "
    return lines(
        f"{start}{change.new or change.old}{change_marks(change)}",
        change.new and change.old and f"{'was  ':>{len(start)}}{change.old}",
    )
