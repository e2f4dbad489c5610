"""The part of `review` that asks about a branch which is gone, here or on its remote, and of which git shows no merge."""

from collections.abc import Iterator
from typing import NamedTuple

from factstore.apply import branching
from factstore.ledger.writer import Ledger
from factstore.records import Fact, ToReview, in_words
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import branches, facts
from factstore.storage.tables.branches import Branch

_LESSONS = "issues"  # they tell what went wrong there, which is worth keeping even if the idea is not


class Leftover(NamedTuple):
    """Facts of one such branch that are kept or archived together."""

    branch: Branch
    facts: list[Fact]  # as they stand there: active if it added them, and archived if it retired them
    part: str = ""  # which of the branch's facts they are, unless all: `_LESSONS`, or the id of one

    @property
    def id(self) -> str:
        return f"{self.branch.id}.{self.part}" if self.part else self.branch.id

    @property
    def is_lessons(self) -> bool:
        return self.part == _LESSONS

    @property
    def is_one_statement(self) -> bool:
        return [fact.status for fact in self.facts] == ["active"]

    @property
    def why(self) -> str:
        deleted = "was deleted" if self.branch.gone_at else "was deleted on its remote"
        fate = deleted if self.branch.clone else "is another clone's"
        return f"the branch {self.branch.name} {fate}, and git shows no merge"

    def only(self, fact: Fact) -> "Leftover":
        return Leftover(self.branch, [fact], fact.id)

    def as_item(self) -> ToReview:
        name = self.branch.name
        title = (
            f"Known issues that were found on {name}:" if self.is_lessons else f"What holds only on {name}:"
        )
        lines = (
            f"  {fact.id}  {'' if fact.status == 'active' else 'no longer: '}{in_words(fact)}"
            for fact in self.facts
        )
        reason = f"{self.why}; `accept` keeps these for all branches, `reject` archives them"
        if self.is_lessons:
            reason += ". They may tell why the idea failed"
        return ToReview(
            self.id, "branch", "\n".join([title, *lines]), reason, "", branch=name, facts=self.facts
        )

    def keep(self, runtime: Runtime, ledger: Ledger) -> Fact:
        only = {fact.id for fact in self.facts} if self.part else None
        branching.merge(runtime, ledger, self.branch, only)
        return facts.get(ledger.tx.on(None), self.facts[-1].id)

    def archive(self, ledger: Ledger) -> None:
        for fact in self.facts:
            ledger.on(self.branch).mark("archive" if fact.status == "active" else "unarchive", fact.id)


def leftovers(tx: Tx) -> Iterator[Leftover]:
    """A branch that an open one includes lives on in that."""
    known = branches.listed(tx)
    alive = {id for branch in known.values() if not (branch.gone_at or branch.dropped) for id in branch.view}
    dead = branches.with_changes(tx) - alive
    for branch in (branch for branch in known.values() if branch.id in dead):
        changed = list(_changed_facts(tx, branch))
        lessons = [fact for fact in changed if fact.section == "Known Issues" and fact.status == "active"]
        if others := [fact for fact in changed if fact not in lessons]:
            yield Leftover(branch, others)
        if lessons:
            yield Leftover(branch, lessons, _LESSONS)


def _changed_facts(tx: Tx, branch: Branch) -> Iterator[Fact]:
    for id in dict.fromkeys(event.subject for event in branching.waiting(tx, [branch.id])):
        there, usual = (facts.get(tx.on(view), id, hidden=True) for view in (branch.id, None))
        is_added = there.status == "active" and usual.status != "active"
        if is_added or (there.status, usual.status) == ("archived", "active"):
            yield there


def find(tx: Tx, id: str) -> Leftover | None:
    parts = (part for whole in leftovers(tx) for part in (whole, *map(whole.only, whole.facts)))
    return next((part for part in parts if part.id == id), None)
