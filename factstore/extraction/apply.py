"""The one path from a proposed action to the ledger, whoever proposed it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede, type_of
from factstore.config import Settings
from factstore.errors import Refusal
from factstore.extraction.checks import Ruling, check
from factstore.extraction.window import Window
from factstore.ledger.writer import Ledger
from factstore.records import RULES, Evidence, Fact, Proposal
from factstore.storage import events, facts, runs
from factstore.text.claims import share, stems
from factstore.text.normalise import sameness, shorten

Checked = list[tuple[Action, Ruling]]
Outcome = tuple[str | None, str, str | None]  # what it counts as in the report, why, and the fact


def check_all(actions: Iterable[Action], window: Window) -> Checked:
    """In the order in which their evidence was said, which decides between those of one time."""
    checked = [(action, check(action, window)) for action in actions]
    return sorted(checked, key=lambda pair: (e.message, e.start) if (e := pair[1].evidence) else (1 << 62, 0))


@dataclass(slots=True)
class Applier:
    """Applies the actions of one reply, in its ledger's transaction, and records every verdict."""

    ledger: Ledger
    settings: Settings
    counts: Counter[str] = field(default_factory=Counter)
    _replaced: set[str] = field(default_factory=set)

    def apply(self, checked: Checked) -> None:
        for action, ruling in checked:
            outcome: Outcome = (ruling.verdict, ruling.reason, None)
            if ruling.verdict == "applied":
                try:
                    outcome = self._change(action, ruling.evidence)
                except Refusal as refusal:
                    ruling, outcome = replace(ruling, verdict="rejected"), ("rejected", str(refusal), None)
            self._record(type_of(action), _content(action), getattr(action, "quote", ""), ruling, outcome)

    def reject_lines(self, invalid: Iterable[tuple[str, str]]) -> None:
        for line, reason in invalid:
            self._record("invalid", line, "", Ruling("rejected"), ("rejected", reason, None))

    def _record(self, type_: str, content: str, quote: str, ruling: Ruling, outcome: Outcome) -> None:
        count, reason, fact = outcome
        self.counts.update([count] if count else [])
        quote = ruling.evidence.quote if ruling.evidence else shorten(quote, 1000)
        author, session = self.ledger.author or "", self.ledger.session
        proposal = Proposal(
            type_, shorten(content, 1000), quote, ruling.verdict, reason, fact, author, session
        )
        runs.record(self.ledger.tx, self.ledger.run, proposal)

    def _change(self, action: Action, evidence: Evidence | None) -> Outcome:
        match action:
            case Observe():
                return self._observe(action.content, action.section, evidence)
            case Reinforce():
                return self._reinforce(facts.get(self.ledger.tx, action.id), evidence)
            case Supersede():
                return self._supersede(action, evidence)
            case Archive():
                if self.ledger.archive(action.id, evidence).status != "archived":
                    return None, "the fact has later evidence, or a later version", action.id
                return "archived", "no longer holds", action.id
            case Connect():
                self.ledger.connect(action.source, action.target, action.relation, action.description)
                return "connected", "both facts were shown", action.source

    def _observe(self, content: str, section: str, evidence: Evidence | None) -> Outcome:
        if known := facts.with_key(self.ledger.tx, sameness(content)):
            outcome = self._reinforce(known, evidence)
            self._replace_rule(known, evidence)
            return outcome
        section = self.settings.find_section(section) or self.settings.sections[0]
        fact = self.ledger.state(content, section, evidence)
        self._replace_rule(fact, evidence)
        return "added", "new", fact.id

    def _reinforce(self, fact: Fact, evidence: Evidence | None) -> Outcome:
        after = self.ledger.reinforce(fact.id, evidence)
        if after.status == "active" and fact.status == "superseded":
            return "superseded", "an earlier version holds again", fact.id
        if after.reinforcements > fact.reinforcements:
            return "reinforced", "said again in another session", fact.id
        return None, "known from this session already", fact.id

    def _supersede(self, action: Supersede, evidence: Evidence | None) -> Outcome:
        old = facts.get(self.ledger.tx, action.id)
        section = self.settings.find_section(action.section) or old.section
        # A fact may be split in two, and its parts must not replace each other.
        if old.id in self._replaced or sameness(old.content) == sameness(action.content):
            return self._observe(action.content, section, evidence)
        self._replaced.add(old.id)
        new = self.ledger.supersede(old.id, action.content, section, evidence)
        self._replace_rule(new, evidence)
        if new.superseded_by:
            return "superseded", f"an earlier version of {new.superseded_by}, which stays", new.id
        return "superseded", f"replaces {old.id}", new.id

    def _replace_rule(self, fact: Fact, evidence: Evidence | None) -> None:
        """A model's fact takes the place of the one that the rules made of the same words."""
        if evidence is None or self.ledger.author == RULES:
            return
        tx = self.ledger.tx
        likeness = {
            event.subject: share(stems(event.evidence.quote), stems(fact.content))
            for event in events.of_session(tx, evidence.session)
            if event.author == RULES and event.verb == "state" and event.evidence
            if _overlap(event.evidence, evidence)
        }
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= 0.25:
            unconfirmed = all(event.author == RULES for event in events.about(tx, [best]))
            if unconfirmed and facts.get(tx, best).status == "active":
                self.ledger.supersede(best, fact.content, fact.section, evidence)


def _overlap(a: Evidence, b: Evidence) -> bool:
    return a.message == b.message and a.start < b.start + len(b.quote) and b.start < a.start + len(a.quote)


def _content(action: Action) -> str:
    if isinstance(action, Connect):
        return f"{action.source} {action.relation} {action.target}"
    return action.id if isinstance(action, Reinforce | Archive) else action.content
