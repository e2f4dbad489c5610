"""Works out from git which of a clone's branches are new, renamed, moved or deleted. It reads no store."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from factstore.clock import EARLIEST
from factstore.project import merges, reflogs
from factstore.project.reflogs import Log
from factstore.storage.tables.branches import Branch
from factstore.text.ids import new_id

# Work on a branch may begin on another machine, before it is made here. Still earlier, the name meant another.
_BEGUN_ELSEWHERE = timedelta(days=30)


class Survey:
    """Call `look`. `branches` is then what the store should have."""

    def __init__(
        self,
        root: Path,
        git: Path,
        clone: str,
        known: Mapping[str, Branch],
        defaults: Collection[str],
        now: datetime,
    ) -> None:
        self.root, self.git, self.clone, self.now = root, git, clone, now
        self.branches = dict(known)
        self.tips = merges.Tips.of(root, defaults)
        self._logs: dict[str, Log] = {}  # of the open branches, by id

    @cached_property
    def _worktrees(self) -> reflogs.Worktrees:
        return reflogs.Worktrees(self.git)

    @cached_property
    def _side_history(self) -> dict[str, merges.Commit]:
        return merges.history(self.root, self.tips.side.values(), self.tips.defaults)

    def change(self, id: str, **values: Any) -> None:
        self.branches[id] = replace(self.branches[id], **values)

    def look(self, may_keep: Callable[[str], bool]) -> None:
        """Without a default branch, none is a side one."""
        if not self.tips.defaults:
            return
        missing = {id: b for id, b in self.branches.items() if b.clone == self.clone and not b.gone_at}
        logs = {name: reflogs.of_branch(self.git, name) for name in self.tips.side if may_keep(name)}
        new = []
        for name, log in sorted(logs.items(), key=lambda item: not item[1].former_names):
            branch = next((b for b in missing.values() if _is_the_same(b, name, log)), None)
            if branch:
                del missing[branch.id]
            else:
                new.append(branch := Branch(new_id(), name, self._since(name, log), self.clone))
            former = tuple(dict.fromkeys(filter(may_keep, [*branch.former_names, *log.former_names])))
            dropped = name in self.tips.dropped
            self.branches[branch.id] = replace(branch, name=name, former_names=former, dropped=dropped)
            self._logs[branch.id] = log
        for branch in new:
            self._note_parent(branch)
        for id in self._logs:
            self._note_commit(self.branches[id])
        for branch in missing.values():
            self.change(branch.id, gone_at=self.now, commit=self._last_commit(branch))
        self._note_what_they_include()

    def _since(self, name: str, log: Log) -> datetime:
        earlier = [b for b in self.branches.values() if b.clone == self.clone and b.is_called(name)]
        if not log.creation:
            is_at_work = self.tips.side[name] in self._side_history
            return EARLIEST if is_at_work and not earlier else self.now
        if earlier or self._worktrees.was_used(name, log.creation.time):
            return max([log.creation.time, *(b.gone_at or b.since for b in earlier)])
        return log.creation.time - _BEGUN_ELSEWHERE

    def _note_parent(self, branch: Branch) -> None:
        """Commits cannot tell that a branch was made from one that has none of its own."""
        creation = self._logs[branch.id].creation
        source = creation and self._worktrees.made_from(branch.name, creation)
        others = (b for b in self.branches.values() if b.clone == self.clone and not b.gone_at)
        self.change(branch.id, includes=tuple(b.id for b in others if b.name == source != branch.name))

    def _owners(self) -> dict[str, set[str]]:
        """Return the ids of the branches on which each commit was made."""
        found = defaultdict(set)
        for id, branch in self.branches.items():
            for commit in filter(None, [branch.commit, *self._logs.get(id, Log()).commits]):
                found[commit].add(id)
        return found

    def _note_commit(self, branch: Branch) -> None:
        """A branch that was only reset or brought up to date has moved, and yet has no new commit of its own."""
        tip, log = self.tips.side[branch.name], self._logs[branch.id]
        last_move = log[-1].mark if log else None
        if (tip, last_move) == (branch.tip, branch.last_move):
            return
        if tip in self._side_history and (log.commits or not self._is_anothers(tip, branch)):
            commit: str | None = tip
        else:
            own = (move.new for move in reversed(log) if move.makes_a_commit or move.new == branch.commit)
            commit = next(own, branch.commit)
        self.change(branch.id, tip=tip, last_move=last_move, commit=commit)

    def _is_anothers(self, tip: str, branch: Branch) -> bool:
        log, pushed_as = self._logs[branch.id], [name for name, commit in self.tips.remote if commit == tip]
        is_as_made = branch.includes and log and tip == log[0].new
        is_a_teammates = pushed_as and not any(map(branch.is_called, pushed_as))
        return bool(is_as_made or is_a_teammates or self._owners()[tip] - {branch.id})

    def _last_commit(self, gone: Branch) -> str | None:
        """It may have been committed to, merged and deleted since the last look."""
        owners, last_seen = self._owners(), _time_of(gone.last_move)
        for move in reversed(self._worktrees.work_on(gone.name)):
            commit = merges.resolve(self.root, move.new) if _time_of(move.mark) >= last_seen else None
            if commit and not owners[commit] - {gone.id}:
                return commit
        return gone.commit

    def _note_what_they_include(self) -> None:
        owners = self._owners()
        for id in self._logs:
            ahead = merges.up_to(self.branches[id].tip, self._side_history)
            self.include(id, [other for commit in ahead for other in owners[commit]])

    def include(self, id: str, others: Collection[str]) -> None:
        found = {
            each for other in {*others, *self.branches[id].includes} for each in self.branches[other].view
        }
        self.change(id, includes=tuple(sorted(found - {id})))


def _time_of(mark: str | None) -> str:
    return (mark or "").partition(" ")[0]


def _is_the_same(known: Branch, name: str, log: Log) -> bool:
    """A log that starts anew tells of another branch under the old name."""
    if known.name not in (name, *log.former_names):
        return False
    if not log.creation or _time_of(log.creation.mark) < _time_of(known.last_move):
        return True
    return any(move.mark == known.last_move for move in log)
