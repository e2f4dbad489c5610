"""Reads git's logs of how refs moved. They tell when a branch was made, from what, and which commits are its own."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from factstore.project import refs

_ENTRY = re.compile(r"^([0-9a-f]+) ([0-9a-f]+) [^\t\n]*> ([0-9]{1,11}) [+-][0-9]+(?:\t(.*))?$", re.MULTILINE)
_COMMIT = re.compile(r"commit|cherry-pick|revert|am:")
_REBASE = re.compile(r".*finish\w*\)?: \S+ onto ([0-9a-f]+)")
_CHECKOUT = re.compile(r"checkout: moving from (\S+) to (\S+)")
_RENAME = re.compile(r"[Bb]ranch: renamed refs/heads/(\S+) to")
_CREATION = re.compile(r"branch: Created from (?:refs/heads/)?(\S+)")


class Move(NamedTuple):
    old: str
    new: str
    time: datetime
    message: str

    @property
    def mark(self) -> str:
        """A text by which the entry is known again. Marks sort by time."""
        return f"{self.time:%Y-%m-%dT%H:%M:%S} {self.new}"

    @property
    def makes_a_commit(self) -> bool:
        if rebase := _REBASE.match(self.message):
            return rebase[1] != self.new
        return bool(_COMMIT.match(self.message))


class Log(list[Move]):
    """The moves of one ref, oldest first. It is empty where git keeps none, and git drops its old entries."""

    @classmethod
    def of(cls, file: Path) -> "Log":
        return cls(
            Move(old, new, datetime.fromtimestamp(int(seconds), UTC), message)
            for old, new, seconds, message in _ENTRY.findall(refs.read(file))
        )

    @property
    def creation(self) -> Move | None:
        return self[0] if self and not self[0].old.strip("0") else None

    @property
    def commits(self) -> list[str]:
        return [move.new for move in self if move.makes_a_commit]

    @property
    def former_names(self) -> list[str]:
        return [found[1] for move in self if (found := _RENAME.match(move.message))]


def of_branch(git: Path, name: str) -> Log:
    return Log.of(git / "logs/refs/heads" / name)


class Worktrees:
    """What the logs of each worktree's HEAD tell of branches. They outlast a branch's own log."""

    def __init__(self, git: Path) -> None:
        self._logs = [Log.of(folder / "logs/HEAD") for folder in refs.worktree_folders(git)]

    def _moves(self, name: str) -> Iterator[Move]:
        return (move for log in self._logs for move in log if name in move.message)

    def made_from(self, name: str, creation: Move) -> str | None:
        """Return the name from which a branch was made."""
        source = found[1] if (found := _CREATION.match(creation.message)) else None
        if source != "HEAD":
            return source
        for move in self._moves(name):
            is_at_once = 0 <= (move.time - creation.time).total_seconds() <= 1
            if is_at_once and (checkout := _CHECKOUT.match(move.message)) and checkout[2] == name:
                return checkout[1]
        return None

    def was_used(self, name: str, before: datetime) -> bool:
        """Tell whether a branch of this name was checked out or merged before a time."""
        earlier = (move for move in self._moves(name) if move.time < before and not move.makes_a_commit)
        return any(name in re.split(r"[ :]", move.message) for move in earlier)

    def work_on(self, name: str) -> list[Move]:
        """Return the commits that were made on a branch, and its merges, oldest first.

        For a merge that made a commit, `new` is the revision of the parent that the branch gave it.
        """
        found = []
        for log in self._logs:
            is_on_it = False
            for move in reversed(log):
                if checkout := _CHECKOUT.match(move.message):
                    is_on_it = checkout[1] == name
                elif is_on_it and move.makes_a_commit:
                    found.append(move)
                elif move.message.startswith(f"merge {name}: "):
                    is_fast = "Fast-forward" in move.message
                    found.append(move if is_fast else move._replace(new=f"{move.new}^2"))
        found.reverse()  # so that the moves of one second keep their order
        return sorted(found, key=lambda move: move.time)
