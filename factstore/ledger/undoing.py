"""Taking events back. They stay in the ledger, marked with the run that undid them."""

from collections.abc import Sequence

from factstore.ledger.fold import links, reach
from factstore.ledger.writer import refold
from factstore.records import Event
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts


def undo_events(tx: Tx, chosen: Sequence[Event], run: str) -> tuple[int, list[str]]:
    """Returns how many were undone, and what could not be, with the reason."""
    going = {event.id: event for event in chosen if not event.undone_by}
    about_facts = [event for event in going.values() if event.verb != "connect"]
    staying = {
        event.id
        for event in about_facts
        if (event.verb == "forget" and not event.imported) or _is_built_on(tx, event, going)
    }
    events.void(tx, going.keys() - staying, run)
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
    return len(going) - len(staying), kept


def _began_with(tx: Tx, id: str, own: list[Event]) -> bool:
    first = min((event.id for event in own if event.verb == "state"), default=0)
    return bool(first) and not any(
        e.verb == "state" and not e.undone_by and e.id < first for e in events.about(tx, [id])
    )


def _is_built_on(tx: Tx, link: Event, going: dict[int, Event]) -> bool:
    """A → B must hold where B was new, and it or what replaced it has been said since: or A would be back beside it."""
    if link.verb != "supersede":
        return False
    family = events.about(tx, [fact.id for fact in facts.family(tx, link.subject)])
    others = [event for event in family if not event.undone_by and event.id not in going]
    if any(e.verb == "state" and e.subject == link.subject and e.id < link.id for e in others):
        return False
    later = [event for event in others if event.id > link.id]
    heirs = reach(link.subject, links(later)[1])
    return any(event.verb == "state" and event.subject in heirs for event in later)
