from typing import NamedTuple

from factstore.storage.database import Tx
from factstore.storage.schema import edges


class Link(NamedTuple):
    """An edge between the versions of two facts that it was first drawn between."""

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


def add(tx: Tx, link: Link) -> None:
    """An edge keeps the first description that it is given."""
    if not tx.count(edges, edges.c.id == link.id):
        tx.insert(edges, **link._asdict())
    else:
        tx.update(edges, edges.c.id == link.id, edges.c.description == "", description=link.description)


def blank(tx: Tx, fact: str) -> None:
    tx.update(edges, (edges.c.source == fact) | (edges.c.target == fact), description="")
