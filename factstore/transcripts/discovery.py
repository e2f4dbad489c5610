"""Where each agent keeps its transcripts."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from factstore import transcripts
from factstore.environment import Variables
from factstore.project.places import from_environment
from factstore.transcripts import aider, claude_code, codex, gemini, opencode, pi

VARIABLES = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    *("GEMINI_CLI_HOME", "AIDER_CHAT_HISTORY_FILE", "XDG_DATA_HOME", "OPENCODE_DB"),
)
AGENTS = [reader.AGENT for reader in (claude_code, codex, pi, gemini, opencode, aider)]

_SUFFIXES = (".jsonl", ".json", ".md", ".txt", ".zip")
_DEEPEST_SUBFOLDER = 4  # that an old Gemini session is matched with, having only a hash of its folder


class Found(NamedTuple):
    path: str
    stamp: str  # changes when the transcript does
    modified: float
    agent: str = ""
    part: str = ""  # one session of a database
    cwd: str | None = None

    @property
    def name(self) -> str:
        return f"{self.path}#{self.part}" if self.part else self.path


def stat(path: str, unreadable: list[OSError], agent: str = "") -> Iterator[Found]:
    """Nothing if the file has gone, as transcripts do when they expire."""
    try:
        status = os.stat(path)
    except OSError as error:
        _note(error, unreadable)
    else:
        yield Found(path, f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime, agent)


def _note(error: OSError, unreadable: list[OSError]) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        unreadable.append(error)


def _names_in(folder: Path, unreadable: list[OSError]) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError as error:
        _note(error, unreadable)
        return []


def files_in(
    folder: Path, unreadable: list[OSError], suffixes: tuple[str, ...] = _SUFFIXES, agent: str = ""
) -> Iterator[Found]:
    """The files under a folder. What cannot be looked at is added to `unreadable`."""
    for parent, folders, names in os.walk(folder, onerror=lambda error: _note(error, unreadable)):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for name in names:
            if name.endswith(suffixes):
                yield from stat(os.path.join(parent, name), unreadable, agent)


def candidates(roots: Iterable[Path], variables: Variables, unreadable: list[OSError]) -> Iterator[Found]:
    """Every transcript in the agents' usual folders, whichever project it is of."""

    def place(variable: str, default: Path) -> Path:
        return from_environment(variable, default, variables)

    home = Path.home()
    pi_sessions = place("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions"
    for agent, folder in (
        (claude_code.AGENT, place("CLAUDE_CONFIG_DIR", home / ".claude") / "projects"),
        (codex.AGENT, place("CODEX_HOME", home / ".codex") / "sessions"),
        (codex.AGENT, place("CODEX_HOME", home / ".codex") / "archived_sessions"),
        (pi.AGENT, place("PI_CODING_AGENT_SESSION_DIR", pi_sessions)),
    ):
        yield from files_in(folder, unreadable, (".jsonl",), agent)
    projects = place("GEMINI_CLI_HOME", home) / ".gemini/tmp"
    for name in _names_in(projects, unreadable):
        yield from files_in(projects / name / "chats", unreadable, (".json", ".jsonl"), gemini.AGENT)
    for root in roots:
        _names_in(root, unreadable)  # without its subfolders, some of the project's sessions would be missed
        history = root / place("AIDER_CHAT_HISTORY_FILE", Path(".aider.chat.history.md"))
        for found in stat(str(history), unreadable, aider.AGENT):
            yield found._replace(cwd=str(history.parent))
    data = place("XDG_DATA_HOME", home / ".local/share")
    yield from _opencode_sessions(data / "opencode" / place("OPENCODE_DB", Path("opencode.db")), unreadable)


def _opencode_sessions(database: Path, unreadable: list[OSError]) -> Iterator[Found]:
    if not any(stat(str(database), unreadable)):
        return
    try:
        for id, cwd, changed in opencode.list_sessions(database):
            yield Found(str(database), str(changed), changed / 1000, opencode.AGENT, id, cwd)
    except sqlite3.Error as error:
        unreadable.append(OSError(0, f"{error}. Pass `opencode export` files instead", str(database)))


def folder_of(found: Found, roots: list[Path]) -> str | None:
    """Where a session ran, by its own word: the names of agents' folders are lossy."""
    if found.cwd:
        return found.cwd
    with transcripts.opened(Path(found.path)) as (reader, source):
        if reader is not gemini:
            return next((entry.cwd for entry in reader.read(source) if entry.cwd), None)
        wanted = source.head[0].get("projectHash")
    for marker in (folder / ".project_root" for folder in Path(found.path).parents[1:3]):
        if marker.is_file():
            return marker.read_text("utf-8", "replace").strip()
    return next(
        (path for path in _subfolders(roots) if hashlib.sha256(os.fsencode(path)).hexdigest() == wanted), None
    )


def _subfolders(roots: list[Path]) -> Iterator[str]:
    for root in roots:
        for parent, folders, _ in os.walk(root):
            deep = parent.count(os.sep) - str(root).count(os.sep) >= _DEEPEST_SUBFOLDER
            folders[:] = [
                name for name in folders if not (deep or name.startswith(".") or name == "node_modules")
            ]
            yield parent
