"""Keeps memory in step with git's branches: which one a worktree reads, and which were merged."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from math import inf

from factstore.apply.branch_survey import Survey
from factstore.apply.merge_search import MergeSearch
from factstore.errors import BadInputError, BusyError, ReadOnlyError
from factstore.ledger import views
from factstore.ledger.writer import Ledger, refold
from factstore.project.git import GitError
from factstore.project.refs import Refs
from factstore.records import GIT, Event
from factstore.runtime import Runtime
from factstore.storage.backends.base import MEMORY
from factstore.storage.database import Tx
from factstore.storage.tables import branches, events, runs, work
from factstore.storage.tables.branches import Branch
from factstore.text.normalise import LONGEST_NAME, storable

_SECONDS = 2  # that a read or a hook gives to the search for merges; the next one goes on with it
_TRIES = 3


def refs_of(runtime: Runtime) -> Refs | None:
    """Return the repository's refs, if this memory follows them."""
    project = runtime.working_tree
    return Refs.of(project) if project and not runtime.db.backend.is_global else None


def _clone(runtime: Runtime, refs: Refs) -> str:
    """A store in memory is shared with no other clone, and must leave no file behind."""
    return MEMORY if runtime.db.backend.location == MEMORY else refs.clone_id()


def _refs_seen(runtime: Runtime, refs: Refs) -> str | None:
    with runtime.db.read() as tx:
        return branches.refs_seen(tx, _clone(runtime, refs))


def may_have_missed_a_merge(runtime: Runtime) -> bool:
    """Tell whether the store follows this repository's branches, and one has moved since it last looked."""
    refs = refs_of(runtime)
    return bool(refs and _refs_seen(runtime, refs) not in (None, refs.stamp))


def on_branch(runtime: Runtime, branch: Branch | None) -> Runtime:
    """Return a runtime that reads a branch, or with None the default branch."""
    return replace(runtime, db=replace(runtime.db, branch=branch.id if branch else None))


def in_worktree(runtime: Runtime, refs: Refs) -> Runtime:
    """Return a runtime that reads the branch which is checked out."""
    return on_branch(runtime, _open_here(runtime, refs, refs.head))


def _open_here(runtime: Runtime, refs: Refs, name: str | None) -> Branch | None:
    if name is None or not _is_a_name(name):
        return None
    with runtime.db.read() as tx:
        return branches.open_in(tx, _clone(runtime, refs), name)


def follow(runtime: Runtime, refs: Refs | None, names: Collection[str] = ()) -> bool:
    """Record what has become of the branches, and return whether the store is now up to date.

    It runs git only if a ref has moved, or for a branch among `names` that was never looked into.
    """
    if refs is None:
        return True
    with runtime.db.read() as tx:
        known = branches.listed(tx).values() if names else ()
    clone = _clone(runtime, refs)
    named = (b for b in known if b.clone == clone and any(map(b.is_called, names)))
    if all(branch.checked for branch in named) and not refs.have_moved(_refs_seen(runtime, refs)):
        return True
    if not runtime.db.backend.may_write:
        return False
    try:
        for _ in range(_TRIES):
            if (is_complete := _survey(runtime, refs, names)) is not None:
                return is_complete
    except (GitError, BusyError, ReadOnlyError, OSError) as error:
        risk = "What is said on a new one holds everywhere, and a merge is not seen."
        warnings.warn(f"Memory cannot follow git's branches. {risk} {error}", stacklevel=1)
    return False


def follow_for_pending_messages(runtime: Runtime) -> None:
    """Find out what has become of the branches on which they were said, before anything is learned from them."""
    if refs := refs_of(runtime):
        with runtime.db.read() as tx:
            names = work.pending_branches(tx)
        follow(runtime, refs, names)


def _survey(runtime: Runtime, refs: Refs, names: Collection[str]) -> bool | None:
    """Return whether git was asked all, or None if another process changed the branches meanwhile."""
    db = runtime.db
    if not _clone(runtime, refs):
        with db.write():  # so that two processes do not make one each
            refs.make_clone_id()
    with db.read() as tx:
        clone, known, with_changes = _clone(runtime, refs), branches.listed(tx), branches.with_changes(tx)
    ours = known
    if runtime.project.is_stored_at(db.backend.location):  # it may be a backup from another clone
        ours = {id: replace(branch, clone=branch.clone and clone) for id, branch in known.items()}
    survey = Survey(
        runtime.project.root, refs.git, clone, ours, runtime.settings.default_branches, db.clock()
    )
    survey.look(lambda name: _is_a_name(name) and db.redact(name) == name)
    search = MergeSearch(survey, with_changes, names)
    is_complete = search.run(inf if names else _SECONDS)
    with db.write() as tx:
        if branches.listed(tx) != known:
            return None
        save(tx, known, survey.branches.values())
        for id in search.merged:
            merge(runtime, Ledger(tx, runs.single(tx, "merge"), GIT), survey.branches[id])
        branches.set_refs_seen(tx, clone, refs.stamp if is_complete else "in part")
    return is_complete


def _is_a_name(name: str) -> bool:
    return (
        0 < len(name.strip()) <= len(name) <= LONGEST_NAME
        and name.isprintable()
        and "\ufffd" not in storable(name)
    )


def save(tx: Tx, known: Mapping[str, Branch], changed: Iterable[Branch]) -> None:
    """Store the branches that differ from the `known`, and fold again the facts that they now see otherwise."""
    stale: set[str] = set()
    for branch in changed:
        if (old := known.get(branch.id)) != branch:
            branches.put(tx, branch)
            stale |= branch.view - (old.view if old and old.name == branch.name else set())
    for id in dict.fromkeys(event.subject for event in waiting(tx, stale)):
        refold(tx, id)


def waiting(tx: Tx, ids: Collection[str]) -> list[Event]:
    """Return the events of these branches that are not merged."""
    return views.unmerged(events.of_branches(tx, ids)) if ids else []


def merge(runtime: Runtime, ledger: Ledger, branch: Branch, only: Collection[str] | None = None) -> None:
    """Make all that was said on a branch count everywhere, or `only` what was said of some facts."""
    tx, said = ledger.tx, waiting(ledger.tx, [branch.id])
    until, before = max([tx.clock(), *(event.said_at for event in said)]), events.last_id(tx)
    if only is None:
        branches.put(tx, replace(branch, merged_by=ledger.run, merged_at=until))
    ledger.on(branch).merge_facts((e.subject for e in said if only is None or e.subject in only), until)
    if runtime.settings.global_memory and any(event.evidence and not event.imported for event in said):
        work.enqueue_promotion(tx, before + 1, events.last_id(tx))


def given(runtime: Runtime, name: str) -> Branch | None:
    """Return the branch that a person names for a fact. One that is not open here has no id, and confines nothing."""
    if not (isinstance(name, str) and _is_a_name(name)):
        raise BadInputError(f"{name!r:.80} cannot be a branch. Give its name, such as 'spike'.")
    follow(runtime, refs := refs_of(runtime), [name])
    found = _open_here(runtime, refs, name) if refs else None
    if found or name in runtime.settings.default_branches:
        return found
    warnings.warn(f"There is no open side branch {name!r} here, so the fact holds everywhere.", stacklevel=4)
    return Branch("", runtime.db.redact(name), runtime.clock())
