"""Takes events back. They stay in the ledger, marked with the run that undid them."""

from collections.abc import Sequence

from factstore.ledger.fold import links, reach
from factstore.ledger.writer import refold
from factstore.records import Event
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts


def undo_events(tx: Tx, chosen: Sequence[Event], run: str) -> tuple[int, list[str]]:
    """Undo the events. Return how many were undone, and a line for each change that has to stay."""
    undoing = {event.id: event for event in chosen if not event.undone_by}
    about_facts = [event for event in undoing.values() if event.verb != "connect"]
    staying = {
        event.id
        for event in about_facts
        if (event.verb == "forget" and not event.imported) or _is_built_on(tx, event, undoing)
    }
    events.void(tx, undoing.keys() - staying, run)
    kept = []
    for id in dict.fromkeys(event.subject for event in about_facts):
        fact, own = refold(tx, id), [event for event in about_facts if event.subject == id]
        if fact.status == "forgotten" and not fact.imported:
            kept.append(f"{id} was forgotten, and its text cannot be brought back.")
        elif fact.status != "undone" and _began_with(tx, id, own):
            kept.append(f"{id} stays, since later evidence supports it.")
        kept += [
            f"{e.object} stays superseded, by a later version." for e in own if e.id in staying and e.object
        ]
    return len(undoing) - len(staying), kept


def _began_with(tx: Tx, id: str, own: list[Event]) -> bool:
    """Whether one of the events in `own` is the first that stated the fact."""
    first = min((event.id for event in own if event.verb == "state"), default=0)
    return bool(first) and not any(
        e.verb == "state" and not e.undone_by and e.id < first for e in events.about(tx, [id])
    )


def _is_built_on(tx: Tx, link: Event, undoing: dict[int, Event]) -> bool:
    """Whether a supersession of A by B has to stay, because later events rest on it.

    That is so if B was new then, and B or its successor has been stated since. Undoing it would leave both active.
    """
    if link.verb != "supersede":
        return False
    family = events.about(tx, [fact.id for fact in facts.family(tx, link.subject)])
    others = [event for event in family if not event.undone_by and event.id not in undoing]
    if any(e.verb == "state" and e.subject == link.subject and e.id < link.id for e in others):
        return False
    later = [event for event in others if event.id > link.id]
    successors = reach(link.subject, links(later)[1])
    return any(event.verb == "state" and event.subject in successors for event in later)
