"""What a live agent gets: briefings, notes, handoffs and compacted conversations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from factstore.records.shown import PRIVATE, Shown
from factstore.records.text_form import as_text, lines, remarks

NoteKind = Literal["task", "decision", "constraint", "failure", "todo", "next", "resolved"]


@dataclass(frozen=True, slots=True)
class Briefing:
    """Remembered text for a prompt. `str()` returns the text."""

    text: str
    facts: list[str]  # the ids of the facts in the text
    left_out: int  # how many facts are not in it
    shared: list[str] = field(default_factory=list, metadata=PRIVATE)  # the ids from another store or scope

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True, slots=True)
class Note:
    """A note on the work in progress, for the next handoff."""

    kind: str
    text: str
    created_at: datetime
    fact: str | None = None  # the id of the fact that a decision or constraint was stored as


@as_text.register
def _note(note: Note) -> str:
    return f"{note.kind}: {note.text}" + remarks(note.fact and f"fact {note.fact}")


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that an agent ran."""

    message: int  # the id of the message with its result
    text: str
    failed: bool
    output: str  # only the start and the end of a long one
    at: datetime


@dataclass(frozen=True, slots=True)
class Failure:
    """A command that failed, or a failure that was noted. Unknown parts are empty."""

    command: str
    error: str  # the line that says what went wrong
    test: str  # the failing test
    frame: str  # the place in the code


@as_text.register
def _failure(failure: Failure) -> str:
    parts = [
        failure.command and f"`{failure.command}`",
        failure.test,
        failure.error,
        failure.frame and f"at {failure.frame}",
    ]
    return " | ".join(filter(None, parts))


@dataclass(frozen=True, slots=True)
class FileChange:
    """How far a file is from the last commit. The counts are None for a folder or a binary file."""

    path: str
    added: int | None  # lines
    removed: int | None


@dataclass(frozen=True, slots=True)
class Handoff(Shown):
    """The state of the work, for the next agent to continue from."""

    session: str | None
    task: str
    status: str
    branch: str | None
    files_changed: list[str]
    decisions: list[str]
    constraints: list[str]
    failures: list[Failure]  # those that are still open
    commands: list[str]  # the latest shell commands
    todos: list[str]
    next: list[str]  # the next steps
    ended_at: datetime | None = None  # when the session's last message was said
    age: str = ""  # the time since then, such as "3 days"
    diff: list[FileChange] = field(default_factory=list)  # the uncommitted files, the largest change first
    warning: str = ""  # why git could not be asked


@as_text.register
def _handoff(handoff: Handoff) -> str:
    sizes = {
        each.path: f" (+{each.added} -{each.removed})" for each in handoff.diff if each.added is not None
    }
    texts = {
        "Warning": handoff.warning,
        "Last active": handoff.age and f"{handoff.age} ago",
        "Task": handoff.task,
        "Status": handoff.status,
        "Branch": handoff.branch,
        "Files": ", ".join(path + sizes.get(path, "") for path in handoff.files_changed),
    }
    lists: dict[str, Sequence[object]] = {
        "Open failures": handoff.failures,
        "To do": handoff.todos,
        "Next": handoff.next,
        "Constraints": handoff.constraints,
        "Decisions": handoff.decisions,
        "Last commands": handoff.commands,
    }
    return lines(
        *(f"{label}: {text}" for label, text in texts.items() if text),
        *(
            lines(f"{label}:", *(f"- {as_text(item)}" for item in items))
            for label, items in lists.items()
            if items
        ),
    )


@dataclass(frozen=True, slots=True)
class Compacted:
    """A conversation after `compact` or `offload`."""

    messages: list[dict[str, Any]] = field(repr=False)
    fits: bool  # it is now within the budget
    reason: str  # why it does not fit
    tokens_before: int
    tokens_after: int
    offloaded: int  # how many tool results were moved to the store
    summary_by: str | None  # "fork", a model's name or "template"
    fallbacks: list[str]  # the ways of summarising that were tried and failed


@dataclass(frozen=True, slots=True)
class Compaction:
    """A past compaction, as `status` lists it."""

    created_at: datetime
    session: str
    tokens_saved: int
    summary_by: str | None  # as in `Compacted`
    fallbacks: int  # how many ways of summarising failed
