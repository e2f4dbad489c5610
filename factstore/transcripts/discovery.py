"""Where each agent keeps its transcripts."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from factstore import transcripts
from factstore.places import from_environment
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


def stat(path: str, agent: str = "") -> Iterator[Found]:
    """Nothing if the file has gone, as transcripts do when they expire."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return
    yield Found(path, f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime, agent)


def files_in(folder: Path, suffixes: tuple[str, ...] = _SUFFIXES, agent: str = "") -> Iterator[Found]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for name in names:
            if name.endswith(suffixes):
                yield from stat(os.path.join(parent, name), agent)


def candidates(roots: Iterable[Path], errors: list[str]) -> Iterator[Found]:
    """Every transcript in the agents' usual folders, whichever project it is of."""
    home = Path.home()
    yield from files_in(
        from_environment("CLAUDE_CONFIG_DIR", home / ".claude") / "projects", (".jsonl",), claude_code.AGENT
    )
    for folder in ("sessions", "archived_sessions"):
        yield from files_in(
            from_environment("CODEX_HOME", home / ".codex") / folder, (".jsonl",), codex.AGENT
        )
    sessions = from_environment("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions"
    yield from files_in(from_environment("PI_CODING_AGENT_SESSION_DIR", sessions), (".jsonl",), pi.AGENT)
    for chats in from_environment("GEMINI_CLI_HOME", home).glob(".gemini/tmp/*/chats"):
        yield from files_in(chats, (".json", ".jsonl"), gemini.AGENT)
    for root in roots:
        history = root / from_environment("AIDER_CHAT_HISTORY_FILE", Path(".aider.chat.history.md"))
        yield from (found._replace(cwd=str(history.parent)) for found in stat(str(history), aider.AGENT))
    database = (
        from_environment("XDG_DATA_HOME", home / ".local/share")
        / "opencode"
        / from_environment("OPENCODE_DB", Path("opencode.db"))
    )
    try:
        for id, cwd, changed in opencode.list_sessions(database) if database.is_file() else ():
            yield Found(str(database), str(changed), changed / 1000, opencode.AGENT, id, cwd)
    except sqlite3.Error as error:
        errors.append(
            f"Cannot read opencode's sessions in {database} ({error}). Pass `opencode export` files."
        )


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
