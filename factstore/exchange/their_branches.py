"""Finds the place of another clone's branches in this one, after their events were imported."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from factstore.apply import branching
from factstore.exchange.lines import EventLine, Line
from factstore.ledger.writer import Ledger
from factstore.project import merges
from factstore.project.git import GitError
from factstore.records import GIT, Event
from factstore.runtime import Runtime
from factstore.storage.tables import branches, events, runs


def settle(runtime: Runtime, lines: Sequence[Line], synced: Path | None = None) -> None:
    """Join them to the worktree's branch of the same name, and merge what the default branch's `synced` file has."""
    if not (ids := {line.branch_id for line in lines if isinstance(line, EventLine) and line.branch_id}):
        return
    with runtime.db.write() as tx:
        known = branches.listed(tx)
        theirs = [known[id] for id in sorted(ids & known.keys()) if not known[id].clone]
        if here := known.get(runtime.db.branch or ""):
            same = {branch.id for branch in theirs if here.is_called(branch.name)}
            branching.save(tx, known, [replace(here, includes=tuple(sorted(same.union(here.includes))))])
        waiting = branching.waiting(tx, [branch.id for branch in theirs])
    arrived = _arrived(runtime, waiting, synced) if synced and waiting else []
    for branch in (branch for branch in theirs if any(event.branch_id == branch.id for event in arrived)):
        with runtime.db.write() as tx:
            history = events.of_branches(tx, [branch.id])
            undone = {e.subject for e in history if e.verb == "merge" and e.undone_by}
            if own := [e for e in arrived if e.branch_id == branch.id and e.subject not in undone]:
                ledger = Ledger(tx, runs.single(tx, "merge"), GIT).on(branch)
                ledger.merge_facts((e.subject for e in own), max(e.said_at for e in own))


def _arrived(runtime: Runtime, waiting: Sequence[Event], synced: Path) -> list[Event]:
    """`sync` writes a branch's events only on that branch. So it is a merge that takes them to the default one."""
    root = runtime.project.root
    if not runtime.project.git:
        return []
    try:
        tips = merges.Tips.of(root, runtime.settings.default_branches)
        committed = "".join(merges.file_at(root, tip, synced.relative_to(root)) for tip in tips.defaults)
        found = [event for event in waiting if f'"{event.uid}"' in committed]
        names = {event.branch for event in found}
        still_open = {
            name
            for name, tip in [*tips.side.items(), *tips.remote]
            if name in names and not merges.has_arrived(root, tip, tips.defaults)
        }
    except GitError as error:
        warnings.warn(f"Cannot tell which of the team's branches were merged. {error}", stacklevel=1)
        return []
    return [event for event in found if event.branch not in still_open]
