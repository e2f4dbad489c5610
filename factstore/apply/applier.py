"""The one path from a proposed action to the ledger, whoever proposed it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede, type_of
from factstore.apply import pins
from factstore.apply.changes import Changes, Outcome
from factstore.config import Settings
from factstore.ledger.writer import Ledger
from factstore.records import Evidence, Proposal
from factstore.storage.tables import proposals
from factstore.text.likeness import compare
from factstore.text.normalise import shorten
from factstore.text.sameness import sameness
from factstore.verify.checks import Ruling, check
from factstore.verify.window import Window

Checked = list[tuple[Action, Ruling]]

_LONGEST_ID, _LONGEST_TEXT = 40, 1000  # characters that are recorded of what a model sent
_LAST = (1 << 62, 0)  # sorts an action without evidence after all others


def check_all(actions: Iterable[Action], window: Window) -> Checked:
    """Check each action, and sort them as their evidence was said. Of two with one date, the later wins."""
    checked = [(action, check(action, window)) for action in actions]
    return sorted(checked, key=lambda pair: (e.message, e.start) if (e := pair[1].evidence) else _LAST)


def _action_of(proposal: Proposal) -> Action:
    """Rebuild the action of a held proposal, which is never a `connect`."""
    target = proposal.target or ""
    actions: dict[str, Action] = {
        "observe": Observe(proposal.content, proposal.section),
        "supersede": Supersede(target, proposal.content, proposal.section),
        "reinforce": Reinforce(target),
        "archive": Archive(target),
    }
    return actions[proposal.type]


class Applier:
    """Applies the actions of one reply, in its ledger's transaction, and records every verdict."""

    def __init__(self, ledger: Ledger, settings: Settings, counts: Counter[str] | None = None) -> None:
        self.ledger, self.settings = ledger, settings
        self.counts = Counter() if counts is None else counts
        self.changes = Changes(ledger, settings)

    def count(self, name: str | None, *, instead_of: str | None = None) -> None:
        """Count one change under its name in the report, or move it there from another name."""
        if name:
            self.counts[name] += 1
        if instead_of:
            self.counts[instead_of] -= 1

    def apply(self, checked: Checked) -> None:
        """Apply what passed its checks, and what was held if another session has said the same."""
        for action, ruling in checked:
            if isinstance(action, Supersede) and ruling.verdict != "rejected":
                action, ruling = self._spare_the_old_fact(action, ruling)
            twins = self._held_twins(action) if ruling.verdict != "rejected" else []
            elsewhere = [twin for twin in twins if twin.session != self.ledger.session]
            if ruling.verdict == "held" and twins and not elsewhere:
                continue  # held already, by an earlier try at this window
            outcome = Outcome(ruling.verdict, ruling.reason)
            if ruling.verdict == "applied" or elsewhere:
                outcome = self.changes.make(action, ruling.evidence)
                for twin in twins if outcome.verdict == "applied" else ():
                    self.release(twin, "another session said the same" if twin in elsewhere else "said again")
            self._record(action, ruling.evidence, outcome)

    def release(self, proposal: Proposal, reason: str) -> Outcome:
        """Apply a proposal that was held."""
        outcome = self.changes.make(_action_of(proposal), proposals.evidence_of(self.ledger.tx, proposal))
        reason = reason if outcome.verdict == "applied" else outcome.reason
        proposals.change(
            self.ledger.tx, proposal.id, verdict=outcome.verdict, reason=reason, fact=outcome.fact
        )
        return outcome

    def reject_lines(self, invalid: Iterable[tuple[str, str]]) -> None:
        for line, reason in invalid:
            self._record(Observe(line), None, Outcome("rejected", reason), "invalid")

    def _spare_the_old_fact(self, action: Supersede, ruling: Ruling) -> tuple[Action, Ruling]:
        """If the old fact is pinned or about something else, add the new text and hold the replacement."""
        if ruling.verdict == "applied" and pins.targets_a_pin(self.ledger.tx, action):
            ruling = replace(ruling, verdict="held", reason=pins.WOULD_REPLACE_A_PIN, text_holds=True)
        if ruling.text_holds:
            addition = Observe(action.content, action.section, action.quote)
            self.apply([(addition, Ruling("applied", evidence=ruling.evidence))])
        return action, ruling

    def _held_twins(self, action: Action) -> list[Proposal]:
        """Return the held proposals that say the same. Against a pin, those of other sessions do not count."""
        tx, target, content = self.ledger.tx, getattr(action, "id", None), getattr(action, "content", "")
        twins = [
            held
            for held in proposals.held_like(tx, type_of(action), target)
            if sameness(held.content) == sameness(content) or compare(held.content, content) == "same"
        ]
        if pins.targets_a_pin(tx, action):
            return [twin for twin in twins if twin.session == self.ledger.session]
        return twins

    def _record(self, action: Action, evidence: Evidence | None, outcome: Outcome, type_: str = "") -> None:
        self.count(outcome.counts_as)
        target: str | None
        if isinstance(action, Connect):
            target, content = action.target, f"{action.source} {action.relation} {action.target}"
        else:
            target, content = getattr(action, "id", None), getattr(action, "content", "")
        proposal = Proposal(
            id=0,
            run=self.ledger.run,
            type=type_ or type_of(action),
            target=target and shorten(self.ledger.tx.redact(target), _LONGEST_ID),
            section=self.settings.find_section(getattr(action, "section", "")) or "",
            content=shorten(self.ledger.tx.redact(content), _LONGEST_TEXT),
            quote=evidence.quote
            if evidence
            else shorten(self.ledger.tx.redact(getattr(action, "quote", "")), _LONGEST_TEXT),
            verdict=outcome.verdict,
            reason=self.ledger.tx.redact(outcome.reason),
            fact=outcome.fact,
            author=self.ledger.author or "",
            session=self.ledger.session,
        )
        proposals.add(self.ledger.tx, proposal, evidence)
