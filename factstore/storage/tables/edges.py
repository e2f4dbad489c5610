"""The edges between facts."""

from typing import NamedTuple

from factstore.records import BLANK
from factstore.storage.database import Tx
from factstore.storage.schema import edges


class Link(NamedTuple):
    """An edge as it is stored: it names the versions of its facts that were current when it was drawn."""

    id: str
    source: str
    target: str
    relation: str
    description: str


def listed(tx: Tx, touching: list[str] | None = None) -> list[Link]:
    query = tx.select(edges, *(edges.c[name] for name in Link._fields))
    if touching is not None:
        query = query.where(edges.c.source.in_(touching) | edges.c.target.in_(touching))
    return [Link(*row) for row in tx.all(query)]


def add(tx: Tx, link: Link, *, fullest: bool = False) -> None:
    """Add an edge. If it exists, it keeps its description, unless that is empty.

    With `fullest`, the description with more words blanked wins, then the longer, so that all stores agree.
    """
    row = tx.first(tx.select(edges).where(edges.c.id == link.id))
    if row is None:
        tx.insert(edges, **link._asdict())
    elif fullest or not row.description:
        description = max(
            row.description, link.description, key=lambda text: (text.count(BLANK), len(text), text)
        )
        tx.update(edges, edges.c.id == link.id, description=description)


def blank(tx: Tx, fact: str) -> None:
    tx.update(edges, (edges.c.source == fact) | (edges.c.target == fact), description="")
