"""A branch is a view: the fold takes the events that count there. This uses no database or clock.

An event with a `branch_id` counts on that branch and on those that include it. Once a later `merge` event
of its fact names the branch, it counts everywhere.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from factstore.clock import EARLIEST, LATEST
from factstore.ledger.fold import Standing, fold, rank
from factstore.records import Event
from factstore.storage.tables.branches import Branch


def unmerged(events: Sequence[Event]) -> list[Event]:
    """Return the events that wait for the merge of their branch."""
    confined = [event for event in events if event.branch_id and not event.undone_by]
    merges = sorted((event for event in confined if event.verb == "merge"), key=rank)
    merged_at = {(event.subject, event.branch_id): event.said_at for event in merges}
    return [
        event
        for event in confined
        if event.said_at > merged_at.get((event.subject, event.branch_id), EARLIEST)
    ]


def counted(events: Sequence[Event], branch: Branch | None) -> list[Event]:
    """Return the events that count on a branch, or with None on the default branch."""
    view = branch.view if branch else set()
    elsewhere = {event.uid for event in unmerged(events) if event.branch_id not in view}
    here = [event for event in events if event.uid not in elsewhere]
    # Or a link to a fact that is unknown here would tie together two that are known.
    unknown = _stated(events) - _stated(here)
    return [event for event in here if not (event.object and {event.subject, event.object} & unknown)]


def _stated(events: Iterable[Event]) -> set[str]:
    return {event.subject for event in events if event.verb == "state" and not event.undone_by}


def standings(
    family: Sequence[Event], branch: Branch | None, known: Mapping[str, Branch]
) -> dict[str, Standing]:
    """Return how the facts of one family stand on a branch.

    A fact that only other branches have stands as it does on the last of them, but is `unmerged` for `active`.
    """
    if not any(event.branch_id for event in family):
        return fold(family)
    waiting = sorted(unmerged(family), key=rank)
    names = {event.uid: known[str(event.branch_id)].name for event in waiting}  # as it is called today
    family = [replace(e, branch=names.get(e.uid)) if e.branch_id else e for e in family]
    found = _fold_on(family, branch)
    homes = {e.subject: str(e.branch_id) for e in waiting if e.verb == "state" and e.subject not in found}
    folded = {home: _fold_on(family, known[home]) for home in set(homes.values())}
    for fact, home in homes.items():
        there = folded[home][fact]
        status = "unmerged" if there.status == "active" else there.status
        found[fact] = there._replace(status=status, conflicts=(), disputed=False)
    return found


def _fold_on(family: Sequence[Event], branch: Branch | None) -> dict[str, Standing]:
    """Once a branch has changed a family, what other branches say of it later does not overrule that there.

    A person's direct call does, since it is meant for everywhere.
    """
    events = counted(family, branch)
    own = {event.uid for event in unmerged(events)}
    changed_at = _first_change(events, own)

    def overrules(event: Event) -> bool:
        said_here = bool(branch and event.evidence and branch.is_called(event.evidence.branch))
        return event.said_at >= changed_at and (event.uid in own or event.author is None or said_here)

    return fold(events, overrules)


def _first_change(events: Iterable[Event], own: set[str]) -> datetime:
    """Return when one of the events in `own` first did more than repeat a fact."""
    stated = set()
    for event in sorted((event for event in events if not event.undone_by), key=rank):
        if event.uid in own and not (event.verb == "state" and event.subject in stated):
            return event.said_at
        if event.verb == "state":
            stated.add(event.subject)
    return LATEST
