"""Find transcripts on disk, and the folder in which each session ran. agents.py says where to look."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from factstore import transcripts
from factstore.agents import AGENTS
from factstore.environment import Variables
from factstore.transcripts import databases

_SUFFIXES = (".jsonl", ".json", ".md", ".txt", ".zip", ".jsonl.zst")
_DEEPEST_SUBFOLDER = 4  # levels to search for the folder of a session that has only its hash or its slug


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
    yield from in_agents_folders(variables, unreadable)
    yield from in_projects(roots, variables, unreadable)


def in_agents_folders(variables: Variables, unreadable: list[OSError]) -> Iterator[Found]:
    for name, agent in AGENTS.items():
        in_files: set[str] = set()
        for place in agent.transcripts if agent.layout != "file in project" else ():
            for found in _found_at(place.path(variables), unreadable, agent.suffixes, name):
                if not found.part:
                    in_files.add(found.path.rpartition(os.sep)[2].partition(".")[0])
                if not (found.part and found.part in in_files):  # Cursor keeps a chat in both
                    yield found


def in_projects(roots: Sequence[Path], variables: Variables, unreadable: list[OSError]) -> Iterator[Found]:
    for root in roots:
        for name, agent in AGENTS.items():
            for place in agent.transcripts if agent.layout == "file in project" else ():
                path = root / place.path(variables)
                for found in stat(str(path), unreadable, name):
                    yield found._replace(cwd=str(path.parent))
        _names_in(root, unreadable)  # report an unreadable root, whose subfolders' sessions would be missed


def _found_at(
    pattern: Path, unreadable: list[OSError], suffixes: tuple[str, ...], agent: str
) -> Iterator[Found]:
    for path in _matching(pattern, unreadable):
        if not suffixes or path.name.endswith(databases.SUFFIXES):
            yield from _sessions_in(path, unreadable, agent)
        elif path.name.endswith(suffixes):
            yield from stat(str(path), unreadable, agent)
        else:
            yield from files_in(path, unreadable, suffixes, agent)


def _matching(pattern: Path, unreadable: list[OSError]) -> list[Path]:
    """Expand each `*`. Unlike `glob`, this reports a folder that cannot be read."""
    if "*" not in str(pattern):
        return [pattern]
    folders = _matching(pattern.parent, unreadable)
    if "*" not in pattern.name:
        return [folder / pattern.name for folder in folders]
    return [f / name for f in folders for name in _names_in(f, unreadable) if fnmatchcase(name, pattern.name)]


def _sessions_in(database: Path, unreadable: list[OSError], agent: str) -> Iterator[Found]:
    if not any(stat(str(database), unreadable)):
        return
    try:
        for id, cwd, stamp, changed in databases.list_sessions(database):
            yield Found(str(database), stamp, changed, agent, id, cwd)
    except sqlite3.Error as error:
        unreadable.append(OSError(0, f"{error}. Export its sessions, and name those files", str(database)))


def slug(path: str) -> str:
    """Return a path as agents write it in the name of a folder."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def folder_of(found: Found, roots: list[Path]) -> str | None:
    """Return where a session ran, as the transcript says. The name of its own folder is a last resort."""
    if found.cwd:
        return found.cwd
    if found.agent == "cursor" and not found.part:
        named = slug(Path(found.path.rpartition("agent-transcripts")[0]).name).lower()
        near = [root for root in roots if named.startswith(slug(str(root)).lower())]
        return next((path for path in _subfolders(near) if slug(path).lower() == named), None)
    with transcripts.opened(Path(found.path), found.part) as (reader, source):
        if reader.AGENT != "gemini":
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
