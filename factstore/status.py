"""Is it working?"""

from factstore.ledger.reading import live_edges
from factstore.records import StoreStatus
from factstore.storage import episodes, facts, messages, runs, sessions, work
from factstore.storage.database import Database


def status(db: Database) -> StoreStatus:
    with db.read() as tx:
        return StoreStatus(
            path=str(db.file.path),
            scope=db.scope,
            facts=facts.count(tx, "active"),
            superseded=facts.count(tx, "superseded"),
            archived=facts.count(tx, "archived"),
            edges=len(live_edges(tx)),
            episodes=episodes.count(tx),
            sessions=sessions.count(tx),
            messages=messages.count(tx),
            pending=work.pending(tx),
            parked=work.parked(tx),
            troubles=work.troubles(tx),
            last_run=runs.latest(tx, "extract"),
        )
