"""`store.review`: lists what waits for a person's decision, and accepts or rejects it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from factstore.apply import held
from factstore.apply.applier import Applier
from factstore.apply.changes import Outcome
from factstore.curation import deleted_branches
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger import disputes
from factstore.ledger.writer import Details, Ledger
from factstore.project.files import ProjectFiles
from factstore.records import BLANK, Event, Fact, Proposal, Results, ToReview, Verdict, in_words
from factstore.records.shown import results_of
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import branches, events, facts, proposals, runs

_NUMBER = re.compile(r"[0-9]{1,18}")  # a longer one would overflow the database's integers


@dataclass(frozen=True, slots=True)
class Review:
    """What waits for a person's decision."""

    _runtime: Runtime

    def list(self, *, rejected: bool = False) -> Results[ToReview]:
        """List what waits.

        Args:
            rejected: List the rejected proposals instead. `accept` takes those too.

        Returns:
            Held proposals, facts that another clone has forgotten, pairs of facts that conflict, the facts of
            branches that were deleted unmerged, and facts that name a file which is gone.
            Each has an `id`, a `kind` and a `reason`.
        """
        with self._runtime.db.read() as tx:
            if rejected:
                readable = (p for p in proposals.rejected(tx) if p.content.strip(f" .{BLANK}") or p.target)
                return results_of(ToReview, (_item(tx, proposal) for proposal in held.distinct(readable)))
            active = {fact.id: fact for fact in facts.listed(tx, ["active"])}
            waiting = [_item(tx, proposal) for proposal in held.waiting(tx, proposals.held(tx))]
            erasures = list(_forgotten_elsewhere(tx))
            conflicts = list(_conflicts(tx, active))
            left = [leftover.as_item() for leftover in deleted_branches.leftovers(tx)]
        return results_of(
            ToReview, [*waiting, *erasures, *conflicts, *left, *_stale(active, self._runtime.project_files())]
        )

    def accept(self, id: str) -> Fact:
        """Apply a held or rejected proposal, or settle a conflict by having the later fact supersede the earlier.

        Where an agent disputes your fact, this does what the agent asked.
        For a deleted branch, it keeps the facts as a merge would.
        A proposal that has no evidence becomes your own statement, as with `remember`.

        Args:
            id: The item's id, from `list`.

        Returns:
            The fact that was added or changed, an edge's source, the later fact of the conflict, or a branch's last.

        Raises:
            NotFoundError: No proposal with that id is held or rejected, or a fact of the conflict does not exist.
            BadInputError: The proposal cannot be applied, or the two facts do not conflict.
        """
        with self._runtime.db.write() as tx:
            run = runs.single(tx, "review")
            if leftover := deleted_branches.find(tx, id):
                return leftover.keep(self._runtime, Ledger(tx, run))
            if dispute := _dispute(tx.on(self._runtime.db.branch), id):
                ledger = self._ledger_for(tx, run, id)
                return (
                    _stand_by(ledger, dispute.subject)
                    if dispute.object
                    else ledger.mark("archive", dispute.subject)
                )
            if "-" in str(id):
                ledger = self._ledger_for(tx, run, id)
                return ledger.relate("supersede", *_conflicting_pair(ledger.tx, id))
            proposal = _proposal(tx, id, "held", "rejected")
            outcome = self._apply(tx, run, proposal)
            if outcome.verdict != "applied" or outcome.fact is None:
                raise BadInputError(f"Proposal {proposal.id} cannot be applied. {outcome.reason}")
            for twin in held.twins(tx, proposal):
                self._apply(tx, run, twin)
            return facts.get(tx.on(self._runtime.db.branch), outcome.fact)

    def _ledger_for(self, tx: Tx, run: str, conflict: str) -> Ledger:
        """A conflict that only the worktree's branch has is settled only there."""
        fact, _, other = conflict.partition("-")
        is_everywhere = _dispute(tx, conflict) or other in facts.get(tx, fact).conflicts
        return Ledger(tx, run).on(None if is_everywhere else branches.get(tx, self._runtime.db.branch))

    def _apply(self, tx: Tx, run: str, proposal: Proposal) -> Outcome:
        if proposals.evidence_of(tx, proposal):
            ledger = Ledger(tx, run, proposal.author, proposal.session)
        else:
            ledger = Ledger(tx, run, self._runtime.author)
        applier = Applier(ledger, self._runtime.settings, self._runtime.working_tree)
        applier.changes.by_user = True
        return applier.release(proposal, "accepted in review")

    def reject(self, id: str) -> None:
        """Drop a held proposal, or settle a conflict by keeping both facts.

        Where an agent disputes your fact, this keeps yours and retires the agent's.
        For a deleted branch, it archives the facts.

        Args:
            id: The item's id, from `list`.

        Raises:
            NotFoundError: No proposal with that id is held, or a fact of the conflict does not exist.
            BadInputError: The two facts do not conflict.
        """
        with self._runtime.db.write() as tx:
            if leftover := deleted_branches.find(tx, id):
                leftover.archive(Ledger(tx, runs.single(tx, "review")))
            elif "-" in str(id):
                ledger = self._ledger_for(tx, runs.single(tx, "review"), id)
                if dispute := _dispute(ledger.tx, id):
                    _stand_by(ledger, dispute.object or dispute.subject)
                else:
                    ledger.relate("reconcile", *_conflicting_pair(ledger.tx, id))
            else:
                proposal = _proposal(tx, id, "held")
                for each in {proposal, *held.twins(tx, proposal)}:
                    reason = f"{each.reason}; rejected in review"
                    proposals.change(tx, each.id, verdict="rejected", reason=reason)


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
        raised = {_name(dispute): dispute for dispute in disputes.open_about(tx, fact)}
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


def _name(dispute: Event) -> str:
    return f"{dispute.subject}-{dispute.object or 'archive'}"


def _dispute(tx: Tx, id: str) -> Event | None:
    fact, is_pair, _ = str(id).partition("-")
    raised = disputes.open_about(tx, facts.get(tx, fact)) if is_pair else []
    return next((dispute for dispute in raised if _name(dispute) == id), None)


def _stand_by(ledger: Ledger, id: str) -> Fact:
    """State a fact as the user's own, which settles its disputes."""
    return ledger.stating(Details.of(facts.get(ledger.tx, id))).reinforce(id)


def _stale(active: dict[str, Fact], files: ProjectFiles) -> Iterator[ToReview]:
    """Yield each fact that names a missing file, symbol or script."""
    files.look_up((fact.content for fact in active.values()), thorough=True)
    for fact in active.values():
        if missing := files.missing(fact.content):
            yield ToReview(
                fact.id, "stale", in_words(fact), f"{', '.join(missing)} is not in the project", ""
            )


def _proposal(tx: Tx, id: str, *verdicts: Verdict) -> Proposal:
    proposal = proposals.get(tx, int(id)) if _NUMBER.fullmatch(str(id)) else None
    if proposal is None or proposal.verdict not in verdicts:
        raise NotFoundError(
            f"Nothing with the id {id!r} is {' or '.join(verdicts)}. `review` lists the ids. "
            "For a stale fact, use `supersede` or `archive`."
        )
    return proposal


def _conflicting_pair(tx: Tx, id: str) -> tuple[str, str]:
    later, _, earlier = id.partition("-")
    if earlier not in facts.get(tx, later).conflicts:
        raise BadInputError(
            f"{later} and {earlier} are not marked as conflicting. `review` lists those that are."
        )
    return later, earlier
