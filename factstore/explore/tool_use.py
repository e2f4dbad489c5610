"""Makes the tables of what the agents did: their tool calls, and the files that they changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from factstore.extraction.pairing import Pair, pairs
from factstore.records import Command, Session
from factstore.records.tables import ChangedFile, ToolCall
from factstore.storage.database import Tx
from factstore.storage.tables import activity, sessions
from factstore.storage.tables.activity import Traffic
from factstore.text.escaping import without_colours
from factstore.text.paths import from_folder
from factstore.text.programs import Program
from factstore.text.shell import steps
from factstore.verify import failures
from factstore.verify.outcomes import has_finished

_RESULT_LENGTH = 300  # characters
_FILE_TOOL = re.compile(r"read|view|edit|write|replace|create|diff|insert|patch", re.IGNORECASE)
_PATH = re.compile(r"(?![\w-]+: |\w+://)[^*{}]*[/\\.][^*{}]*")  # and not another argument, a URL or a glob
_PATCHED = re.compile(r"\A\*\*\* Begin Patch\n\*\*\* \w+ File: ")
_TAG = re.compile(r"</?\w+>")


def calls(tx: Tx) -> list[ToolCall]:
    rows = []
    for session, subagent, traffic in _traffic(tx):
        touched: list[str] = []
        for pair in filter(_is_a_call, pairs(traffic)):
            rows.append(row := _call(session, pair, subagent, touched))
            if row.file:
                touched.append(row.file)
    return sorted(rows, key=lambda row: (row.said_at, row.message))


def files_changed(tx: Tx) -> list[ChangedFile]:
    rows = [
        ChangedFile(
            row.said_at, file, row.name or "", row.id, session.id, session.agent, row.branch, subagent
        )
        for session, subagent, traffic in _traffic(tx)
        for row in traffic
        for file in dict.fromkeys(from_folder(session.cwd, file) for file in row.files or ())
    ]
    return sorted(rows, key=lambda row: (row.said_at, row.message))


def _traffic(tx: Tx) -> Iterator[tuple[Session, bool, list[Traffic]]]:
    for session in sessions.listed(tx):
        for subagent in (False, True):
            yield session, subagent, activity.all_traffic(tx, session.id, subagent=subagent)


def _is_a_call(pair: Pair) -> bool:
    """Some agents' own remarks are stored as results."""
    return bool(pair.call or (pair.result and (pair.result.files or pair.result.command)))


def _call(session: Session, pair: Pair, subagent: bool, touched: Sequence[str]) -> ToolCall:
    found = [row for row in (pair.call, pair.result) if row]
    first, last = found[0], found[-1]
    tool = first.name or ""
    subject = _PATCHED.sub("", pair.call.text).partition("\n")[0] if pair.call else ""
    output = without_colours(last.text) if last.kind == "result" else None
    command = Command(last.id, last.command or "", last.failed, output or "", last.said_at)
    program, failed = _ran(command)
    error, frame = _error(command) if failed else (None, "")
    if last.files or (not program and _FILE_TOOL.search(tool) and _PATH.fullmatch(subject)):
        file: str | None = from_folder(session.cwd, last.files[0] if last.files else subject)
    else:
        file = _blamed(frame.rpartition(":")[0], session.cwd, touched) if frame else None
    return ToolCall(
        said_at=first.said_at,
        tool=tool,
        call=command.text or subject,
        program=program,
        file=file,
        failed=failed,
        error=error,
        result=output and output[:_RESULT_LENGTH],
        message=last.id,
        session=session.id,
        agent=session.agent,
        branch=first.branch,
        subagent=subagent,
    )


def _error(command: Command) -> tuple[str, str]:
    """Return the line that says what went wrong, and the place in the code if there is one."""
    if command.text and has_finished(command):
        failure = failures.summarise(command, command.output)
        return failure.error, failure.frame
    lines = _TAG.sub("", command.output).strip().split("\n")
    stopped = (line for line in lines if not has_finished(replace(command, output=line)))
    return next(stopped, lines[0])[:_RESULT_LENGTH], ""


def _blamed(printed: str, cwd: str | None, touched: Sequence[str]) -> str | None:
    """Return the file of the session that an error names. A program prints paths from a folder of its own."""
    ending = "/" + from_folder(cwd, printed.rpartition("../")[2])
    return next((file for file in reversed(touched) if f"/{file}".endswith(ending)), None)


def _ran(command: Command) -> tuple[str | None, bool]:
    """Return the program that a command line is about, and whether it failed. `pytest | tail` is about pytest."""
    for attempt in failures.attempts([command]):
        return Program.of(attempt.step.words).label, attempt.failed or command.failed
    found = steps(command.text)
    return Program.of(found[0].words).label if found else None, command.failed
