"""Reads which branch is checked out, and whether any ref has moved. It runs no git, so every hook can afford it."""

import os
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from factstore.project.git_folders import own_folder
from factstore.project.root import GIT_STORE, Project

USUAL_DEFAULTS = ("main", "master", "develop", "trunk")
_CLONE_ID = GIT_STORE.with_name("clone")


class Refs(NamedTuple):
    git: Path  # the folder that all worktrees share
    head: str | None  # the worktree's branch
    stamp: str  # changes when any branch does, here or of a remote

    @classmethod
    def of(cls, project: Project) -> "Refs | None":
        """Return None outside git, for a shallow clone, which cannot show a merge, and where refs are not files."""
        if not project.git or any(
            os.path.exists(f"{project.git}/{name}") for name in ("shallow", "reftable")
        ):
            return None
        return cls(project.git, checked_out(own_folder(project.root)), _stamp(str(project.git)))

    def have_moved(self, seen: str | None) -> bool:
        """Compare with the stamp that a store has. Without one, there is nothing to see before a first side branch."""
        return self.stamp != seen if seen else bool(self._names().difference(USUAL_DEFAULTS))

    def _names(self) -> set[str]:
        heads = self.git / "refs/heads"
        loose = {file.relative_to(heads).as_posix() for file in heads.rglob("*") if file.is_file()}
        return loose.union(re.findall(r" refs/heads/(.+)", read(self.git / "packed-refs")))

    def clone_id(self) -> str:
        """Return the id by which a store that several clones share knows this one, or "" if it has none yet."""
        return read(self.git / _CLONE_ID)

    def make_clone_id(self) -> str:
        file, id = self.git / _CLONE_ID, os.urandom(8).hex()
        if not self.clone_id():
            file.parent.mkdir(mode=0o700, exist_ok=True)
            file.touch(mode=0o600)
            file.write_text(id)
        return self.clone_id()


def read(file: Path) -> str:
    """Return the text of one of git's files, or "" if it is not there."""
    try:
        return os.fsdecode(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""


def checked_out(folder: Path) -> str | None:
    """Return the branch of the worktree that has this git folder, or None if its HEAD is detached.

    A rebase detaches it only for a while, and is still work on the branch.
    """
    for file in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        if name := read(folder / file).partition("refs/heads/")[2].strip():
            return name
    return None


def worktree_folders(git: Path) -> list[Path]:
    return [git, *(head.parent for head in git.glob("worktrees/*/HEAD"))]


def _stamp(git: str) -> str:
    """git moves a ref by renaming a new file, which changes its inode and its folder's time."""
    marks: list[object] = []
    paths = [f"{git}/refs/heads", f"{git}/refs/remotes", f"{git}/packed-refs"]
    for path in paths:
        try:
            status = os.stat(path)
            marks += status.st_ino, status.st_mtime_ns
            with os.scandir(path) as entries:
                for entry in entries:
                    marks.append(entry.inode())
                    if entry.is_dir(follow_symlinks=False):
                        paths.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
    return f"{zlib.crc32(repr(marks).encode()):08x}"
