"""The plain values that factstore stores and returns."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from importlib import import_module
from typing import Any, Literal, SupportsIndex, TypeVar, overload

Status = Literal["active", "superseded", "archived", "undone", "forgotten"]
LISTED: tuple[Status, ...] = ("active", "superseded", "archived")  # only `why` shows the other two
StatusFilter = Literal["active", "superseded", "archived", "all"]
NoteKind = Literal["task", "decision", "constraint", "failure", "todo", "next", "resolved"]
Role = Literal["user", "assistant", "tool", "system"]
Verb = Literal[
    "state", "supersede", "archive", "unarchive", "pin", "unpin", "conflict", "reconcile", "forget", "connect"
]
Verdict = Literal["applied", "held", "rejected"]
Kind = Literal[
    "prompt",  # a person typed it as a turn
    "answer",  # a person's other words: an answer, a refusal, a command's arguments
    "prose",  # the assistant's visible text
    "plan",  # the assistant's plan, which the user approved
    "call",  # a tool call
    "result",  # a tool's output
    "injected",  # the harness wrote it: system text, reminders, summaries, remembered context
]
ROLES: dict[Kind, Role] = {
    "prompt": "user",
    "answer": "user",
    "prose": "assistant",
    "plan": "assistant",
    "call": "tool",
    "result": "tool",
    "injected": "system",
}
SPEECH: tuple[Kind, ...] = ("prompt", "answer", "prose", "plan")  # all that can be evidence

BLANK = "█"  # stands for each character that was forgotten
GLOBAL_STORE = "the global store"  # as a fact's `via`
PROMOTED_FROM = "its fact "  # and a project's id: the quote of a global fact
RULES = "rules"  # the author of what the built-in rules propose
TEMPLATE = "template"  # the author of an episode that no model wrote

_PRIVATE = {"private": True}  # a field that is the ledger's own, and no part of the public surface

T = TypeVar("T")


def public_fields(record: Any) -> list[str]:
    return [each.name for each in fields(record) if each.metadata != _PRIVATE]


def _late(module: str, name: str) -> Any:
    """Records show themselves by views that are built on them, and so cannot be imported here."""
    return getattr(import_module(f"factstore.{module}"), name)


class Shown:
    """A card in a notebook, and plain text in a terminal."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return str(_late("records.html_form", "as_html")(self))

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        return str(_late("records.text_form", "for_a_terminal")(self))


class Results(Shown, list[T]):
    """A list of records. A slice of one is one too."""

    __repr__ = Shown.__str__

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Results[T]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "T | Results[T]":
        return Results(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def to_pandas(self) -> Any:
        """A data frame with a column for each field. Needs the `notebook` extra."""
        return _late("records.html_form", "as_frame")(self)


@dataclass(frozen=True, slots=True)
class Fact(Shown):
    """One self-contained line. Its text never changes: a correction is a new fact."""

    id: str
    content: str
    section: str
    status: Status
    reinforcements: int
    said_at: datetime  # of its latest evidence
    created_at: datetime
    superseded_by: str | None = None
    pinned: bool = False
    conflicts: tuple[str, ...] = ()  # active facts that seem to contradict it
    confidence: float = field(default=1.0, compare=False)
    score: float | None = field(default=None, compare=False)  # in a recall
    via: str | None = field(default=None, compare=False)  # how it was reached, if not directly
    imported: bool = field(default=False, compare=False)  # it was first learned elsewhere

    def __repr__(self) -> str:
        return f"<Fact {self.id} {self.status} {self.content!r}>"


@dataclass(frozen=True, slots=True)
class Evidence:
    """The words that support a change, who said them and when."""

    quote: str
    role: Role
    session: str
    said_at: datetime
    branch: str | None
    message: int
    start: int = field(metadata=_PRIVATE)  # of the quote, in the message's text


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One entry of the ledger. `subject` is a fact or an edge; `object` is the fact it supersedes."""

    id: int = 0  # until it is stored
    run: str
    verb: Verb
    subject: str
    object: str | None = None
    author: str | None = None  # a model, the rules, or None for a direct call
    session: str | None = None
    said_at: datetime
    recorded_at: datetime
    evidence: Evidence | None = None
    undone_by: str | None = None
    uid: str = field(metadata=_PRIVATE)  # the same in every store
    arrival: int | None = field(default=None, metadata=_PRIVATE)  # of its message, which decides a tie
    weight: int = field(default=1, metadata=_PRIVATE)  # the sessions that another program counted for it
    imported: bool = False


@dataclass(frozen=True, slots=True)
class Why(Shown):
    """A fact with all that happened to it, and all its versions, oldest first."""

    fact: Fact
    events: list[Event]
    versions: list[Fact]
    projects: list[str]  # that support a global fact


@dataclass(frozen=True, slots=True)
class Edge(Shown):
    """A relation between two facts."""

    source: str
    target: str
    relation: str
    description: str
    reinforcements: int


@dataclass(frozen=True, slots=True)
class Episode(Shown):
    """The story of one session."""

    session: str
    title: str
    narrative: str
    author: str  # a model's name, or "template"
    started_at: datetime
    ended_at: datetime
    facts: list[str]


@dataclass(frozen=True, slots=True)
class Session(Shown):
    id: str
    agent: str
    cwd: str | None
    started_at: datetime
    ended_at: datetime
    user_messages: int
    tool_calls: int
    files_changed: list[str]


@dataclass(frozen=True, slots=True)
class Message(Shown):
    id: int
    message_id: str | None  # as the transcript or the caller gave it
    session: str
    role: Role
    kind: Kind
    text: str
    name: str | None  # of the speaker or the tool
    said_at: datetime
    branch: str | None
    failed: bool


@dataclass(frozen=True, slots=True)
class Hit(Message):
    """A message that a search found."""

    score: float
    excerpt: str  # the text, or of a long one the lines that match
    matching_lines: int
    before: list[Message]
    after: list[Message]


@dataclass(frozen=True, slots=True)
class Page:
    id: int
    page: int
    pages: int
    text: str


@dataclass(frozen=True, slots=True)
class Briefing:
    """Remembered text for a prompt. `str()` gives it."""

    text: str
    facts: list[str]  # the ids of those that it holds
    left_out: int

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True, slots=True)
class Table(Shown):
    columns: list[str]
    rows: list[list[object]]
    cut_short: bool

    def to_pandas(self) -> Any:
        return _late("records.html_form", "table_as_frame")(self)


@dataclass(frozen=True, slots=True)
class Note:
    kind: str
    text: str
    created_at: datetime
    fact: str | None = None  # that a decision or a constraint became


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command that an agent ran."""

    message: int  # of its result
    text: str
    failed: bool
    output: str  # only its start
    at: datetime


@dataclass(frozen=True, slots=True)
class Failure:
    command: str
    error: str
    test: str
    frame: str


@dataclass(frozen=True, slots=True)
class Handoff(Shown):
    """The working state for the next agent."""

    session: str | None
    task: str
    status: str
    branch: str | None
    files_changed: list[str]
    decisions: list[str]
    constraints: list[str]
    failures: list[Failure]
    commands: list[str]
    todos: list[str]
    next: list[str]


@dataclass(frozen=True, slots=True)
class Proposal:
    """An action that a model or the rules proposed, and what became of it."""

    id: int
    run: str
    type: str
    target: str | None  # the fact that it names
    section: str
    content: str
    quote: str
    verdict: Verdict
    reason: str
    fact: str | None  # that it made or changed
    author: str
    session: str | None


@dataclass(frozen=True, slots=True)
class Run(Shown):
    """One write from outside: an extraction, or a direct call such as `remember`."""

    id: str
    kind: str
    model: str | None
    started_at: datetime
    finished_at: datetime | None
    errors: list[str]
    model_calls: int | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None  # in US dollars, where the price is known
    undone_by: str | None


@dataclass(frozen=True, slots=True)
class Change:
    verb: str
    fact: str
    content: str


@dataclass(frozen=True, slots=True)
class RunDiff(Shown):
    run: Run
    changes: list[Change]
    stopped: list[Proposal]  # held or rejected


@dataclass(frozen=True, slots=True)
class Undone:
    run: str  # of the undoing itself
    reverted: int  # events
    requeued: int  # windows
    kept: list[str]  # what could not be reverted, and why


@dataclass(frozen=True, slots=True)
class Forgotten:
    run: str
    facts: list[str]
    unfinished: list[str]  # where the text may still be
    notes: list[str]  # on a server, where it is beyond factstore's reach
    versions: list[Fact] = field(default_factory=list)  # its other versions, which are still stored
    files: list[str] = field(default_factory=list)  # that the text was taken out of


@dataclass(frozen=True, slots=True)
class Scrubbed:
    """What `scrub` found."""

    secrets: int  # distinct ones
    rows: dict[str, int]  # that held one, by table
    dry_run: bool
    unfinished: list[str]  # where one may still be
    notes: list[str]


@dataclass(frozen=True, slots=True)
class ToReview:
    id: str
    kind: Literal["held", "conflict", "stale", "erasure"]
    content: str
    reason: str
    quote: str


@dataclass(frozen=True, slots=True)
class Planned:
    """A request that a dry run would have sent."""

    model: str
    tokens: int
    messages: list[dict[str, str]]


@dataclass(frozen=True, slots=True)
class Ingested:
    """What `ingest` did."""

    messages: int  # new ones
    sessions: list[str]  # those that gained messages
    errors: list[str]  # lines that could not be read
    unknown_records: dict[str, int]


@dataclass(frozen=True, slots=True)
class Report(Shown):
    """What `extract` did. A model's failure is in `errors`, and its work stays `pending`."""

    run: str
    model: str
    messages: int
    model_calls: int
    added: int
    reinforced: int
    superseded: int
    archived: int
    connected: int
    held: int
    rejected: int
    episodes: int
    promoted: int  # to the global store
    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars, where the price is known
    pending: int  # stretches of conversation that no model has read, parked ones included
    parked: int
    errors: list[str]
    warnings: list[str]  # this run went well, but something needs the user
    notes: list[str]  # worth knowing, but nothing was left undone
    proposals: list[Proposal] = field(repr=False)
    planned: list[Planned] = field(default_factory=list, repr=False)  # by a dry run
    suggested: list[Fact] = field(default_factory=list, repr=False)  # for archiving, by `prune`


@dataclass(frozen=True, slots=True)
class Compacted:
    """A conversation after `compact` or `offload`."""

    messages: list[dict[str, Any]] = field(repr=False)
    fits: bool
    reason: str  # why it does not fit
    tokens_before: int
    tokens_after: int
    offloaded: int  # tool results
    summary_by: str | None  # "fork", a model's name or "template"
    fallbacks: list[str]  # the ways to a summary that failed


@dataclass(frozen=True, slots=True)
class Compaction:
    """What `status` recalls of one."""

    created_at: datetime
    session: str
    tokens_saved: int
    summary_by: str | None
    fallbacks: int


@dataclass(frozen=True, slots=True)
class Imported:
    """What was new in an import."""

    run: str
    facts: int
    events: int
    episodes: int


@dataclass(frozen=True, slots=True)
class Copied:
    """What a copy holds, in all scopes."""

    target: str
    facts: int
    events: int
    messages: int


@dataclass(frozen=True, slots=True)
class Synced:
    file: str
    imported: Imported | None
    facts_added: list[str]  # to the file
    lines_added: int


@dataclass(frozen=True, slots=True)
class Trouble:
    """Pending work that has failed."""

    session: str
    kind: str
    tries: int
    parked: bool
    error: str


@dataclass(frozen=True, slots=True)
class StoreStatus(Shown):
    """The answer to "is it working?"."""

    db: str
    scope: str
    facts: int
    superseded: int
    archived: int
    edges: int
    episodes: int
    sessions: int
    messages: int
    pending: int
    parked: int
    held: int
    conflicts: int
    extracting: bool
    troubles: list[Trouble]
    last_run: Run | None
    compactions: list[Compaction]  # the last ten
    hook_error: str | None
    transcripts: dict[str, int]  # of this project, by agent
    models: dict[str, str]  # "reachable", or why not
    faults: list[str] | None  # that `verify` found, in any scope
