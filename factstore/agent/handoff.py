"""The handoff: where work left off, from the messages, the notes and git. It needs no model."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import cast

from factstore.project import git
from factstore.project.paths import innermost
from factstore.project.root import Project
from factstore.recall.other_branches import OtherBranches
from factstore.records import Failure, FileChange, Handoff, Message, Note, with_marks
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import activity, facts, lookup, messages, notes, sessions
from factstore.text.claims import share, stems
from factstore.text.cues import words
from factstore.text.normalise import counted, map_texts, shorten
from factstore.verify.failures import still_failing, summarise

_MOST = 8  # of each list
_MOST_FILES = 20
_MOST_FOLDERS = 500  # in one query
_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
_TODO_TOOLS = ("TodoWrite", "todowrite", "write_todos", "update_plan")

_THANKS = words(r"^(?:thanks?|thx|great|perfect|nice|cool|awesome|looks (?:good|great))[^.!?]*[.!]*$")


def handoff(runtime: Runtime, only: str | None = None, *, of_worktree: bool = True) -> Handoff:
    """Sum up this worktree's latest sessions, or `only` one. Without `of_worktree`, leave the repository out."""
    project = runtime.working_tree if of_worktree else None
    branch, diff, warning = _from_git(project)
    with runtime.db.read() as tx:
        recent = [only] if only else _recent_sessions(tx, project)
        session = only or next((id for id in recent if activity.has_speech(tx, id)), "")
        speech = messages.speech_before(tx, session, 2**62, 60)
        written = notes.listed(tx, git.worktree_name(project.root) if project else None)
        commands = activity.commands(tx, recent)
        failing = still_failing(commands)[-_MOST:]
        failures = [(c.at, summarise(c, lookup.by_id(tx, c.message)[0].text)) for c in failing]
        found = next(iter(sessions.listed(tx, session)), None) if session else None
        touched = found.files_changed if found else []
        decisions, constraints = (
            [with_marks(f) for f in facts.strongest(tx, s, _MOST)] for s in ("Decisions", "Constraints")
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
        files_changed=list(dict.fromkeys([each.path for each in diff] + touched))[:_MOST_FILES],
        decisions=decisions,
        constraints=constraints,
        failures=[f for at, f in failures if is_open(f"{f.command} {f.test} {f.error}", at)]
        + [Failure("", t, "", "") for t in noted("failure")],
        commands=list(dict.fromkeys(shorten(command.text, 120) for command in reversed(commands)))[:10][::-1],
        todos=[todo for todo in todos if not last or is_open(todo, last.said_at)] + noted("todo"),
        next=noted("next"),
        ended_at=found.ended_at if found else None,
        age=_in_words(runtime.clock() - found.ended_at) if found else "",
        diff=diff,
        warning=warning,
    )
    return cast(Handoff, map_texts(state, runtime.db.redact.mask))


def _recent_sessions(tx: Tx, project: Project | None) -> list[str]:
    """Work that was left off on another branch is not to be taken up on this one."""
    recent = activity.recent_sessions(tx, _own_folders(project, activity.folders(tx)))
    others = OtherBranches(tx)
    return [session for session in recent if not (project and others.of_session(session))]


def _own_folders(project: Project | None, folders: list[str]) -> list[str] | None:
    """Choose the folders whose sessions are this worktree's, or None for all."""
    if project is None or not project.git:
        return None
    worktrees = project.worktrees()
    own, above, unknown = [], [], []
    for folder in folders:
        path = Path(os.path.realpath(folder))
        worktree = innermost(worktrees, path)
        if worktree == project.root and os.path.isdir(path):
            own.append(folder)
        elif worktree is None and project.root.is_relative_to(path):
            above.append(folder)
        elif worktree in (None, project.root):
            unknown.append(folder)
    # An unknown folder is a worktree that was removed, or else this one before it was moved or copied.
    return (above + (own or ([] if git.worktree_name(project.root) else unknown)))[:_MOST_FOLDERS]


def _from_git(project: Project | None) -> tuple[str | None, list[FileChange], str]:
    """Return the branch, the largest uncommitted changes, and a warning if git could not tell."""
    if project is None or not project.git or project.git == project.root:  # a bare one has no files
        return None, [], ""
    try:
        branch, diff = git.uncommitted(project.root)
    except git.GitError as error:
        return None, [], f"The uncommitted files are not known: {error}"
    diff.sort(key=lambda each: -(each.added or 0) - (each.removed or 0))
    return branch, diff[:_MOST_FILES], ""


def _in_words(age: timedelta) -> str:
    return next(
        (counted(age // unit, name) for name, unit in _UNITS.items() if age >= unit), "under a minute"
    )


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
