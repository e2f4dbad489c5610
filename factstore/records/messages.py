"""Conversations: sessions, their messages and episodes, and search hits."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from textwrap import indent
from typing import Any, Literal, get_args

from factstore.errors import BadInputError
from factstore.records.shown import PRIVATE, Shown
from factstore.records.text_form import as_text, lines, remarks, utc_time
from factstore.text.normalise import counted, shorten

Role = Literal["user", "assistant", "tool", "system"]
Outcome = Literal["succeeded", "failed", "unknown"]
Kind = Literal[
    "prompt",  # a person typed it as a turn
    "answer",  # a person's other words: an answer, a refusal, a command's arguments
    "prose",  # the assistant's visible text
    "plan",  # the assistant's plan, which the user approved
    "call",  # a tool call
    "result",  # a tool's output
    "injected",  # the harness wrote it: system text, reminders, summaries, remembered context
    "note",  # a note for the handoff, which only `search` shows as a message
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
SPEECH: tuple[Kind, ...] = ("prompt", "answer", "prose", "plan")  # the kinds that can be evidence
BLANK = "█"  # stands for each character that was forgotten
TEMPLATE = "template"  # the author of an episode that no model wrote
_NEIGHBOUR_LENGTH = 200  # characters shown of a message next to a hit


@dataclass(frozen=True, slots=True)
class Session(Shown):
    """One stored conversation."""

    id: str
    agent: str  # the program in which it took place
    cwd: str | None  # the folder in which the agent worked
    started_at: datetime
    ended_at: datetime
    user_messages: int
    tool_calls: int
    files_changed: list[str]  # from `cwd`; one outside it has its whole path


@as_text.register
def _session(session: Session) -> str:
    return f"{session.id}  {utc_time(session.ended_at)}  {session.agent}  {session_details(session)}"


def session_details(session: Session) -> str:
    prompts, calls = counted(session.user_messages, "prompt"), counted(session.tool_calls, "tool call")
    work = f"{prompts}, {calls}, {counted(len(session.files_changed), 'file')} changed"
    return f"{work}  {session.cwd}" if session.cwd else work


@dataclass(frozen=True, slots=True)
class Episode(Shown):
    """A summary of what happened in one session."""

    session: str
    title: str
    narrative: str
    author: str  # a model's name, or "template"
    started_at: datetime
    ended_at: datetime
    facts: list[str]  # the ids of the session's facts
    outcome: Outcome = "unknown"
    outcome_set_at: datetime | None = None  # by `set_outcome`. If None, the outcome is the author's
    lessons: list[str] = field(default_factory=list)  # each an error, and what then worked

    @property
    def text(self) -> str:
        """The narrative, then the lessons that it does not have."""
        return lines(self.narrative, *(each for each in self.lessons if each not in self.narrative))


def check_outcome(outcome: object) -> None:
    if outcome not in get_args(Outcome):
        raise BadInputError(f"There is no outcome {outcome!r:.40}. Use succeeded, failed or unknown.")


@as_text.register
def _episode(episode: Episode) -> str:
    return lines(
        f"{episode.ended_at:%Y-%m-%d}  {episode.title}"
        + remarks(episode.outcome != "unknown" and episode.outcome),
        indent(episode.text, "  "),
        f"  (session {episode.session}, {counted(len(episode.facts), 'fact')}, by {episode.author})",
    )


@dataclass(frozen=True, slots=True)
class Message(Shown):
    """One stored message of a session."""

    id: int  # its number in this store. That of a note is negative
    message_id: str | None  # the id that the transcript or the caller gave it
    session: str
    role: Role
    kind: Kind
    text: str
    name: str | None  # the speaker's or the tool's name
    said_at: datetime
    branch: str | None  # the git branch
    failed: bool  # the tool reported an error
    utc_offset: int | None = field(default=None, kw_only=True)  # the speaker's, in minutes, if it is known
    metadata: dict[str, Any] = field(default_factory=dict, kw_only=True, hash=False)  # as given to `ingest`

    @property
    def said_on(self) -> date:
        """The speaker's own date, or the date in UTC if their offset is not known."""
        return local_date(self.said_at, self.utc_offset)


def local_date(time: datetime, utc_offset: int | None) -> date:
    """Return the date of a time in UTC, for somebody who is that many minutes ahead of it."""
    return (time + timedelta(minutes=utc_offset or 0)).date()


@as_text.register
def _message(message: Message) -> str:
    return f"{message.role}: {shorten(message.text, _NEIGHBOUR_LENGTH)}"


@dataclass(frozen=True, slots=True)
class Hit(Message):
    """A message that a search found."""

    score: float  # higher is better
    excerpt: str  # the whole text, or the matching lines of a long one
    matching_lines: int  # how many lines match
    before: list[Message]  # the neighbouring messages that `around` asked for
    after: list[Message]


@as_text.register
def _hit(hit: Hit) -> str:
    speaker = f"{hit.role} {hit.name}" if hit.name else hit.role
    if hit.kind == "note":
        return lines(f"{utc_time(hit.said_at)}  note: {hit.name}", indent(hit.text, "  "))
    is_cut = hit.excerpt != hit.text
    notes = remarks(
        f"session {hit.session}",
        is_cut and f"{counted(hit.matching_lines, 'matching line')}; `read {hit.id}` shows the whole message",
    )
    return lines(
        f"#{hit.id}  {utc_time(hit.said_at)}  {speaker}{notes}",
        *(f"  | {as_text(message)}" for message in hit.before),
        indent(hit.excerpt, "  "),
        *(f"  | {as_text(message)}" for message in hit.after),
    )


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a message's text."""

    id: int  # the message's id
    page: int  # counted from 1
    pages: int
    text: str


@as_text.register
def _page(page: Page) -> str:
    return page.text + (f"\n[page {page.page} of {page.pages}]" if page.pages > 1 else "")


@dataclass(frozen=True, slots=True)
class Ingested:
    """What `ingest` did."""

    messages: int  # how many were new
    sessions: list[str]  # the sessions that gained messages
    errors: list[str]  # lines that could not be read
    unknown_records: dict[str, int]  # how many records of each unknown type were skipped
    # All the sessions of a file, also those that gained nothing.
    in_file: list[str] = field(default_factory=list, repr=False, compare=False, metadata=PRIVATE)
