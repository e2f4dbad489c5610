"""Works out from git what has become of a clone's branches. It reads no store, so no lock is held meanwhile."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from factstore.clock import EARLIEST
from factstore.project import merges, reflogs, refs
from factstore.project.reflogs import Log
from factstore.storage.tables.branches import Branch
from factstore.text.ids import new_id
from factstore.text.normalise import digest

# Work on a branch may begin on another machine, before it is made here. Still earlier, the name meant another.
_BEGUN_ELSEWHERE = timedelta(days=30)
_WAIT_FOR_MERGE = timedelta(days=90)  # after a branch is deleted; a pull request may outlive it


class Survey:
    """Call `look`, then `find_merges`. `branches` is then what the store should have."""

    def __init__(
        self,
        root: Path,
        git: Path,
        clone: str,
        known: Mapping[str, Branch],
        defaults: Collection[str],
        now: datetime,
    ) -> None:
        self._root, self._git, self._clone, self._now = root, git, clone, now
        self.branches = dict(known)
        self.merged: list[str] = []  # the ids of those that were newly found merged
        self._defaults, self._tips, self._remote = merges.Tips.of(root, defaults)
        self._logs: dict[str, Log] = {}  # of the open branches, by id

    @cached_property
    def _worktrees(self) -> reflogs.Worktrees:
        return reflogs.Worktrees(self._git)

    @cached_property
    def _side_history(self) -> dict[str, list[str]]:
        return merges.side_history(self._root, self._defaults)

    def _change(self, id: str, **values: Any) -> None:
        self.branches[id] = replace(self.branches[id], **values)

    def look(self, may_keep: Callable[[str], bool]) -> None:
        """Note the branches that are new, renamed, moved or deleted. Without a default branch, none is a side one."""
        if not self._defaults:
            return
        missing = {id: b for id, b in self.branches.items() if b.clone == self._clone and not b.gone_at}
        logs = {name: reflogs.of_branch(self._git, name) for name in self._tips if may_keep(name)}
        new = []
        for name, log in sorted(logs.items(), key=lambda item: not item[1].former_names):
            branch = next((b for b in missing.values() if _is_the_same(b, name, log)), None)
            if branch:
                del missing[branch.id]
            else:
                new.append(branch := Branch(new_id(), name, self._since(name, log), self._clone))
            former = tuple(dict.fromkeys(filter(may_keep, [*branch.former_names, *log.former_names])))
            self.branches[branch.id] = replace(branch, name=name, former_names=former)
            self._logs[branch.id] = log
        for branch in new:
            self._note_parent(branch)
        for id in self._logs:
            self._note_commit(self.branches[id])
        for branch in missing.values():
            self._change(branch.id, gone_at=self._now, commit=self._last_commit(branch))
        self._note_what_they_include()

    def _since(self, name: str, log: Log) -> datetime:
        earlier = [b for b in self.branches.values() if b.clone == self._clone and b.is_called(name)]
        if not log.creation:
            is_at_work = self._tips[name] in self._side_history
            return EARLIEST if is_at_work and not earlier else self._now
        if earlier or self._worktrees.was_used(name, log.creation.time):
            return max([log.creation.time, *(b.gone_at or b.since for b in earlier)])
        return log.creation.time - _BEGUN_ELSEWHERE

    def _note_parent(self, branch: Branch) -> None:
        """Commits cannot tell that a branch was made from one that has none of its own."""
        creation = self._logs[branch.id].creation
        source = creation and self._worktrees.made_from(branch.name, creation)
        others = (b for b in self.branches.values() if b.clone == self._clone and not b.gone_at)
        self._change(branch.id, includes=tuple(b.id for b in others if b.name == source != branch.name))

    def _ahead(self, tip: str | None) -> set[str]:
        """Return the commits up to `tip` that no default branch has."""
        found, open_ = set(), [tip]
        while open_:
            if (commit := open_.pop()) in self._side_history and commit not in found:
                found.add(commit)
                open_ += self._side_history[commit]
        return found

    def _owners(self) -> dict[str, set[str]]:
        """Return the ids of the branches on which each commit was made."""
        found = defaultdict(set)
        for id, branch in self.branches.items():
            for commit in filter(None, [branch.commit, *self._logs.get(id, Log()).commits]):
                found[commit].add(id)
        return found

    def _note_commit(self, branch: Branch) -> None:
        """A branch that was only reset or brought up to date has moved, and yet has no new commit of its own."""
        tip, log = self._tips[branch.name], self._logs[branch.id]
        last_move = log[-1].mark if log else None
        if (tip, last_move) == (branch.tip, branch.last_move):
            return
        is_as_made = bool(branch.includes and log and tip == log[0].new)
        if tip in self._side_history and (
            log.commits or not (is_as_made or self._owners()[tip] - {branch.id})
        ):
            commit: str | None = tip
        else:
            own = (move.new for move in reversed(log) if move.makes_a_commit or move.new == branch.commit)
            commit = next(own, branch.commit)
        self._change(branch.id, tip=tip, last_move=last_move, commit=commit)

    def _last_commit(self, gone: Branch) -> str | None:
        """It may have been committed to, merged and deleted since the last look."""
        owners, last_seen = self._owners(), _time_of(gone.last_move)
        for move in reversed(self._worktrees.work_on(gone.name)):
            commit = merges.resolve(self._root, move.new) if _time_of(move.mark) >= last_seen else None
            if commit and not owners[commit] - {gone.id}:
                return commit
        return gone.commit

    def _note_what_they_include(self) -> None:
        owners = self._owners()
        for id in self._logs:
            self._include(
                id, [other for commit in self._ahead(self.branches[id].tip) for other in owners[commit]]
            )

    def _include(self, id: str, others: Collection[str]) -> None:
        found = {
            each for other in {*others, *self.branches[id].includes} for each in self.branches[other].view
        }
        self._change(id, includes=tuple(sorted(found - {id})))

    def find_merges(self, with_changes: Collection[str], names: Collection[str], seconds: float) -> bool:
        """Ask git about the branches that memory has to do with. Return whether there was time for all.

        Args:
            with_changes: The ids of the branches that have unmerged facts.
            names: The names of those that are about to get some.
        """
        deadline = time.monotonic() + seconds
        for id in list(self._in_use(with_changes, names)) if self._defaults else ():
            if time.monotonic() > deadline:
                return False
            self._find_merge(self.branches[id])
        return True

    def _in_use(self, with_changes: Collection[str], names: Collection[str]) -> Iterator[str]:
        checked_out = set(map(refs.checked_out, refs.worktree_folders(self._git)))
        for id, branch in self.branches.items():
            if branch.gone_at:
                matters = id in with_changes and self._now - branch.gone_at < _WAIT_FOR_MERGE
            else:
                matters = id in with_changes or branch.name in checked_out or bool(branch.checked)
            if branch.clone == self._clone and (matters or any(map(branch.is_called, names))):
                yield id

    def _find_merge(self, branch: Branch) -> None:
        parents = {b.id: b.tip for b in map(self.branches.__getitem__, branch.includes) if b.id in self._logs}
        pushed = [tip for name, tip in self._remote if name == branch.name and tip != branch.commit]
        checked = digest(repr([branch.commit, self._defaults, parents, pushed]))
        self._change(branch.id, checked=checked)
        commit = branch.commit
        if checked == branch.checked or not commit or commit == branch.merged_commit:
            return
        may_be_lost = commit != branch.tip or branch.gone_at
        if may_be_lost and not merges.resolve(self._root, commit):
            return
        # Others may have added to it before it was squashed.
        commits = [commit, *(tip for tip in pushed if merges.is_ancestor(self._root, commit, tip))]
        if any(merges.has_arrived(self._root, each, self._defaults) for each in commits):
            self._note_merge(branch, commit)
            return
        for id, tip in parents.items():
            if (
                tip
                and branch.id not in self.branches[id].includes
                and merges.has_arrived(self._root, commit, [tip])
            ):
                self._include(id, [branch.id])

    def _note_merge(self, branch: Branch, commit: str) -> None:
        """What it includes is merged with it, unless that has gone on since."""
        self._change(branch.id, merged_commit=commit)
        self.merged.append(branch.id)
        for other in map(self.branches.__getitem__, branch.includes):
            if other.commit is None:
                came_along = bool(other.gone_at) and not other.merged_by
            else:
                is_open = other.commit != other.merged_commit and merges.resolve(self._root, other.commit)
                came_along = bool(is_open) and merges.has_arrived(self._root, other.commit, [commit])
            if came_along and other.id not in self.merged:
                self._change(other.id, merged_commit=other.commit)
                self.merged.append(other.id)


def _time_of(mark: str | None) -> str:
    return (mark or "").partition(" ")[0]


def _is_the_same(known: Branch, name: str, log: Log) -> bool:
    """A log that starts anew tells of another branch under the old name."""
    if known.name not in (name, *log.former_names):
        return False
    if not log.creation or _time_of(log.creation.mark) < _time_of(known.last_move):
        return True
    return any(move.mark == known.last_move for move in log)
