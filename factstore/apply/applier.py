"""The one path from a proposed action to the ledger, whoever proposed it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from factstore.actions import Action, Archive, Connect, Observe, Reinforce, Supersede, type_of
from factstore.apply import held, pins
from factstore.apply.changes import Changes, Outcome
from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.ledger.writer import Ledger
from factstore.project.root import Project
from factstore.records import BLANK, Evidence, Proposal
from factstore.storage.tables import facts, proposals
from factstore.text.normalise import shorten
from factstore.verify.checks import Ruling, check
from factstore.verify.expiry import ends_at, expiry_of, local_time
from factstore.verify.window import Window

Checked = list[tuple[Action, Ruling]]

_LONGEST_ID, _LONGEST_TEXT = 40, 1000  # characters that are recorded of what a model sent
_INVALID = "invalid"  # the type of a line that is no action
_LAST = (1 << 62, 0)  # sorts an action without evidence after all others


def check_all(actions: Iterable[Action], window: Window) -> Checked:
    """Check each action, and sort them as their evidence was said. Of two with one date, the later wins."""
    actions = list(actions)
    refs = {ref for action in actions if (ref := getattr(action, "ref", ""))}
    checked = [(action, check(action, window, refs)) for action in actions]
    checked = [(_in_the_speakers_zone(action, ruling, window), ruling) for action, ruling in checked]
    return sorted(checked, key=lambda pair: (e.message, e.start) if (e := pair[1].evidence) else _LAST)


def _in_the_speakers_zone(action: Action, ruling: Ruling, window: Window) -> Action:
    """Spell out the moment at which its fact expires, since only the window knows when the speaker's day ends."""
    if not (isinstance(action, Observe | Supersede) and action.expires and (evidence := ruling.evidence)):
        return action
    quoted = (p.message for p in window.earlier + window.pieces if p.message.id == evidence.message)
    end = ends_at(action.expires, next(map(local_time, quoted), evidence.said_at))
    return replace(action, expires=end.isoformat() if end else "")


def action_of(proposal: Proposal) -> Action:
    """Rebuild a proposal's action, or raise BadInputError if its record does not hold all of it."""
    target, content = proposal.target or "", proposal.content
    if proposal.type == _INVALID:
        raise BadInputError("Its line is not a valid action. State the fact with `remember`.")
    if BLANK in content + proposal.quote or not (content or proposal.type in ("reinforce", "archive")):
        raise BadInputError("Its words were forgotten or scrubbed. State the fact with `remember`.")
    if content.endswith("…") and len(content) > _LONGEST_TEXT // 2:  # as `shorten` leaves it
        raise BadInputError("Its text was too long to be recorded whole. State the fact with `remember`.")
    source, *relation = content.removesuffix(target).split() or [""]
    expires = proposal.expires_at.isoformat() if proposal.expires_at else ""
    actions: dict[str, Action] = {
        "observe": Observe(content, proposal.section, expires=expires),
        "supersede": Supersede(target, content, proposal.section, expires=expires),
        "reinforce": Reinforce(target),
        "archive": Archive(target),
        "connect": Connect(source, target, " ".join(relation)),
    }
    return actions[proposal.type]


class Applier:
    """Applies the actions of one reply, in its ledger's transaction, and records every verdict."""

    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        project: Project | None = None,
        counts: Counter[str] | None = None,
    ) -> None:
        self.ledger, self.settings = ledger, settings
        self.counts = Counter() if counts is None else counts
        self.changes = Changes(ledger, settings, project)
        self._refs: dict[str, str | None] = {}  # the id of each new fact by its `ref`, if it was applied

    def count(self, name: str | None, *, instead_of: str | None = None) -> None:
        """Count one change under its name in the report, or move it there from another name."""
        if name:
            self.counts[name] += 1
        if instead_of:
            self.counts[instead_of] -= 1

    def apply(self, checked: Checked) -> None:
        """Apply what passed its checks, and record the rest. What is held releases nothing."""
        for action, ruling in checked:
            if isinstance(action, Connect):
                action, ruling = self._with_new_facts(action, ruling)
            if isinstance(action, Supersede) and ruling.verdict != "rejected":
                action, ruling = self._spare_the_old_fact(action, ruling)
            outcome = Outcome(ruling.verdict, ruling.reason)
            if ruling.verdict == "applied":
                outcome = self.changes.make(action, ruling.evidence)
            if ref := getattr(action, "ref", ""):
                self._refs[ref] = self._refs.get(ref) or outcome.fact
            proposal = self._as_proposal(action, ruling, outcome)
            if outcome.verdict == "held" and self._is_held_already(proposal, ruling.evidence):
                continue
            if outcome.verdict == "applied" and ruling.evidence:
                self._release_twins(proposal, ruling.evidence)
            self.count(outcome.counts_as)
            proposals.add(self.ledger.tx, proposal, ruling.evidence)

    def release(self, proposal: Proposal, reason: str) -> Outcome:
        """Apply a proposal that was held or rejected."""
        tx = self.ledger.tx
        try:
            outcome = self.changes.make(action_of(proposal), proposals.evidence_of(tx, proposal))
        except BadInputError as refusal:
            outcome = Outcome("rejected", str(refusal))
        reason = reason if outcome.verdict == "applied" else outcome.reason
        proposals.change(tx, proposal.id, verdict=outcome.verdict, reason=reason, fact=outcome.fact)
        return outcome

    def add_only_the_text(self, action: Supersede, evidence: Evidence | None) -> None:
        """Add a replacement as a fact of its own, in the section that it would have had."""
        old = facts.get(self.ledger.tx, action.id, hidden=True)
        section = self.settings.find_section(action.section) or old.section
        addition = Observe(action.content, section, action.quote, action.ref, action.expires)
        self.apply([(addition, Ruling("applied", evidence=evidence))])

    def reject_lines(self, invalid: Iterable[tuple[str, str]]) -> None:
        for line, reason in invalid:
            proposal = self._as_proposal(Observe(line), Ruling("rejected"), Outcome("rejected", reason))
            self.count("rejected")
            proposals.add(self.ledger.tx, replace(proposal, type=_INVALID), None)

    def _with_new_facts(self, link: Connect, ruling: Ruling) -> tuple[Connect, Ruling]:
        """Put ids in place of the refs of this reply's facts."""
        source, target = (self._refs.get(end, end) for end in (link.source, link.target))
        if source is None or target is None:
            return link, Ruling("rejected", "one of its facts was not applied")
        return replace(link, source=source, target=target), ruling

    def _spare_the_old_fact(self, action: Supersede, ruling: Ruling) -> tuple[Action, Ruling]:
        """If the old fact is pinned or about something else, add the new text and hold the replacement."""
        if ruling.verdict == "applied" and pins.targets_a_pin(self.ledger.tx, action):
            ruling = replace(ruling, verdict="held", reason=pins.WOULD_REPLACE_A_PIN, text_holds=True)
        if self.changes.is_for_another_folder(action, ruling.evidence):
            # It will replace nothing, so only doubts about its text count.
            return action, replace(ruling, verdict="applied") if ruling.text_holds else ruling
        if ruling.text_holds:
            self.add_only_the_text(action, ruling.evidence)
        return action, ruling

    def _is_held_already(self, proposal: Proposal, evidence: Evidence | None) -> bool:
        """Whether the same was held on the same message, as by an earlier try at its window."""
        tx = self.ledger.tx
        twins = (twin for twin in held.twins(tx, proposal) if twin.session == proposal.session)
        proofs = (proposals.evidence_of(tx, twin) for twin in twins)
        return any(proof and evidence and proof.message == evidence.message for proof in proofs)

    def _release_twins(self, proposal: Proposal, evidence: Evidence) -> None:
        """Apply what was held and says the same, unless it is later: a doubt must not make a fact newer."""
        for twin in held.twins(self.ledger.tx, proposal):
            proof = proposals.evidence_of(self.ledger.tx, twin)
            if proof and proof.said_at <= evidence.said_at:
                self.release(twin, "said again, in words that passed the checks")

    def _as_proposal(self, action: Action, ruling: Ruling, outcome: Outcome) -> Proposal:
        evidence = ruling.evidence
        target: str | None
        if isinstance(action, Connect):
            target, content = action.target, f"{action.source} {action.relation} {action.target}"
        else:
            target, content = getattr(action, "id", None), getattr(action, "content", "")
        return Proposal(
            id=0,
            run=self.ledger.run,
            type=type_of(action),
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
            question=ruling.question,
            expires_at=expiry_of(action, evidence),
        )
