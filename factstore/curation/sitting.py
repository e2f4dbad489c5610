"""`review` in one sitting: each item with its evidence, and all the decisions as one run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from factstore.apply import held
from factstore.curation import deleted_branches
from factstore.curation.review import Review
from factstore.curation.settling import Settling, dispute_named
from factstore.errors import NotFoundError
from factstore.ledger.fold import rank
from factstore.records import Evidence, Fact, ToReview, in_words
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, proposals, runs
from factstore.text.ids import new_id


class Side(NamedTuple):
    """A text that a decision is about."""

    label: str
    text: str
    evidence: list[Evidence]  # the latest first


@dataclass(frozen=True, slots=True)
class Card:
    """An item as it is put to a person."""

    item: ToReview
    sides: list[Side]
    why: str
    accept: str  # what accepting does
    reject: str
    draft: str | None = None  # the text that an edit starts from, if it can be edited
    parts: tuple[ToReview, ...] = ()  # its facts, if they can also be decided one by one


class Sitting:
    """Each decision is committed at once, so leaving early loses none."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.run = new_id()

    def waiting(self) -> list[ToReview]:
        return Review(self._runtime).list()

    @contextmanager
    def deciding(self) -> Iterator[Settling]:
        with self._runtime.db.write() as tx:
            runs.extend(tx, self.run, "review")
            yield Settling(self._runtime, tx, self.run)

    def card(self, item: ToReview) -> Card | None:
        """Return the item as it stands now, or None if it no longer waits."""
        build = {"held": _held, "conflict": _conflict, "stale": _stale, "branch": _branch}[item.kind]
        with self._runtime.db.read() as tx:
            try:
                return build(tx, item)
            except NotFoundError:  # its fact was undone or forgotten meanwhile
                return None


def _side(tx: Tx, label: str, fact: Fact) -> Side:
    stated = (e for e in events.about(tx, [fact.id]) if e.verb == "state" and not e.undone_by)
    evidence = _quoted(event.evidence for event in sorted(stated, key=rank, reverse=True))
    return Side(label, f"[{fact.section}] {in_words(fact)}", evidence)


def _quoted(found: Iterable[Evidence | None]) -> list[Evidence]:
    return [evidence for evidence in found if evidence and evidence.quote]


def _held(tx: Tx, item: ToReview) -> Card | None:
    proposal = proposals.get(tx, int(item.id))
    if proposal is None or not held.waiting(tx, [proposal]):
        return None
    evidence = _quoted(proposals.evidence_of(tx, twin) for twin in held.twins(tx, proposal))
    evidence.sort(key=lambda each: each.said_at, reverse=True)
    if proposal.type == "connect":
        source, *relation = proposal.content.removesuffix(proposal.target or "").split()
        ends = [
            _side(tx, "from", facts.get(tx, source)),
            _side(tx, "to", facts.get(tx, str(proposal.target))),
        ]
        return Card(
            item, [Side("edge", " ".join(relation), evidence), *ends], item.reason, "connect them", "drop it"
        )
    text = f"[{proposal.section}] {proposal.content}" if proposal.section else proposal.content
    if not proposal.target:
        return Card(item, [Side("new", text, evidence)], item.reason, "store it", "drop it", proposal.content)
    old = facts.get(tx, proposal.target)
    if proposal.type == "supersede":
        sides = [_side(tx, "old", old), Side("new", text, evidence)]
        return Card(item, sides, item.reason, "replace the old", "keep the old", proposal.content)
    sides = [_side(tx, "fact", old), Side("proposed", f"{proposal.type} it", evidence)]
    return Card(item, sides, item.reason, f"{proposal.type} it", "leave it as it is", old.content)


def _conflict(tx: Tx, item: ToReview) -> Card | None:
    first, _, second = item.id.partition("-")
    fact, dispute = facts.get(tx, first), dispute_named(tx, item.id)
    if dispute and not dispute.object:
        return Card(item, [_side(tx, "yours", fact)], item.reason, "archive it", "keep it", fact.content)
    if second not in fact.conflicts:
        return None
    other = facts.get(tx, second)
    if dispute:
        sides = [_side(tx, "yours", other), _side(tx, "agent's", fact)]
        why = "the agent asks to replace your fact"
        return Card(item, sides, why, "take the agent's", "keep yours", fact.content)
    sides = [_side(tx, "older", other), _side(tx, "newer", fact)]
    why = "they seem to contradict each other"
    return Card(item, sides, why, "the newer replaces the older", "both hold", fact.content)


def _stale(tx: Tx, item: ToReview) -> Card | None:
    fact = facts.get(tx, item.id)
    if fact.status != "active":
        return None
    return Card(item, [_side(tx, "fact", fact)], item.reason, "it still holds", "archive it", fact.content)


def _branch(tx: Tx, item: ToReview) -> Card | None:
    leftover = deleted_branches.find(tx, item.id)
    if leftover is None:
        return None
    found = leftover.facts
    return Card(
        item,
        [_side(tx, "added" if fact.status == "active" else "retired", fact) for fact in found],
        leftover.why,
        "keep for all branches",
        "drop with the branch",
        found[0].content if leftover.is_one_statement else None,
        tuple(leftover.only(fact).as_item() for fact in found) if found[1:] else (),
    )
