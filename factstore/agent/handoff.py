"""The handoff: where work left off, from the messages, the notes and git. It needs no model."""

import json
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import cast

from factstore.agent.failures import still_failing, summarise
from factstore.project.root import Project
from factstore.records import Failure, Handoff, Message, Note
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import activity, facts, lookup, messages, notes, sessions
from factstore.text.claims import share, stems
from factstore.text.cues import words
from factstore.text.normalise import map_texts, shorten

_MOST = 8  # of each list
_TODO_TOOLS = ("TodoWrite", "todowrite", "write_todos", "update_plan")

_THANKS = words(r"^(?:thanks?|thx|great|perfect|nice|cool|awesome|looks (?:good|great))[^.!?]*[.!]*$")


def handoff(runtime: Runtime, only: str | None = None) -> Handoff:
    """Sum up the latest sessions, or `only` one."""
    project = None if only else runtime.working_tree
    branch, changed = _git(project) if project else (None, [])
    with runtime.db.read() as tx:
        session = only or activity.latest_session(tx) or ""
        speech = messages.speech_before(tx, session, 2**62, 60)
        written = notes.listed(tx)
        commands = activity.commands(tx, only)
        failing = still_failing(commands)[-_MOST:]
        failures = [(c.at, summarise(c, lookup.by_id(tx, c.message)[0].text)) for c in failing]
        found = next(iter(sessions.listed(tx, session)), None) if session else None
        touched = [path.removeprefix(f"{found.cwd}/") for path in found.files_changed] if found else []
        decisions, constraints = (
            [f.content for f in facts.strongest(tx, s, _MOST)] for s in ("Decisions", "Constraints")
        )
        todos = _todos(tx, session)

    def is_open(text: str, since: datetime) -> bool:
        later = (note.text for note in written if note.kind == "resolved" and note.created_at > since)
        return not any(resolves(resolution, text) for resolution in later)

    def noted(kind: str) -> list[str]:
        return [note.text for note in written if note.kind == kind and is_open(note.text, note.created_at)][
            -_MOST:
        ]

    task = _task(
        speech, [note for note in written if note.kind == "task" and is_open(note.text, note.created_at)]
    )
    last = speech[0] if speech else None
    state = Handoff(
        session=session or None,
        task=task,
        status=_status(last),
        branch=branch or (last.branch if last else None),
        files_changed=list(dict.fromkeys(touched + changed))[:20],
        decisions=decisions,
        constraints=constraints,
        failures=[f for at, f in failures if is_open(f"{f.command} {f.test} {f.error}", at)]
        + [Failure("", t, "", "") for t in noted("failure")],
        commands=list(dict.fromkeys(shorten(command.text, 120) for command in reversed(commands)))[:10][::-1],
        todos=[todo for todo in todos if not last or is_open(todo, last.said_at)] + noted("todo"),
        next=noted("next"),
    )
    return cast(Handoff, map_texts(state, runtime.db.redact.mask))


def _status(last: Message | None) -> str:
    if last is None:
        return ""
    return shorten(last.text, 400) if last.kind == "prose" else "The last request has no answer yet."


def resolves(resolution: str, text: str) -> bool:
    """Whether either text has most of the other's words: "the export test" resolves "test_export fails"."""
    a, b = stems(resolution) - stems("fixed resolved done passes works"), stems(text)
    return share(a, b) > 0.5 or share(b, a) > 0.5


def _task(speech: Sequence[Message], noted: Sequence[Note]) -> str:
    """Return the noted task, until a later session begins, and otherwise the last request of some substance."""
    if noted and (not speech or noted[-1].created_at >= speech[-1].said_at):
        return noted[-1].text
    asked = [message.text for message in speech if message.kind in ("prompt", "plan")]
    return shorten(
        next(
            (text for text in asked if len(stems(text)) >= 4 and not _THANKS.search(text.strip())),
            asked[-1] if asked else "",
        ),
        400,
    )


def _todos(tx: Tx, session: str) -> list[str]:
    """Return the open items of the agent's own last list."""
    for line in activity.last_call(tx, session, _TODO_TOOLS).split("\n"):
        if line.startswith(("todos: [", "plan: [")):
            with suppress(ValueError):  # redaction or `forget` can break it
                items = [item for item in json.loads(line.partition(" ")[2]) if isinstance(item, dict)]
                texts = (
                    i.get("content") or i.get("step") or i.get("description")
                    for i in items
                    if i.get("status") in ("pending", "in_progress")
                )
                return [shorten(str(text), 150) for text in texts][:_MOST]
    return []


def _git(project: Project) -> tuple[str | None, list[str]]:
    """Return the branch and the uncommitted files, or nothing outside git, or where git is missing or slow."""
    command = [
        "git",
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=",
        "status",
        "--porcelain",
        "-z",
        "--branch",
        "--no-renames",
    ]
    try:
        printed = (
            subprocess.run(command, cwd=project.root, capture_output=True, timeout=2).stdout
            if project.git
            else b""
        )
    except (OSError, subprocess.TimeoutExpired):
        return None, []
    header, *files = [entry[3:] for entry in printed.decode("utf-8", "replace").split("\0")]
    branch = header.removeprefix("No commits yet on ").partition("...")[0]
    return branch if branch and " " not in branch else None, [file for file in files if file]
