"""Decides which changes hold only on the git branch where they were said."""

from dataclasses import replace
from datetime import datetime

from factstore.ledger.fold import rank
from factstore.ledger.writer import Details, Ledger
from factstore.recall.facts import by_words
from factstore.records import LISTED, Event, Evidence, Message
from factstore.storage.database import Tx
from factstore.storage.tables import branches, events, facts
from factstore.storage.tables.branches import Branch
from factstore.text.corrections import rivals

# What a person says in any other section is a standing rule, which holds on every branch.
_OF_A_BRANCH = ("Architecture", "Decisions", "Known Issues", "Recent Work")
_NEAREST = 20  # stored facts among which a correction looks for its fact


def said_on(tx: Tx, words: Evidence | Message | None) -> Branch | None:
    """Return the branch on which words were said, if factstore saw it open."""
    return branches.at(branches.listed(tx), words.branch, words.said_at) if words and words.branch else None


def sections_of(tx: Tx, id: str) -> set[str]:
    """Return the sections of a fact and of its other versions."""
    return {fact.section for fact in facts.family(tx, id) if fact.status in LISTED}


def sections_corrected(tx: Tx, evidence: Evidence | None) -> set[str]:
    """Return the sections of the facts that words on a branch name as replaced, as in "instead of Leaflet"."""
    if not (evidence and (branch := said_on(tx, evidence))):
        return set()
    nearest = {fact.id: fact for fact in by_words(tx.on(branch.id), evidence.quote, _NEAREST)}
    corrected = rivals(evidence.quote, {id: [fact.content] for id, fact in nearest.items()})
    return {nearest[id].section for id in corrected}


def branch_for(tx: Tx, evidence: Evidence | None, *sections: str) -> Branch | None:
    """Return the branch to which a change to facts of these sections is confined, if to any."""
    is_standing_rule = evidence and evidence.role == "user" and set(sections).isdisjoint(_OF_A_BRANCH)
    return None if is_standing_rule else said_on(tx, evidence)


def confine_rules(ledger: Ledger, id: str, since: datetime, *rival_sections: str) -> bool:
    """If a rule's rival is a decision, move to each branch what was said there of the rule and its versions since then.

    "From now on use Cesium" reads like a standing rule, until it is found to replace the decision for Leaflet.
    Return whether anything was moved.
    """
    if set(rival_sections).isdisjoint(_OF_A_BRANCH):
        return False
    tx, has_moved = ledger.tx, False
    rules = [f.id for f in facts.family(tx, id) if f.status in LISTED and f.section not in _OF_A_BRANCH]
    for event in events.about(tx, rules):
        holds_everywhere = event.verb == "state" and not (
            event.branch_id or event.undone_by or event.imported
        )
        if holds_everywhere and event.said_at >= since and (branch := said_on(tx, event.evidence)):
            there = replace(ledger, author=event.author).on(branch).stating(Details.of(event))
            events.void(tx, [event.id], ledger.run)
            there.reinforce(event.subject, event.evidence)
            has_moved = True
    return has_moved


def later_word(ledger: Ledger, id: str, evidence: Evidence | None) -> Event | None:
    """Return the fact's last statement, if that was said after `evidence` and on another branch than the ledger's."""
    stated = (e for e in events.about(ledger.tx, [id]) if e.verb == "state" and not e.undone_by)
    last = max(stated, key=rank, default=None)
    if last and last.evidence and last.branch_id not in (None, ledger.tx.branch) and not last.imported:
        return last if evidence and last.said_at > evidence.said_at else None
    return None


def supersede_as_said(ledger: Ledger, later: Event, earlier: str) -> None:
    """Link two facts as if they had been read in order. Then two branches that replace one fact are rivals."""
    there = ledger.on(branches.get(ledger.tx, later.branch_id))
    there.relate("supersede", later.subject, earlier, later.evidence)
