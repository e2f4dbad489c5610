"""Asks git which of the surveyed branches were merged. It reads no store, so no lock is held meanwhile."""

import time
import warnings
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import cached_property

from factstore.apply.branch_survey import Survey
from factstore.project import merges, refs
from factstore.project.git import GitError
from factstore.storage.tables.branches import Branch
from factstore.text.normalise import digest

_WAIT_FOR_MERGE = timedelta(days=90)  # after a branch is deleted; a pull request may outlive it


class MergeSearch:
    """Call `run`. It notes what it finds in the survey's branches.

    Args:
        with_changes: The ids of the branches that have unmerged facts.
        names: The names of those that are about to get some.
    """

    def __init__(self, survey: Survey, with_changes: Collection[str], names: Collection[str]) -> None:
        self._survey, self._root, self._defaults = survey, survey.root, survey.tips.defaults
        self._ids = list(self._in_use(with_changes, names)) if self._defaults else []
        self._news: dict[str, list[set[str]]] = {}
        self.merged: list[str] = []  # the ids of those that were newly found merged

    def _in_use(self, with_changes: Collection[str], names: Collection[str]) -> Iterator[str]:
        survey = self._survey
        checked_out = set(map(refs.checked_out, refs.worktree_folders(survey.git)))
        for id, branch in survey.branches.items():
            has_changes = not branch.view.isdisjoint(with_changes)
            if branch.gone_at:
                matters = has_changes and survey.now - branch.gone_at < _WAIT_FOR_MERGE
            else:
                matters = has_changes or branch.name in checked_out or bool(branch.checked)
            if branch.clone == survey.clone and (matters or any(map(branch.is_called, names))):
                yield id

    def run(self, seconds: float) -> bool:
        """Return whether there was time for all. A branch that git fails on holds up no other."""
        deadline = time.monotonic() + seconds
        for id in self._ids:
            if time.monotonic() > deadline:
                return False
            branch = self._survey.branches[id]
            try:
                self._look_at(branch)
            except GitError as error:
                warnings.warn(f"Cannot tell whether {branch.name} was merged. {error}", stacklevel=1)
        return True

    def _pushed(self, branch: Branch) -> list[str]:
        return [tip for name, tip in self._survey.tips.remote if name == branch.name and tip != branch.commit]

    def _look_at(self, branch: Branch) -> None:
        survey, commit, pushed = self._survey, branch.commit, self._pushed(branch)
        parents = {b.id: b.tip for b in map(survey.branches.__getitem__, branch.includes) if not b.gone_at}
        state = digest(repr([commit, parents, pushed, bool(branch.gone_at), branch.dropped]))
        old_state, _, old_defaults = (branch.checked or "").partition(" ")
        survey.change(branch.id, checked=" ".join([state, *self._defaults]))
        if not commit or commit == branch.merged_commit:
            return
        if state == old_state and not self._may_have_arrived([commit, *pushed], old_defaults):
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
            is_apart = branch.id not in survey.branches[id].includes
            if tip and is_apart and merges.has_arrived(self._root, commit, [tip]):
                survey.include(id, [branch.id])

    @cached_property
    def _unmerged(self) -> dict[str, merges.Commit]:
        waiting = (
            b for b in map(self._survey.branches.__getitem__, self._ids) if b.commit != b.merged_commit
        )
        tips = (tip for branch in waiting for tip in [branch.commit, *self._pushed(branch)] if tip)
        return merges.history(self._root, tips, self._defaults, files=True)

    def _may_have_arrived(self, tips: list[str], old_defaults: str) -> bool:
        """Rule out most branches with two questions for all: a squash or a rebase touches only a branch's files."""
        if old_defaults.split() == self._defaults:
            return False
        if tips[0] not in self._unmerged:
            return True
        if old_defaults not in self._news:
            new = merges.history(self._root, self._defaults, old_defaults.split(), files=True)
            self._news[old_defaults] = [commit.files for commit in new.values() if commit.files]
        own = (self._unmerged[commit] for tip in tips for commit in merges.up_to(tip, self._unmerged))
        files = {file for commit in own for file in commit.files}
        return any(map(files.issuperset, self._news[old_defaults]))

    def _note_merge(self, branch: Branch, commit: str) -> None:
        """What it includes is merged with it, unless that has gone on since."""
        survey = self._survey
        survey.change(branch.id, merged_commit=commit)
        self.merged.append(branch.id)
        for other in map(survey.branches.__getitem__, branch.includes):
            if other.commit is None:
                came_along = bool(other.gone_at) and not other.merged_by
            else:
                is_open = other.commit != other.merged_commit and merges.resolve(self._root, other.commit)
                came_along = bool(is_open) and merges.has_arrived(self._root, other.commit, [commit])
            if came_along and other.id not in self.merged:
                survey.change(other.id, merged_commit=other.commit)
                self.merged.append(other.id)
