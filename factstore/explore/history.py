"""Makes the table of what happened to the facts, by folding each family's events one at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from factstore.ledger import reading, views
from factstore.ledger.fold import Standing, rank
from factstore.records import LISTED, Event, Fact
from factstore.records.tables import FactChange, Step
from factstore.storage.database import Tx
from factstore.storage.tables import branches

Standings = Mapping[str, Standing]

_DECIDING = ("state", "archive", "unarchive", "forget")


def history(tx: Tx) -> list[FactChange]:
    known, rows = branches.listed(tx), list[FactChange]()
    view = known.get(tx.branch or "")
    for family, events in reading.histories(tx):
        listed = {fact.id: fact for fact in family if fact.status in LISTED}
        counted = [event for event in views.counted(events, view) if not event.undone_by]
        rows += _of_family(listed, counted, partial(views.standings, branch=view, known=known))
    return sorted(rows, key=lambda row: row.said_at)


def _of_family(
    facts: Mapping[str, Fact], events: Sequence[Event], fold: Callable[[Sequence[Event]], Standings]
) -> Iterator[FactChange]:
    # Neither of these has a date of its own: they only say what conflicts, and what counts on every branch.
    said = [event for event in events if event.verb in ("supersede", "merge")]
    after: Standings = {}
    witnesses = set()
    for event in sorted((event for event in events if event.verb in _DECIDING), key=rank):
        said.append(event)
        before = after
        if not (event.verb == "state" and _active(before) == [event.subject]):  # a repeat changes no status
            after = fold(said)
        witness = event.subject, event.session or event.id
        steps = _steps(event.subject, before, after, facts)
        if event.verb == "state" and event.weight and witness not in witnesses:
            witnesses.add(witness)
            steps = steps or [("reinforced", None)]
        if fact := facts.get(event.subject):
            yield from (_row(event, step, fact, old) for step, old in steps)


def _active(standings: Standings) -> list[str]:
    return [id for id, standing in standings.items() if standing.status == "active"]


def _steps(
    id: str, before: Standings, after: Standings, facts: Mapping[str, Fact]
) -> list[tuple[Step, Fact | None]]:
    """Return how one event changed the status of its fact, with each fact that gave way to it."""
    if id not in _active(after):
        return [("archived", None)] if id in _active(before) else []
    if replaced := [facts[old] for old in _active(before) if after[old].superseded_by and old in facts]:
        return [("replaced", old) for old in replaced]
    return [] if id in _active(before) else [("restored" if id in before else "added", None)]


def _row(event: Event, step: Step, fact: Fact, old: Fact | None) -> FactChange:
    old_content, old_id = (old.content, old.id) if old else (None, None)
    return FactChange(
        event.said_at,
        step,
        fact.section,
        fact.content,
        old_content,
        fact.id,
        old_id,
        fact.path,
        event.session,
    )
