"""Carries out a person's decision on one item of `review`."""

import re
from dataclasses import dataclass, replace

from factstore.apply import belonging, direct, held
from factstore.apply.applier import Applier
from factstore.apply.changes import Outcome
from factstore.apply.folders import Statement
from factstore.curation import deleted_branches
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger import disputes
from factstore.ledger.writer import Details, Ledger
from factstore.records import Event, Fact, Proposal, Verdict
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import branches, facts, messages, proposals, reviews
from factstore.storage.tables.branches import Branch
from factstore.text.sameness import sameness

_NUMBER = re.compile(r"[0-9]{1,9}")


def is_a_proposals(id: str) -> bool:
    return bool(_NUMBER.fullmatch(id))


@dataclass(frozen=True, slots=True)
class Settling:
    """Decides within one transaction of a run. An id is whole, and one of a single fact is that of a stale one."""

    runtime: Runtime
    tx: Tx
    run: str

    def accept(self, id: str) -> Fact:
        if is_a_proposals(id):
            return self._accept_proposal(self._proposal(id, "held", "rejected"))
        if leftover := deleted_branches.find(self.tx, id):
            return leftover.keep(self.runtime, self._everywhere)
        if "-" not in id:
            return self._everywhere.mark("keep", id)
        ledger = self._ledger_for(id)
        if dispute := dispute_named(self._here, id):
            return (
                _stand_by(ledger, dispute.subject)
                if dispute.object
                else ledger.mark("archive", dispute.subject)
            )
        return ledger.relate("supersede", *_conflicting_pair(ledger.tx, id))

    def reject(self, id: str) -> None:
        if is_a_proposals(id):
            self._drop(self._proposal(id, "held"), "rejected")
        elif leftover := deleted_branches.find(self.tx, id):
            leftover.archive(self._everywhere)
        elif "-" not in id:
            # What it names may be gone only from this branch.
            self._everywhere.on(branches.get(self.tx, self.runtime.db.branch)).mark("archive", id)
        elif dispute := dispute_named((ledger := self._ledger_for(id)).tx, id):
            _stand_by(ledger, dispute.object or dispute.subject)
        else:
            ledger.relate("reconcile", *_conflicting_pair(ledger.tx, id))

    def edit(self, id: str, content: str) -> Fact:
        if is_a_proposals(id):
            return self._edit_proposal(self._proposal(id, "held", "rejected"), content)
        if leftover := deleted_branches.find(self.tx, id):
            if not leftover.is_one_statement:
                raise BadInputError(f"{id} is not one new fact. Accept it, and then use `supersede`.")
            return self._replace(content, leftover.keep(self.runtime, self._everywhere).id)
        if "-" not in id:
            return self._replace(content, id)
        if dispute := dispute_named(self._here, id):
            return self._replace(content, *filter(None, (dispute.object, dispute.subject)))
        return self._replace(content, *_conflicting_pair(self._here, id))

    @property
    def _everywhere(self) -> Ledger:
        return Ledger(self.tx, self.run)

    @property
    def _here(self) -> Tx:
        return self.tx.on(self.runtime.db.branch)

    def _ledger_for(self, conflict: str) -> Ledger:
        """A conflict that only the worktree's branch has is settled only there."""
        fact, _, other = conflict.partition("-")
        is_everywhere = dispute_named(self.tx, conflict) or other in facts.get(self.tx, fact).conflicts
        return self._everywhere.on(None if is_everywhere else branches.get(self.tx, self.runtime.db.branch))

    def _replace(self, content: str, first: str, *others: str, on: Branch | None = None) -> Fact:
        """Put the person's text in place of the first fact, and of those others that are then still active."""
        ledger = direct.where_it_holds(self._everywhere.on(on), first, self.runtime.db.branch)
        old = facts.get(ledger.tx, first)
        new = ledger.stating(Details.of(old)).supersede(first, content, old.section)
        for id in others:
            if id != new.id and facts.get(self._here, id).status == "active":
                new = ledger.relate("supersede", new.id, id)
        return new

    def _proposal(self, id: str, *verdicts: Verdict) -> Proposal:
        proposal = proposals.get(self.tx, int(id))
        if proposal is None or proposal.verdict not in verdicts:
            raise NotFoundError(
                f"Nothing with the id {id!r} is {' or '.join(verdicts)}. `review` lists the ids."
            )
        return proposal

    def _with_repeats(self, proposal: Proposal) -> list[Proposal]:
        return list(dict.fromkeys([proposal, *held.twins(self.tx, proposal)]))

    def _accept_proposal(self, proposal: Proposal) -> Fact:
        outcome, *_ = map(self._apply, self._with_repeats(proposal))
        if outcome.verdict != "applied" or outcome.fact is None:
            raise BadInputError(f"Proposal {proposal.id} cannot be applied. {outcome.reason}")
        return facts.get(self._here, outcome.fact)

    def _apply(self, proposal: Proposal) -> Outcome:
        if proposals.evidence_of(self.tx, proposal):
            ledger = Ledger(self.tx, self.run, proposal.author, proposal.session)
        else:
            ledger = Ledger(self.tx, self.run, self.runtime.author)
        applier = Applier(ledger, self.runtime.settings, self.runtime.working_tree)
        applier.changes.by_user = True
        proposal = replace(proposal, question=reviews.kept_question(self.tx, proposal))
        outcome = applier.release(proposal, proposal.reason)
        reviews.add(self.tx, proposal, self.run, "accepted" if outcome.verdict == "applied" else "rejected")
        return outcome

    def _drop(self, proposal: Proposal, decision: reviews.Decision) -> None:
        for each in self._with_repeats(proposal):
            reviews.add(self.tx, each, self.run, decision)

    def _edit_proposal(self, proposal: Proposal, content: str) -> Fact:
        if proposal.type == "connect":
            raise BadInputError(f"Proposal {proposal.id} is an edge. Reject it, and use `connect`.")
        repeats = self._with_repeats(proposal)
        self._drop(proposal, "edited")
        fact = self._in_place_of(proposal, content)
        for each in (each for each in repeats if each.content):
            proposals.change(self.tx, each.id, fact=fact.id)  # so that `forget` erases the first wording too
        return fact

    def _in_place_of(self, proposal: Proposal, content: str) -> Fact:
        """State the person's text where, and for as long as, the proposal would have held."""
        settings, evidence = self.runtime.settings, proposals.evidence_of(self.tx, proposal)
        if proposal.target:
            sections = belonging.sections_of(self.tx, proposal.target)
            # The proposed text may have been added while only its replacing of the old fact was held.
            stand_in = facts.with_key(self._here, sameness(proposal.content)) if proposal.content else None
            others = [stand_in.id] if stand_in and stand_in.status == "active" else []
            branch = belonging.branch_for(self.tx, evidence, proposal.section, *sections)
            return self._replace(content, proposal.target, *others, on=branch)
        section = settings.find_section(proposal.section) or settings.sections[0]
        details = replace(
            Statement(self.tx, self.runtime.working_tree, proposal.content, evidence).details(),
            expires_at=proposal.expires_at,
            metadata=messages.metadata_of(self.tx, evidence) if evidence else {},
        )
        ledger = self._everywhere.on(belonging.branch_for(self.tx, evidence, section))
        return ledger.stating(details).state(content, section)


def name_of(dispute: Event) -> str:
    return f"{dispute.subject}-{dispute.object or 'archive'}"


def dispute_named(tx: Tx, id: str) -> Event | None:
    raised = disputes.open_about(tx, facts.get(tx, id.partition("-")[0]))
    return next((dispute for dispute in raised if name_of(dispute) == id), None)


def _stand_by(ledger: Ledger, id: str) -> Fact:
    """State a fact as the user's own, which settles its disputes."""
    return ledger.stating(Details.of(facts.get(ledger.tx, id))).reinforce(id)


def _conflicting_pair(tx: Tx, id: str) -> tuple[str, str]:
    later, _, earlier = id.partition("-")
    if earlier not in facts.get(tx, later).conflicts:
        raise BadInputError(
            f"{later} and {earlier} are not marked as conflicting. `review` lists those that are."
        )
    return later, earlier
