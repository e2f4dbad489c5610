"""Updates a fact's cached standing from one new event, so that the usual writes need not read a long history.

Each function returns the fact, or None unless it is certain that the fold would give the same.
"""

from typing import Any

from factstore.records import AGENT, Event, Fact
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts

_MARKS: dict[str, dict[str, Any]] = {
    "pin": {"pinned": True},
    "unpin": {"pinned": False},
    "archive": {"status": "archived"},
}


def after_repeat(tx: Tx, fact: Fact, event: Event) -> Fact | None:
    """Count a statement that says nothing new about the fact."""
    keeps_path = (event.path, event.path_inferred) == (fact.path, fact.path_inferred) or (
        event.path_inferred and fact.path is None
    )
    keeps_author = fact.by_agent == (event.author == AGENT)
    if not (keeps_path and keeps_author and _keeps_metadata(event, fact) and _is_plain(tx, fact)):
        return None
    is_new_session = not event.session or len(events.live(tx, fact.id, "state", event.session)) == 1
    reinforcements = fact.reinforcements + 1 if is_new_session else fact.reinforcements
    facts.change(tx, fact.id, reinforcements=reinforcements, said_at=max(fact.said_at, event.said_at))
    return facts.get(tx, fact.id)


def after_mark(tx: Tx, fact: Fact, event: Event) -> Fact | None:
    """Pin, unpin or archive by a direct call, which is dated after all other events."""
    if event.verb not in _MARKS or event.evidence or not _is_plain(tx, fact):
        return None
    facts.change(tx, fact.id, **_MARKS[event.verb])
    return facts.get(tx, fact.id)


def after_supersession(tx: Tx, new: Fact, event: Event) -> Fact | None:
    """Retire a fact for one that was said later, and that had no other versions."""
    old = facts.get(tx, str(event.object), hidden=True)
    is_next = new.status == "active" and new.said_at > old.said_at
    if not (is_next and _keeps_metadata(event, new) and _is_plain(tx, old, but=new)):
        return None
    # A version that names `old` only as the last of its chain would have to name `new` now.
    replaced = [link.object for link in events.live(tx, old.id, "supersede")]
    if len(replaced) > 1 or not set(facts.superseded_by(tx, old.id)).issubset(replaced):
        return None
    facts.change(tx, old.id, status="superseded", superseded_by=new.id)
    return new


def _keeps_metadata(event: Event, fact: Fact) -> bool:
    # Python takes 1 and True for equal, and JSON does not.
    return not event.metadata or repr(event.metadata) == repr(fact.metadata)


def _is_plain(tx: Tx, fact: Fact, but: Fact | None = None) -> bool:
    """Whether it is active and undisputed, has outlived its other versions, and none has a branch or an expiry."""
    return (
        fact.status == "active"
        and not fact.disputed
        and not facts.has_rival(tx, fact, but or fact)
        and not events.family_has_branch_or_expiry(tx, fact.id)
    )
