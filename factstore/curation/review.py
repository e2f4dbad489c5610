"""`store.review`: lists what waits for a person's decision, and accepts, rejects or edits it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from factstore.apply import held
from factstore.curation import deleted_branches
from factstore.curation.settling import Settling, is_a_proposals, name_of
from factstore.errors import NotFoundError
from factstore.ledger import disputes
from factstore.project.files import ProjectFiles
from factstore.recall import ids
from factstore.records import BLANK, Fact, Proposal, Results, ToReview, in_words
from factstore.records.shown import page_of, results_of
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, proposals, runs

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Review:
    """What waits for a person's decision."""

    _runtime: Runtime

    def list(self, *, rejected: bool = False, limit: int | None = None, offset: int = 0) -> Results[ToReview]:
        """List what waits.

        Args:
            rejected: List the rejected proposals instead. `accept` takes those too.
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            Held proposals, facts that another clone has forgotten, pairs of facts that conflict, the facts of
            branches that were deleted unmerged, and facts that name a file which is gone.
            Each has an `id`, a `kind` and a `reason`.
        """
        return page_of(self._items(rejected), limit, offset)

    def _items(self, rejected: bool) -> Results[ToReview]:
        with self._runtime.db.read() as tx:
            if rejected:
                readable = (p for p in proposals.rejected(tx) if p.content.strip(f" .{BLANK}") or p.target)
                return results_of(ToReview, (_item(tx, proposal) for proposal in held.distinct(readable)))
            active = {fact.id: fact for fact in facts.listed(tx, ["active"])}
            waiting = [_item(tx, proposal) for proposal in held.waiting(tx, proposals.held(tx))]
            erasures = list(_forgotten_elsewhere(tx))
            conflicts = list(_conflicts(tx, active))
            kept = {event.subject for event in events.of_verb(tx, "keep") if not event.undone_by}
            left = [leftover.as_item() for leftover in deleted_branches.leftovers(tx)]
        stale = _stale(
            [fact for fact in active.values() if fact.id not in kept], self._runtime.project_files()
        )
        return results_of(ToReview, [*waiting, *erasures, *conflicts, *left, *stale])

    def accept(self, id: str) -> Fact:
        """Apply a held or rejected proposal, or settle a conflict by having the later fact supersede the earlier.

        Where an agent disputes your fact, this does what the agent asked.
        For a deleted branch, it keeps the facts as a merge would. A stale fact stays, and is no longer listed.
        A proposal that has no evidence becomes your own statement, as with `remember`.

        Args:
            id: The item's id, from `list`.

        Returns:
            The fact that was added or changed, an edge's source, the later fact of the conflict, or a branch's last.

        Raises:
            NotFoundError: Nothing with that id waits or was rejected.
            BadInputError: The proposal cannot be applied, or the two facts do not conflict.
        """
        return self._decide(Settling.accept, id)

    def reject(self, id: str) -> None:
        """Drop a held proposal, or settle a conflict by keeping both facts.

        Where an agent disputes your fact, this keeps yours and retires the agent's.
        It archives a stale fact, and the facts of a deleted branch.

        Args:
            id: The item's id, from `list`.

        Raises:
            NotFoundError: Nothing with that id waits.
            BadInputError: The two facts do not conflict.
        """
        self._decide(Settling.reject, id)

    def edit(self, id: str, content: str) -> Fact:
        """Settle an item in your own words, which take the place of a proposal, a stale fact or both of a conflict.

        Args:
            id: The item's id, from `list`.
            content: The text that holds.

        Returns:
            The fact with that text.

        Raises:
            NotFoundError: Nothing with that id waits or was rejected.
            BadInputError: The text is empty or too long, or the item is an edge or several facts of a branch.
        """
        return self._decide(partial(Settling.edit, content=content), id)

    def _decide(self, decision: Callable[[Settling, str], T], start: str) -> T:
        id = self._whole_id(str(start))
        with self._runtime.db.write() as tx:
            return decision(Settling(self._runtime, tx, runs.single(tx, "review")), id)

    def _whole_id(self, start: str) -> str:
        """A proposal's number is never taken for the start of an id."""
        if is_a_proposals(start):
            return start
        if "-" in start:
            with self._runtime.db.read() as tx:
                return "-".join(ids.fact_id(self._runtime, tx, half) for half in start.split("-"))
        waiting = (item for item in self.list() if item.kind in ("conflict", "branch", "stale"))
        found = {item.id: item.content for item in waiting if start and item.id.startswith(start)}
        if not found:
            raise NotFoundError(f"Nothing with the id {start!r} waits. `review` lists the ids.")
        if start not in found and len(found) > 1:
            raise ids.ambiguous(start, found)
        return start if start in found else next(iter(found))


def _item(tx: Tx, proposal: Proposal) -> ToReview:
    content = proposal.content
    if proposal.type == "connect":
        content = f"connect {content}"
    elif proposal.target:
        old = f"{proposal.type} {proposal.target}"
        with suppress(NotFoundError):  # the model made the id up, as the reason says
            old += f' "{in_words(facts.get(tx, proposal.target, hidden=True))}"'
        content = f"{old} with: {content}" if content else old
    kind: Literal["held", "rejected"] = "held" if proposal.verdict == "held" else "rejected"
    return ToReview(str(proposal.id), kind, content, proposal.reason, proposal.quote, proposal.question)


def _forgotten_elsewhere(tx: Tx) -> Iterator[ToReview]:
    for id in dict.fromkeys(event.subject for event in events.of_verb(tx, "forget") if not event.undone_by):
        if content := facts.get(tx, id, hidden=True).content:
            yield ToReview(
                id, "erasure", content, f"it was forgotten elsewhere; `forget {id}` erases it here", ""
            )


def _conflicts(tx: Tx, active: dict[str, Fact]) -> Iterator[ToReview]:
    """Yield each conflict once."""
    for fact in active.values():
        raised = {name_of(dispute): dispute for dispute in disputes.open_about(tx, fact)}
        for name, dispute in raised.items():
            if dispute.subject == fact.id:
                yours = active.get(dispute.object or "")
                wish = f"to put it in place of {yours.id}: {in_words(yours)}" if yours else "to archive it"
                yield ToReview(name, "conflict", in_words(fact), f"the agent asks {wish}", "")
        sides = {side for dispute in raised.values() for side in (dispute.subject, dispute.object)}
        for other in (active[id] for id in fact.conflicts if id not in sides):
            if (other.said_at, other.id) < (fact.said_at, fact.id):
                reason = f"conflicts with the older {other.id}: {in_words(other)}"
                yield ToReview(f"{fact.id}-{other.id}", "conflict", in_words(fact), reason, "")


def _stale(active: list[Fact], files: ProjectFiles) -> Iterator[ToReview]:
    """Yield each fact that names a missing file, symbol or script."""
    files.look_up((fact.content for fact in active), thorough=True)
    for fact in active:
        if missing := files.missing(fact.content):
            yield ToReview(
                fact.id, "stale", in_words(fact), f"{', '.join(missing)} is not in the project", ""
            )
