"""What an accepted action does to the ledger."""

from dataclasses import dataclass, field
from typing import NamedTuple

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.apply import pins
from factstore.config import Settings
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger.writer import Ledger
from factstore.recall.facts import by_words
from factstore.records import LISTED, RULES, Evidence, Fact, Verdict
from factstore.storage.tables import events, facts, given
from factstore.text.claims import share, stems
from factstore.text.likeness import Likeness, compare
from factstore.text.sameness import sameness


class Outcome(NamedTuple):
    counts_as: str | None  # the report's count that it adds to, if any
    reason: str
    fact: str | None = None

    @property
    def verdict(self) -> Verdict:
        return (
            "held" if self.counts_as == "held" else "rejected" if self.counts_as == "rejected" else "applied"
        )


_PINNED = Outcome("held", pins.WOULD_REPLACE_A_PIN)
_NEAREST = 5  # stored facts that a new one is compared with
_LEAST_SHARED = 0.25  # of the words of a rule-made fact, for a model's fact to replace it


@dataclass(slots=True)
class Changes:
    """The changes of one reply."""

    ledger: Ledger
    settings: Settings
    by_user: bool = False  # only the user may overrule a pin, or take an echo for evidence
    _replaced: set[str] = field(default_factory=set)

    def make(self, action: Action, evidence: Evidence | None) -> Outcome:
        """Write the action's events. Reject it if its fact was undone or forgotten while the model answered."""
        try:
            match action:
                case Observe():
                    return self._observe(action.content, action.section, evidence)
                case Reinforce():
                    return self._reinforce(facts.get(self.ledger.tx, action.id), evidence)
                case Supersede():
                    return self._supersede(action, evidence)
                case Archive():
                    return self._archive(action, evidence)
                case Connect():
                    self.ledger.connect(action.source, action.target, action.relation, action.description)
                    return Outcome("connected", "both facts were shown", action.source)
        except (BadInputError, NotFoundError) as refusal:
            return Outcome("rejected", str(refusal))

    def _archive(self, action: Archive, evidence: Evidence | None) -> Outcome:
        fact = facts.get(self.ledger.tx, action.id)
        if not self.by_user and pins.targets_a_pin(self.ledger.tx, action):
            return Outcome("rejected", "the fact is pinned")
        if self.ledger.mark("archive", fact.id, evidence).status != "archived":
            return Outcome(None, "the fact has later evidence, or a later version", fact.id)
        return Outcome("archived", "no longer holds", fact.id)

    def _observe(self, content: str, section: str, evidence: Evidence | None) -> Outcome:
        tx = self.ledger.tx
        alike = self._alike(content)
        known = facts.with_key(tx, sameness(tx.redact(content)))
        rule = self._rule_made_fact(content, evidence)
        if not known or known.status == "undone":
            known = next((fact for fact, likeness in alike if likeness == "same" and fact.id != rule), None)
        if known:
            outcome, fact = self._reinforce(known, evidence), known
        else:
            section = self.settings.find_section(section) or self.settings.sections[0]
            fact = self.ledger.state(content, section, evidence)
            outcome = Outcome("added", "new", fact.id)
            for other, likeness in alike:
                if (
                    likeness == "conflicting"
                    and other.id != rule
                    and not self._said_together(other, evidence)
                ):
                    self.ledger.relate("conflict", fact.id, other.id, evidence)
                    outcome = Outcome("added", f"new, and may conflict with {other.id}", fact.id)
        if rule and rule != fact.id:
            self._replace_rule_made(fact, rule, evidence)
        return outcome

    def _alike(self, content: str) -> list[tuple[Fact, Likeness]]:
        nearest = by_words(self.ledger.tx, content, _NEAREST)
        return [
            (fact, likeness)
            for fact in nearest
            if (likeness := compare(content, fact.content)) != "unrelated"
        ]

    def _said_together(self, fact: Fact, evidence: Evidence | None) -> bool:
        """Whether `fact` comes from the same message. Two such facts are meant to stand side by side."""
        said = events.about(self.ledger.tx, [fact.id])
        return bool(evidence) and any(
            e.evidence and evidence and e.evidence.message == evidence.message for e in said
        )

    def _reinforce(self, fact: Fact, evidence: Evidence | None) -> Outcome:
        if (
            not self.by_user
            and evidence
            and evidence.role == "assistant"
            and given.was_given(self.ledger.tx, evidence.session, fact.id)
        ):
            return Outcome("rejected", "the assistant only repeated what memory had told it", fact.id)
        if fact.superseded_by and self._is_blocked_by_a_pin(fact, evidence):
            return _PINNED
        after = self.ledger.reinforce(fact.id, evidence)
        if after.status == "active" and fact.status == "superseded":
            return Outcome("superseded", "an earlier version holds again", fact.id)
        if after.reinforcements > fact.reinforcements:
            return Outcome("reinforced", "said again in another session", fact.id)
        return Outcome(None, "known from this session already", fact.id)

    def _supersede(self, action: Supersede, evidence: Evidence | None) -> Outcome:
        old = facts.get(self.ledger.tx, action.id)
        section = self.settings.find_section(action.section) or old.section
        # A fact may be split in two, and its parts must not replace each other.
        if old.id in self._replaced or sameness(old.content) == sameness(action.content):
            return self._observe(action.content, section, evidence)
        if self._is_blocked_by_a_pin(old, evidence):
            return _PINNED
        self._replaced.add(old.id)
        rule = self._rule_made_fact(action.content, evidence)
        new = self.ledger.supersede(old.id, action.content, section, evidence)
        if rule and rule != new.id:
            new = self._replace_rule_made(new, rule, evidence)
        if new.superseded_by:
            return Outcome("superseded", f"an earlier version of {new.superseded_by}, which stays", new.id)
        return Outcome("superseded", f"replaces {old.id}", new.id)

    def _is_blocked_by_a_pin(self, version: Fact, evidence: Evidence | None) -> bool:
        return not self.by_user and pins.would_displace_a_pin(self.ledger.tx, version, evidence)

    def _rule_made_fact(self, content: str, evidence: Evidence | None) -> str | None:
        """Return the id of the fact that the rules made from the same words, which a model's fact replaces."""
        if evidence is None or self.ledger.author == RULES:
            return None
        tx = self.ledger.tx
        likeness = {
            event.subject: share(stems(event.evidence.quote), stems(content))
            for event in events.of_session(tx, evidence.session)
            if event.author == RULES and event.verb == "state" and event.evidence
            if _overlap(event.evidence, evidence)
            and facts.get(tx, event.subject, hidden=True).status in LISTED
        }
        best = max(likeness, key=likeness.__getitem__, default="")
        stated = [e for e in events.about(tx, [best]) if e.verb == "state" and not e.undone_by]
        if not best or likeness[best] < _LEAST_SHARED or any(event.author != RULES for event in stated):
            return None
        rule = facts.get(tx, best)
        # Of several facts from the same words, only the first takes its place.
        taken = rule.superseded_by and facts.get(tx, rule.superseded_by, hidden=True).said_at == rule.said_at
        return None if taken or rule.pinned else best

    def _replace_rule_made(self, fact: Fact, id: str, evidence: Evidence | None) -> Fact:
        """Replace a rule-made fact with the model's. If the old one was archived or superseded, so is the new."""
        rule = facts.get(self.ledger.tx, id)
        latest = facts.current(self.ledger.tx, rule)
        if latest.id != fact.id:
            fact = self.ledger.relate("supersede", fact.id, latest.id, evidence)
        return self.ledger.mark("archive", fact.id) if rule.status == "archived" else fact


def _overlap(a: Evidence, b: Evidence) -> bool:
    return a.message == b.message and a.start < b.start + len(b.quote) and b.start < a.start + len(a.quote)
