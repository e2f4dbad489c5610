"""`store.review`: lists what waits for a person's decision, and accepts or rejects it."""

from collections.abc import Iterator
from dataclasses import dataclass

from factstore.apply.applier import Applier
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger.writer import Ledger
from factstore.project.files import ProjectFiles
from factstore.records import Fact, Proposal, Results, ToReview
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, proposals, runs


@dataclass(frozen=True, slots=True)
class Review:
    """What waits for a person's decision."""

    _runtime: Runtime

    def list(self) -> Results[ToReview]:
        """List what waits.

        Returns:
            Held proposals, facts that another clone has forgotten, pairs of facts that conflict, and facts
            that name a file which is gone. Each has an `id`, a `kind` and a `reason`.
        """
        with self._runtime.db.read() as tx:
            active = {fact.id: fact for fact in facts.listed(tx, ["active"])}
            held = [_held(tx, proposal) for proposal in proposals.held(tx)]
            erasures = list(_forgotten_elsewhere(tx))
        return Results([*held, *erasures, *_doubtful(active, self._runtime.project_files())])

    def accept(self, id: str) -> Fact:
        """Apply a held proposal, or settle a conflict by having the later fact supersede the earlier.

        Args:
            id: The item's id, from `list`.

        Returns:
            The fact that was added or changed, or the later fact of the conflict.

        Raises:
            NotFoundError: No proposal with that id is held, or a fact of the conflict does not exist.
            BadInputError: The proposal can no longer be applied, or the two facts do not conflict.
        """
        with self._runtime.db.write() as tx:
            ledger = Ledger(tx, runs.single(tx, "review"))
            if "-" in str(id):
                return ledger.relate("supersede", *_conflicting_pair(tx, id))
            proposal = _held_proposal(tx, id)
            applier = Applier(
                Ledger(tx, ledger.run, proposal.author, proposal.session), self._runtime.settings
            )
            applier.changes.by_user = True
            outcome = applier.release(proposal, "accepted in review")
            if outcome.fact is None:
                raise BadInputError(f"That proposal cannot be applied: {outcome.reason}")
            return facts.get(tx, outcome.fact)

    def reject(self, id: str) -> None:
        """Drop a held proposal, or settle a conflict by keeping both facts.

        Args:
            id: The item's id, from `list`.

        Raises:
            NotFoundError: No proposal with that id is held, or a fact of the conflict does not exist.
            BadInputError: The two facts do not conflict.
        """
        with self._runtime.db.write() as tx:
            if "-" in str(id):
                Ledger(tx, runs.single(tx, "review")).relate("reconcile", *_conflicting_pair(tx, id))
            else:
                proposal = _held_proposal(tx, id)
                proposals.change(
                    tx, proposal.id, verdict="rejected", reason=f"{proposal.reason}; rejected in review"
                )


def _held(tx: Tx, proposal: Proposal) -> ToReview:
    content = proposal.content
    if proposal.target:
        old = f'{proposal.type} {proposal.target} "{facts.get(tx, proposal.target, hidden=True).content}"'
        content = f"{old} with: {content}" if content else old
    return ToReview(str(proposal.id), "held", content, proposal.reason, proposal.quote)


def _forgotten_elsewhere(tx: Tx) -> Iterator[ToReview]:
    for id in dict.fromkeys(event.subject for event in events.of_verb(tx, "forget") if not event.undone_by):
        if content := facts.get(tx, id, hidden=True).content:
            yield ToReview(
                id, "erasure", content, f"it was forgotten elsewhere; `forget {id}` erases it here", ""
            )


def _doubtful(active: dict[str, Fact], files: ProjectFiles) -> Iterator[ToReview]:
    """Yield each conflict once, and each fact that names a missing file."""
    for fact in active.values():
        for other in (active[id] for id in fact.conflicts):
            if (other.said_at, other.id) < (fact.said_at, fact.id):
                reason = f"conflicts with the older {other.id}: {other.content}"
                yield ToReview(f"{fact.id}-{other.id}", "conflict", fact.content, reason, "")
        if missing := files.missing(fact.content):
            yield ToReview(fact.id, "stale", fact.content, f"{', '.join(missing)} is not in the project", "")


def _held_proposal(tx: Tx, id: str) -> Proposal:
    for proposal in proposals.held(tx):
        if str(proposal.id) == str(id):
            return proposal
    raise NotFoundError(
        f"Nothing with the id {id!r} is held. For a stale fact, use `supersede` or `archive`."
    )


def _conflicting_pair(tx: Tx, id: str) -> tuple[str, str]:
    later, _, earlier = id.partition("-")
    if earlier not in facts.get(tx, later).conflicts:
        raise BadInputError(
            f"{later} and {earlier} are not marked as conflicting. `review` lists those that are."
        )
    return later, earlier
