"""Facts, the edges between them, and their history."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from textwrap import indent
from typing import Any, Literal

from factstore.records.messages import Role
from factstore.records.shown import PRIVATE, Shown
from factstore.records.text_form import as_text, lines, remarks, utc_time
from factstore.text.normalise import one_line

Status = Literal["active", "superseded", "archived", "unmerged", "expired", "undone", "forgotten"]
LISTED: tuple[Status, ...] = (
    "active",
    "superseded",
    "archived",
    "unmerged",  # it holds only on another git branch
    "expired",  # never stored: `status_at` tells it on reading
)  # only `why` shows undone and forgotten facts
StatusFilter = Literal["active", "superseded", "archived", "unmerged", "expired", "all"]
Verb = Literal[
    "state",
    "supersede",
    "archive",
    "unarchive",
    "pin",
    "unpin",
    "conflict",
    "reconcile",
    "forget",
    "connect",
    "dispute",
    "uphold",
    "merge",
    "move",
    "keep",
]
GLOBAL_STORE = "the global store"  # the `via` of a fact that was found there
PROMOTED_FROM = "its fact "  # a global fact's quote is this, then the id of the project's fact
FROM_FILE = "file "  # the session of what was imported from Markdown is this, then the file's name
FROM_STORE = "store "  # the session of what was imported from another product is this, then its name
RULES = "rules"  # the author of what the built-in rules propose
AGENT = "agent"  # the author of what an agent writes through a tool
GIT = "git"  # the author of a merge that git shows
_VERBS = {
    "dispute": "{} proposed as a replacement for {}",
    "uphold": "upheld",
    "merge": "merged",
    "move": "moved",
    "keep": "kept in review",
    "state": "stated",
    "archive": "archived",
    "unarchive": "unarchived",
    "pin": "pinned",
    "unpin": "unpinned",
    "supersede": "{} given as a replacement for {}",
    "conflict": "{} found to conflict with {}",
    "forget": "forgotten",
    "reconcile": "{} found to agree with {}",
}


@dataclass(frozen=True, slots=True)
class Fact(Shown):
    """One self-contained line of memory. Its text never changes: a correction is a new fact."""

    id: str
    content: str
    section: str
    status: Status
    reinforcements: int  # how many sessions gave evidence for it
    said_at: datetime  # when its latest evidence was said
    created_at: datetime  # when it was stored
    superseded_by: str | None = None  # the id of the fact that replaced it
    pinned: bool = False
    conflicts: tuple[str, ...] = ()  # the ids of active facts that seem to contradict it
    confidence: float = field(default=1.0, compare=False)  # 0 to 1; it fades without new evidence
    score: float | None = field(default=None, compare=False)  # how well it matched, in `recall`
    via: str | None = field(default=None, compare=False)  # how it was found, if not directly
    imported: bool = field(default=False, compare=False)  # it was first learned in another store
    gone: tuple[str, ...] = field(
        default=(), compare=False, kw_only=True
    )  # in `recall`: its names that the code has lost
    path: str | None = None  # the file, folder or glob that it is for, from the project's root
    path_inferred: bool = False  # nobody gave the path: it was taken from what the words were about
    by_agent: bool = False  # an agent wrote it through a tool, and no person has said it
    disputed: bool = False  # an agent has asked to archive it, and a person has yet to decide
    branch: str | None = None  # the git branch that it was stated for, until that is merged
    expires_at: datetime | None = None  # after that it is "expired"
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)  # the latest that it was given

    @property
    def given_path(self) -> str | None:
        """The path, if it was given. Only such a path makes the same text another fact."""
        return None if self.path_inferred else self.path

    def __repr__(self) -> str:
        return f"<Fact {self.id} {self.status} {in_words(self)!r}>"


def status_at(time: datetime, status: Status, expires_at: datetime | None) -> Status:
    """Return the status that a fact shows, from the one that its events give it."""
    return "expired" if expires_at and expires_at < time and status in ("active", "unmerged") else status


def is_from_a_file(session: str | None) -> bool:
    return (session or "").startswith(FROM_FILE)


def _origin(session: str) -> str:
    if is_from_a_file(session):
        return f" by the {session}"
    return (
        f" in {session.removeprefix(FROM_STORE)}" if session.startswith(FROM_STORE) else " in another store"
    )


def _details(holder: "Fact | Event") -> list[str]:
    until = [f"until {utc_time(holder.expires_at)}"] if holder.expires_at else []
    return until + ([json.dumps(holder.metadata, ensure_ascii=False)] if holder.metadata else [])


def in_words(fact: Fact) -> str:
    """Return a fact's text with its path, for where nothing else of it is shown."""
    return f"(for {fact.path}) {fact.content}" if fact.path else fact.content


def agent_marks(fact: Fact) -> list[str]:
    marks = {"by the agent": fact.by_agent, "the agent asks to archive it": fact.disputed}
    return [mark for mark, applies in marks.items() if applies]


def with_marks(fact: Fact) -> str:
    """Return `in_words`, and what a reader must know before obeying the fact."""
    is_contested = fact.by_agent and fact.conflicts
    return in_words(fact) + remarks(
        fact.imported and "imported", *agent_marks(fact), is_contested and "against a fact that still stands"
    )


@as_text.register
def _fact(fact: Fact) -> str:
    return f"{fact.id}  [{fact.section}] {fact.content}{fact_marks(fact)}"


def fact_marks(fact: Fact) -> str:
    status = f"superseded by {fact.superseded_by}" if fact.superseded_by else fact.status
    return remarks(
        fact.path and f"for {fact.path}",
        fact.branch and f"on branch {fact.branch}",
        *_details(fact),
        fact.reinforcements > 1 and f"×{fact.reinforcements}",
        fact.pinned and "pinned",
        fact.imported and "imported",
        *agent_marks(fact),
        *(f"conflicts with {id}" for id in fact.conflicts),
        *(f"{name} is gone" for name in fact.gone),
        fact.via and f"via {fact.via}",
        fact.status != "active" and status,
    )


@dataclass(frozen=True, slots=True)
class Evidence:
    """The words that support a change, who said them and when."""

    quote: str
    role: Role
    session: str
    said_at: datetime
    branch: str | None  # the git branch
    message: int  # the id of the quoted message
    start: int = field(metadata=PRIVATE)  # where the quote starts in the message's text


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """One change to a fact or an edge, as the ledger records it."""

    id: int = 0  # 0 until it is stored
    run: str
    verb: Verb
    subject: str  # the id of the fact or edge
    object: str | None = None  # the id of a second fact, such as the superseded one
    author: str | None = None  # a model, "rules", "agent", or None for the user's own call
    session: str | None = None
    said_at: datetime
    recorded_at: datetime
    evidence: Evidence | None = None
    undone_by: str | None = None  # the id of the run that undid it
    uid: str = field(metadata=PRIVATE)  # an id that is the same in every store
    arrival: int | None = field(default=None, metadata=PRIVATE)  # its message's order; breaks ties
    weight: int = field(default=1, metadata=PRIVATE)  # how many sessions it counts for
    imported: bool = False
    path: str | None = None  # what the fact was stated for
    path_inferred: bool = False
    branch: str | None = None  # the git branch that it is for; of a merge, the one that was merged
    branch_id: str | None = field(default=None, metadata=PRIVATE)  # without one, it counts everywhere
    expires_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)  # a supersession hands it on
    section: str | None = None  # of a move. One without it changes the path


@as_text.register
def _event(event: Event) -> str:
    is_plea = event.verb == "dispute" and not event.object
    verb = "proposed for archiving" if is_plea else _VERBS[event.verb].format(event.subject, event.object)
    what = f"{utc_time(event.said_at)}  {verb}"
    if event.verb == "move":
        what += f" to {event.section or event.path or 'the whole project'}"
    elif event.path:
        what += f" for {event.path}"
    if event.branch:
        what += f" {'from' if event.verb == 'merge' else 'on'} branch {event.branch}"
    what += "".join(f" {detail}" for detail in _details(event) if event.verb == "state")
    if event.undone_by:
        what += f" (undone by run {event.undone_by})"
    if event.imported:
        what += _origin(event.session or "")
    elif not (event.evidence or event.author == GIT):
        what += f" by the {event.author}" if event.author else " directly"
    run = f"imported by run {event.run}" if event.imported else f"run {event.run}"
    if not (evidence := event.evidence):
        return f"{what} ({run})"
    source = f"{event.author}, {run}" if event.author else run
    branch = f", branch {evidence.branch}" if evidence.branch and not event.branch else ""
    return lines(
        f"{what} in session {evidence.session}{branch} ({source})",
        not event.object and f'    {evidence.role}: "{one_line(evidence.quote)}"',
    )


@dataclass(frozen=True, slots=True)
class Why(Shown):
    """A fact with its history and its versions, oldest first."""

    fact: Fact
    events: list[Event]
    versions: list[Fact]
    projects: list[str]  # for a global fact, the projects that support it


@as_text.register
def _why(why: Why) -> str:
    versions = ["Versions, oldest first:", indent(as_text(why.versions), "  ")] if why.versions[1:] else []
    return lines(
        as_text(why.fact),
        *(indent(as_text(event), "  ") for event in why.events),
        *versions,
        why.projects and f"Supported by the projects: {', '.join(why.projects)}",
    )


@dataclass(frozen=True, slots=True)
class Edge(Shown):
    """A relation between two facts."""

    source: str  # a fact's id
    target: str  # a fact's id
    relation: str  # a verb phrase, such as "depends_on"
    description: str
    reinforcements: int  # how many sessions gave evidence for it


@as_text.register
def _edge(edge: Edge) -> str:
    text = f"{edge.source} {edge.relation} {edge.target}  {edge.description}".rstrip()
    return text + remarks(edge.reinforcements > 1 and f"×{edge.reinforcements}")
