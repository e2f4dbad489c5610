"""The rows of the tables that `store.explore` gives."""

from dataclasses import dataclass
from datetime import datetime

from factstore.records.shown import Shown
from factstore.records.text_form import as_text, remarks, utc_time


@dataclass(frozen=True, slots=True)
class ToolCall(Shown):
    """A call that an agent made, with its result."""

    said_at: datetime
    tool: str
    call: str  # its command, or else its first argument, such as a path
    program: str | None  # of a command: what it ran, such as "pytest" or "npm test"
    file: (
        str | None
    )  # that it read or changed, or that its error names, if the session had read or changed it
    failed: bool  # by the tool's own report, or by what a check printed where a pipe hid its status
    error: str | None  # the line that says what went wrong
    result: str | None  # its start; None if the transcript has no result
    message: int  # for `read`: the id of the result, or of the call if there is none
    session: str
    agent: str
    branch: str | None
    subagent: bool


@as_text.register
def _tool_call(row: ToolCall) -> str:
    call = row.call.partition("\n")[0]
    return f"{utc_time(row.said_at)}  {row.tool}  {call}" + remarks(row.failed and f"failed: {row.error}")


@dataclass(frozen=True, slots=True)
class ChangedFile(Shown):
    """One change that an agent's tool made to a file."""

    said_at: datetime
    file: str  # from the session's folder; one outside it has its whole path
    tool: str
    message: int  # the id of the tool's result
    session: str
    agent: str
    branch: str | None
    subagent: bool


@as_text.register
def _changed_file(row: ChangedFile) -> str:
    return f"{utc_time(row.said_at)}  {row.file}  ({row.tool}, session {row.session})"
