"""What an accepted action does to the ledger."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede
from factstore.apply import belonging, pins
from factstore.apply.folders import Statement
from factstore.config import Settings
from factstore.errors import BadInputError, NotFoundError
from factstore.ledger.writer import Details, Ledger
from factstore.project.root import Project
from factstore.recall.facts import ON_ANY_BRANCH, by_words
from factstore.records import LISTED, RULES, Evidence, Fact, Verdict
from factstore.storage.tables import events, facts, given
from factstore.text.claims import share, stems
from factstore.text.cues import has
from factstore.text.likeness import Likeness, compare
from factstore.text.sameness import sameness
from factstore.verify.expiry import expiry_of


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
    project: Project | None  # without one, no path is inferred
    by_user: bool = False  # only the user may overrule a pin or a path, or take an echo for evidence
    _replaced: set[str] = field(default_factory=set)
    _expires_at: datetime | None = None  # of the action in hand

    def make(self, action: Action, evidence: Evidence | None) -> Outcome:
        """Write the action's events. Reject it if its fact was undone or forgotten while the model answered."""
        try:
            sections = self._sections(action, evidence) if evidence and evidence.branch else ()
            changes = replace(
                self._for_sections(evidence, *sections), _expires_at=expiry_of(action, evidence)
            )
            return changes._make(action, evidence)
        except (BadInputError, NotFoundError) as refusal:
            return Outcome("rejected", str(refusal))

    def _for_sections(self, evidence: Evidence | None, *sections: str) -> "Changes":
        """Return the changes of the branch to which words about these sections belong, or of the default branch."""
        branch = belonging.branch_for(self.ledger.tx, evidence, *sections)
        return replace(self, ledger=self.ledger.on(branch)) if evidence else self

    def _sections(self, action: Action, evidence: Evidence | None) -> set[str]:
        """Return the sections of the fact that the action states, and of those that it names or replaces."""
        named = action.id if isinstance(action, Reinforce | Supersede | Archive) else None
        found = belonging.sections_of(self.ledger.tx, named) if named else set()
        if isinstance(action, Observe):
            found |= belonging.sections_corrected(self.ledger.tx, evidence)
        if isinstance(action, Observe | Supersede):
            if rule := self._rule_made_fact(action.content, evidence):
                found |= belonging.sections_of(self.ledger.tx, rule)
            if stated := self.settings.find_section(action.section) or (
                not named and self.settings.sections[0]
            ):
                found.add(stated)
        return found

    def _make(self, action: Action, evidence: Evidence | None) -> Outcome:
        match action:
            case Observe():
                return self._observe(self._statement(action.content, evidence), action.section)
            case Reinforce():
                return self._repeat(facts.get(self.ledger.tx, action.id), evidence)
            case Supersede():
                return self._supersede(action, evidence)
            case Archive():
                return self._archive(action, evidence)
            case Connect():
                self.ledger.connect(action.source, action.target, action.relation, action.description)
                return Outcome("connected", "both facts were shown", action.source)

    def is_for_another_folder(self, action: Supersede, evidence: Evidence | None) -> bool:
        """Whether the fact that it names is for another part of the project, and so must stay."""
        old, said = (
            facts.get(self.ledger.tx, action.id, hidden=True),
            self._statement(action.content, evidence),
        )
        if self.by_user or not said.is_apart_from(old):
            return False
        tells_of_a_change = evidence is not None and has("change", evidence.quote)
        return not (tells_of_a_change and said.differs_only_in_path(old))

    def _statement(self, content: str, evidence: Evidence | None) -> Statement:
        return Statement(self.ledger.tx, self.project, content, evidence)

    def _stating(self, details: Details) -> Ledger:
        return self.ledger.stating(replace(details, expires_at=self._expires_at))

    def _archive(self, action: Archive, evidence: Evidence | None) -> Outcome:
        fact = facts.get(self.ledger.tx, action.id)
        if not self.by_user and pins.targets_a_pin(self.ledger.tx, action):
            return Outcome("rejected", "the fact is pinned")
        if not self.by_user and self._statement("", evidence).is_apart_from(fact):
            return Outcome("rejected", f"the fact is for {fact.path}, and the words are about another folder")
        if self.ledger.mark("archive", fact.id, evidence).status != "archived":
            return Outcome(None, "the fact has later evidence, or a later version", fact.id)
        return Outcome("archived", "no longer holds", fact.id)

    def _observe(self, said: Statement, section: str, details: Details | None = None) -> Outcome:
        tx, content, evidence = self.ledger.tx, said.content, said.evidence
        nearest = self._alike(content)
        alike = [(fact, likeness) for fact, likeness in nearest if not said.is_apart_from(fact)]
        known = facts.with_key(tx, sameness(tx.redact(content)))
        rule = self._rule_made_fact(content, evidence)
        if not known or known.status == "undone":
            known = next((fact for fact, likeness in alike if likeness == "same" and fact.id != rule), None)
        if known:
            sections = belonging.sections_of(tx, known.id)
            there = self if self.ledger.branch else self._for_sections(evidence, *sections)
            outcome, fact = there._reinforce(facts.get(there.ledger.tx, known.id, hidden=True), said), known
        else:
            section = self.settings.find_section(section) or self.settings.sections[0]
            details = details or said.details(facts.get(tx, rule) if rule else None)
            if not details.path and alike != nearest:
                details = said.details_beside()
            fact = self._stating(details).state(content, section, evidence)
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
        nearest = by_words(self.ledger.tx, content, _NEAREST, ON_ANY_BRANCH)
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

    def _repeat(self, fact: Fact, evidence: Evidence | None) -> Outcome:
        """Reinforce a fact. If it was given for one folder and is now said of another, that is a new fact."""
        said = self._statement(fact.content, evidence)
        if fact.given_path and not self.by_user and self._statement("", evidence).is_apart_from(fact):
            return self._observe(said, fact.section, said.details_beside())
        return self._reinforce(fact, said)

    def _reinforce(self, fact: Fact, said: Statement) -> Outcome:
        evidence = said.evidence
        if (
            not self.by_user
            and evidence
            and evidence.role == "assistant"
            and given.was_given(self.ledger.tx, evidence.session, fact.id)
        ):
            return Outcome("rejected", "the assistant only repeated what memory had told it", fact.id)
        if (
            not self.by_user
            and evidence
            and evidence.role == "tool"
            and fact.status in ("superseded", "archived")
        ):
            return Outcome("rejected", "a command that works does not bring back a retired fact", fact.id)
        if fact.superseded_by and self._is_blocked_by_a_pin(fact, evidence):
            return _PINNED
        after = self._stating(said.details_of_repeat(fact)).reinforce(fact.id, evidence)
        if after.status == "active" and fact.status == "superseded":
            return Outcome("superseded", "an earlier version holds again", fact.id)
        if after.status == "active" and fact.status == "expired":
            return Outcome("added", "it had expired, and holds again", fact.id)
        if after.status == "active" and fact.status == "unmerged":
            return Outcome("added", f"known only on branch {fact.branch} until now", fact.id)
        if after.reinforcements > fact.reinforcements:
            return Outcome("reinforced", "said again in another session", fact.id)
        return Outcome(None, "known from this session already", fact.id)

    def _supersede(self, action: Supersede, evidence: Evidence | None) -> Outcome:
        old = facts.get(self.ledger.tx, action.id)
        section = self.settings.find_section(action.section) or old.section
        said = self._statement(action.content, evidence)
        if self.is_for_another_folder(action, evidence):
            return self._add_beside(old, said, section)
        # A fact may be split in two, and its parts must not replace each other.
        if old.id in self._replaced or sameness(old.content) == sameness(action.content):
            return self._observe(said, section, said.details(old))
        if self._is_blocked_by_a_pin(old, evidence):
            return _PINNED
        self._replaced.add(old.id)
        if evidence:  # the stored fact may be the later one
            belonging.confine_rules(self.ledger, old.id, evidence.said_at, section)
        rule = self._rule_made_fact(action.content, evidence)
        details = said.details(old)
        if details.path and evidence:
            self._stating(details).withdraw_stand_in(action.content, evidence)
        if old.status in ON_ANY_BRANCH and (later := belonging.later_word(self.ledger, old.id, evidence)):
            id = self._stating(details).state(action.content, section, evidence).id
            belonging.supersede_as_said(self.ledger, later, id)
            new = facts.get(self.ledger.tx, id)
        else:
            new = self._stating(details).supersede(old.id, action.content, section, evidence)
        if rule and rule != new.id:
            new = self._replace_rule_made(new, rule, evidence)
        if new.superseded_by:
            return Outcome("superseded", f"an earlier version of {new.superseded_by}, which stays", new.id)
        return Outcome("superseded", f"replaces {old.id}", new.id)

    def _add_beside(self, old: Fact, said: Statement, section: str) -> Outcome:
        """Add what was proposed in place of another folder's fact. If that may only have moved, a person decides."""
        outcome = self._observe(said, section, said.details_beside())
        if outcome.counts_as != "added" or not outcome.fact:
            return outcome
        if said.differs_only_in_path(old):
            self.ledger.relate("conflict", outcome.fact, old.id, said.evidence)
        return outcome._replace(reason=f"new; it does not replace {old.id}, which is for {old.path}")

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
        belonging.confine_rules(self.ledger, id, rule.said_at, fact.section)
        latest = facts.current(self.ledger.tx, rule)
        if latest.id != fact.id:
            fact = self.ledger.relate("supersede", fact.id, latest.id, evidence)
        return self.ledger.mark("archive", fact.id) if rule.status == "archived" else fact


def _overlap(a: Evidence, b: Evidence) -> bool:
    return a.message == b.message and a.start < b.start + len(b.quote) and b.start < a.start + len(a.quote)
