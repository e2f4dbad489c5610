"""`changes`: what memory has gained, lost and held back since a time."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from factstore.apply import held
from factstore.ledger.fold import Rank, rank
from factstore.records import Event, Fact, Proposal, Results
from factstore.records.changes import ChangeKind, FactChange
from factstore.records.shown import results_of
from factstore.storage.batches import batches
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, facts, proposals, runs


class _Step(NamedTuple):
    kind: ChangeKind
    old: Fact | None
    new: Fact | None


def changes(tx: Tx, since: datetime) -> Results[FactChange]:
    """Return the changes that still count, with those of a session together and the latest session last."""
    titles = episodes.titles(tx)
    found = [*_applied(tx, since, titles), *_held(tx, since, titles)]
    found.sort(key=lambda change: change.changed_at)
    latest = {change.session: n for n, change in enumerate(found)}
    found.sort(key=lambda change: (latest[change.session], change.kind == "held"))
    return results_of(FactChange, found)


def _applied(tx: Tx, since: datetime, titles: dict[str, str]) -> Iterator[FactChange]:
    started = runs.started_since(tx, since)
    recent = [event for event in events.arrived_since(tx, since) if event.verb != "connect"]
    known = {fact.id: fact for fact in facts.with_text(tx)}
    history = _histories(tx, recent, {id for id, fact in known.items() if fact.created_at < since})
    steps = [(event, step) for event in recent if (step := _step(event, known, history))]
    replacing = {(event.run, event.subject) for event, step in steps if step.old and step.new}
    told = set()
    for event, (kind, old, new) in steps:
        is_part_of_a_replacement = event.verb == "state" and (event.run, event.subject) in replacing
        story = event.run, kind, old and old.id, new and new.id, event.session
        if not is_part_of_a_replacement and story not in told:
            told.add(story)
            fact = new or old or known[event.subject]
            yield FactChange(
                kind,
                f"{event.subject}-{event.object or 'archive'}" if kind == "held" else fact.id,
                old.content if old else None,
                new.content if new else None,
                old.id if old else None,
                fact.section,
                fact.path,
                fact.branch or (None if new else event.branch),
                "the agent asks for it" if kind == "held" else None,
                event.session,
                titles.get(event.session or ""),
                event.run,
                max(event.recorded_at, started.get(event.run, since)),
                None if kind == "held" else _when_said(event, fact, history),
            )


def _histories(tx: Tx, recent: list[Event], older: set[str]) -> dict[str, list[Event]]:
    """Return the events of the facts that `recent` names. Only the `older` facts can have any that it lacks."""
    ids = list(older & {id for event in recent for id in (event.subject, event.object)})
    found = [event for event in recent if event.subject not in older]
    for batch in batches(ids):
        found += events.about(tx, batch)
    history = defaultdict(list)
    for event in (event for event in found if not event.undone_by):
        history[event.subject].append(event)
    return history


def _step(event: Event, known: dict[str, Fact], history: dict[str, list[Event]]) -> _Step | None:
    """Tell what an event did. It is nothing if it only repeats, or if its fact was forgotten."""
    fact, other = known.get(event.subject), known.get(event.object or "")
    if fact is None or fact.status == "undone":
        return None
    if event.verb == "supersede" and other and other.status != "undone":
        # The later evidence wins, so a conversation that is read late may only bring an earlier version.
        wins = _last_said(history[fact.id], event) >= _last_said(history[other.id], event)
        return _Step("replaced", other, fact) if wins else _Step("replaced", fact, other)
    if event.verb == "dispute" and (other.id in fact.conflicts if other else fact.disputed):
        return _Step("held", other, fact) if other else _Step("held", fact, None)
    if event.verb == "move":  # a change shows where its fact is now, so only the last move is told
        is_last = not any(e.verb == "move" and e.id > event.id for e in history[fact.id])
        return _Step("moved", None, fact) if is_last else None
    if event.verb not in ("state", "archive", "unarchive"):
        return None
    before = [e for e in history[fact.id] if e.id < event.id and e.verb in ("state", "archive", "unarchive")]
    if not before:
        return _Step("added", None, fact) if event.verb == "state" else None
    last = max(before, key=rank)
    if rank(event) < rank(last) or (last.verb == "archive") == (event.verb == "archive"):
        return None
    return _Step("archived", fact, None) if event.verb == "archive" else _Step("restored", None, fact)


def _when_said(event: Event, fact: Fact, history: dict[str, list[Event]]) -> datetime:
    """A supersession has no date of its own, so it takes that of the fact that won."""
    return _last_said(history[fact.id], event)[0] if event.verb == "supersede" else event.said_at


def _last_said(history: list[Event], link: Event) -> Rank:
    """Return the rank of a fact's latest statement when a supersession was written."""
    stated = [event for event in history if event.verb == "state"]
    # A fact that comes back is stated just after the link.
    comes_back = [e for e in stated if e.id > link.id and (e.run, e.subject) == (link.run, link.subject)][:1]
    then = [event for event in stated if event.id < link.id]
    if comes_back and comes_back[0].arrival == link.arrival:
        then += comes_back
    return max(map(rank, then or stated))


def _held(tx: Tx, since: datetime, titles: dict[str, str]) -> Iterator[FactChange]:
    started = runs.started_since(tx, since)
    for proposal in held.waiting(tx, (each for each in proposals.held(tx) if each.run in started)):
        old = _fact_at_stake(tx, proposal)
        yield FactChange(
            "held",
            str(proposal.id),
            old.content if old and proposal.type != "reinforce" else None,
            old.content if old and proposal.type == "reinforce" else proposal.content or None,
            old.id if old else None,
            proposal.section or (old.section if old else ""),
            None,
            None,
            proposal.reason,
            proposal.session,
            titles.get(proposal.session or ""),
            proposal.run,
            started[proposal.run],
            None,
        )


def _fact_at_stake(tx: Tx, proposal: Proposal) -> Fact | None:
    return facts.get(tx, proposal.target) if proposal.target and proposal.type != "connect" else None
