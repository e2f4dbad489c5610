"""Find transcripts on disk, and the folder in which each session ran. agents.py says where to look."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from factstore import transcripts
from factstore.agents import AGENTS
from factstore.environment import Variables
from factstore.transcripts import gemini, opencode

_SUFFIXES = (".jsonl", ".json", ".md", ".txt", ".zip")
_DEEPEST_SUBFOLDER = 4  # levels to search for the folder of an old Gemini session, which records only a hash


class Found(NamedTuple):
    """A transcript that was found and not yet read."""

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
    """Yield the file, or nothing if it is gone: agents delete old transcripts."""
    try:
        status = os.stat(path)
    except OSError as error:
        _note_unless_missing(error, unreadable)
    else:
        yield Found(path, f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime, agent)


def _note_unless_missing(error: OSError, unreadable: list[OSError]) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        unreadable.append(error)


def _names_in(folder: Path, unreadable: list[OSError]) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError as error:
        _note_unless_missing(error, unreadable)
        return []


def files_in(
    folder: Path, unreadable: list[OSError], suffixes: tuple[str, ...] = _SUFFIXES, agent: str = ""
) -> Iterator[Found]:
    """Yield the files under a folder. Errors on the way are added to `unreadable`."""
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: _note_unless_missing(error, unreadable)
    ):
        folders[:] = [name for name in folders if name not in (".git", "node_modules")]
        for name in names:
            if name.endswith(suffixes):
                yield from stat(os.path.join(parent, name), unreadable, agent)


def candidates(roots: Sequence[Path], variables: Variables, unreadable: list[OSError]) -> Iterator[Found]:
    """Yield the transcripts of every project in the agents' own folders, and those kept inside `roots`."""
    for name, agent in AGENTS.items():
        for path in (place.path(variables) for place in agent.transcripts):
            match agent.layout:
                case "folder":
                    yield from files_in(path, unreadable, agent.suffixes, name)
                case "chats folder per project":
                    for project in _names_in(path, unreadable):
                        yield from files_in(path / project / "chats", unreadable, agent.suffixes, name)
                case "file in project":
                    for root in roots:
                        for found in stat(str(root / path), unreadable, name):
                            yield found._replace(cwd=str((root / path).parent))
                case "database":
                    yield from _sessions_in(path, unreadable, name)
    for root in roots:
        _names_in(root, unreadable)  # report an unreadable root, whose subfolders' sessions would be missed


def _sessions_in(database: Path, unreadable: list[OSError], agent: str) -> Iterator[Found]:
    if not any(stat(str(database), unreadable)):
        return
    try:
        for id, cwd, changed in opencode.list_sessions(database):
            yield Found(str(database), str(changed), changed / 1000, agent, id, cwd)
    except sqlite3.Error as error:
        unreadable.append(OSError(0, f"{error}. Pass `opencode export` files instead", str(database)))


def folder_of(found: Found, roots: list[Path]) -> str | None:
    """Return where a session ran, as the transcript says. The name of its own folder is ambiguous."""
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
