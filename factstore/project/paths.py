"""Turns a path, as a user or an agent writes it, into the form that facts have: from the root, with forward slashes."""

import os
import posixpath
from pathlib import Path, PureWindowsPath

from factstore.errors import BadInputError
from factstore.project.root import Project
from factstore.text.paths import fixed_part

LONGEST_PATH = 500  # bytes; with the scope, that fits an entry of a PostgreSQL index


def for_a_fact(project: Project | None, path: os.PathLike[str] | str | None) -> str | None:
    """Return the path that a fact gets, or None for the whole project. One outside the project is refused."""
    found = "" if path is None else from_root(project, path)
    if found is None:
        where = f" {project.root}" if project else ""
        raise BadInputError(f"{path} is outside the project{where}. Give a path inside it, such as apps/web.")
    return found or None


def from_root(project: Project | None, path: os.PathLike[str] | str) -> str | None:
    """Return the path from the project's root: "" for the root itself, and None if it is outside.

    A relative path starts at the working folder if it begins with ./ or ../ or is found there, and else at the root.
    Without a project, no file is looked at.
    """
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text.isprintable() or len(text.encode()) > LONGEST_PATH:
        raise BadInputError(
            f"{path!r:.60} cannot be a path. Give one file, folder or glob of up to {LONGEST_PATH} bytes, such as apps/web."
        )
    text = text.strip().replace("\\", "/")
    if project and text:
        text = os.path.expanduser(text)
        first = fixed_part(text).partition("/")[0]
        if first in (".", "..") or (first and _is_found_here(project, fixed_part(text))):
            text = (project.start / text).as_posix()
        if os.path.isabs(text):
            return within(project, text)
    text = posixpath.normpath(text)
    if PureWindowsPath(text).anchor or text.partition("/")[0] == "..":
        return None
    return "" if text == "." else text


def _is_found_here(project: Project, path: str) -> bool:
    """Whether the working folder has at least as much of the path as the root has, and some of it."""
    for part in (Path(path), *Path(path).parents[:-1]):
        if os.path.exists(project.start / part) or os.path.exists(project.root / part):
            return os.path.exists(project.start / part)
    return False


def in_hand(project: Project | None, path: os.PathLike[str] | str | None) -> str | None:
    """Return the path that a search favours. The root favours none, and nor does a path outside the project."""
    return None if path is None else from_root(project, path) or None


def within(project: Project, absolute: str) -> str | None:
    """Return a path from the root of the worktree that it is in, or None."""
    roots = project.worktrees()
    for path in (Path(os.path.normpath(absolute)), Path(os.path.realpath(absolute))):
        if root := innermost(roots, path):
            return "/".join(path.relative_to(root).parts)
    return None


def innermost(worktrees: list[Path], path: Path) -> Path | None:
    """Return the worktree that a path is in. One may lie inside another."""
    return max(filter(path.is_relative_to, worktrees), key=lambda root: len(root.parts), default=None)
