"""What waits for a person."""

from dataclasses import dataclass

from factstore.apply.applier import Applier
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger.writer import Ledger
from factstore.records import Fact, Proposal, Results, ToReview
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, proposals, runs


@dataclass(frozen=True, slots=True)
class Review:
    """`store.review`."""

    _runtime: Runtime

    def list(self) -> Results[ToReview]:
        """Held proposals, pairs of facts that conflict, and facts that name a file which is gone."""
        with self._runtime.db.read() as tx:
            active = {fact.id: fact for fact in facts.listed(tx, ["active"])}
            items = Results(_held(tx, proposal) for proposal in proposals.held(tx))
            for id in dict.fromkeys(
                event.subject for event in events.of_verb(tx, "forget") if not event.undone_by
            ):
                if content := facts.get(tx, id, hidden=True).content:
                    items.append(
                        ToReview(
                            id,
                            "erasure",
                            content,
                            f"it was forgotten elsewhere; `forget {id}` erases it here",
                            "",
                        )
                    )
        files = self._runtime.project_files()
        for fact in active.values():
            for other in (
                active[id] for id in fact.conflicts if (active[id].said_at, id) < (fact.said_at, fact.id)
            ):
                reason = f"conflicts with the older {other.id}: {other.content}"
                items.append(ToReview(f"{fact.id}-{other.id}", "conflict", fact.content, reason, ""))
            if missing := files.missing(fact.content):
                items.append(
                    ToReview(
                        fact.id, "stale", fact.content, f"{', '.join(missing)} is not in the project", ""
                    )
                )
        return items

    def accept(self, id: str) -> Fact:
        """Apply a held proposal. For a conflict: the later fact supersedes the earlier."""
        with self._runtime.db.write() as tx:
            ledger = Ledger(tx, runs.single(tx, "review"))
            if "-" in str(id):
                return ledger.relate("supersede", *_pair(tx, id))
            proposal = _proposal(tx, id)
            applier = Applier(
                Ledger(tx, ledger.run, proposal.author, proposal.session), self._runtime.settings
            )
            applier.changes.by_user = True
            outcome = applier.release(proposal, "accepted in review")
            if outcome.fact is None:
                raise BadInputError(f"That proposal cannot be applied: {outcome.reason}")
            return facts.get(tx, outcome.fact)

    def reject(self, id: str) -> None:
        """Drop a held proposal. For a conflict: both facts hold."""
        with self._runtime.db.write() as tx:
            if "-" in str(id):
                Ledger(tx, runs.single(tx, "review")).relate("reconcile", *_pair(tx, id))
            else:
                proposal = _proposal(tx, id)
                proposals.change(
                    tx, proposal.id, verdict="rejected", reason=f"{proposal.reason}; rejected in review"
                )


def _held(tx: Tx, proposal: Proposal) -> ToReview:
    content = proposal.content
    if proposal.target:
        old = f'{proposal.type} {proposal.target} "{facts.get(tx, proposal.target, hidden=True).content}"'
        content = f"{old} with: {content}" if content else old
    return ToReview(str(proposal.id), "held", content, proposal.reason, proposal.quote)


def _proposal(tx: Tx, id: str) -> Proposal:
    for proposal in proposals.held(tx):
        if str(proposal.id) == str(id):
            return proposal
    raise NotFoundError(
        f"Nothing with the id {id!r} is held. For a stale fact, use `supersede` or `archive`."
    )


def _pair(tx: Tx, id: str) -> tuple[str, str]:
    later, _, earlier = id.partition("-")
    if earlier not in facts.get(tx, later).conflicts:
        raise BadInputError(
            f"{later} and {earlier} are not marked as conflicting. `review` lists those that are."
        )
    return later, earlier
