from typing import NamedTuple

from factstore.records import BLANK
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


def add(tx: Tx, link: Link, *, fullest: bool = False) -> None:
    """An edge keeps its first description.

    With `fullest` it takes the one with more forgotten, or else the longer, on which all stores agree.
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
