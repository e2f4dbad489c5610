"""Messages as `search` and `read` find them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import case, func, or_

from factstore.errors import BadInputError
from factstore.records import ROLES, SPEECH, Kind, Message
from factstore.storage.batches import batches
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import messages
from factstore.storage.tables.messages import as_message
from factstore.storage.tables.metadata_index import message_matches
from factstore.text.metadata import Selector
from factstore.text.normalise import session_name

_PAGE = 500  # rows
_OPENING = 1000  # characters


class Outline(NamedTuple):
    """What ranking needs of a message. Its fields are read far more quickly than a row's."""

    id: int
    session: str
    position: int
    kind: Kind
    name: str | None
    size: int
    said_at: datetime
    utc_offset: int | None
    opening: str  # of speech; empty for other kinds


_OUTLINE = (
    *messages.c[Outline._fields[:-1]],
    case((messages.c.kind.in_(SPEECH), func.substr(messages.c.text, 1, _OPENING)), else_="").label("opening"),
)


@dataclass(frozen=True, slots=True)
class Where:
    role: str | None = None
    session: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    dropped: bool = False
    spoken: bool = False
    not_session: str | None = None
    metadata: Selector | None = None

    def __post_init__(self) -> None:
        if self.role not in (None, *ROLES.values()):
            raise BadInputError(f"There is no role {self.role!r}. Use user, assistant, tool or system.")

    def conditions(self) -> list[Condition]:
        c = messages.c
        found: list[Condition] = [~c.erased, ~c.replaced]
        if self.role:
            found.append(c.kind.in_([kind for kind, role in ROLES.items() if role == self.role]))
        if self.session:
            found.append(c.session == session_name(self.session))
        if self.not_session:
            found.append(c.session != session_name(self.not_session))
        if self.since:
            found.append(c.said_at >= self.since)
        if self.until:
            found.append(c.said_at <= self.until)
        if self.dropped:
            found.append(c.dropped)
        if self.spoken:
            found += [c.kind.in_(SPEECH), ~c.subagent]
        if self.metadata:
            found.append(message_matches(self.metadata))
        return found


def outlines(tx: Tx, ids: Sequence[int], where: Where) -> Iterator[Outline]:
    """Yield those of the messages that match `where`."""
    query = tx.select(messages, *_OUTLINE).where(*where.conditions())
    for batch in batches(ids):
        yield from map(Outline._make, tx.fetch(query.where(messages.c.id.in_(batch))))


def said_within(tx: Tx, spans: Sequence[tuple[datetime, datetime]], where: Where, limit: int) -> list[int]:
    """Return the ids of the newest speech within any of the spans."""
    within = or_(*(messages.c.said_at.between(*span) for span in spans))
    query = tx.select(messages, messages.c.id).where(*replace(where, spoken=True).conditions(), within)
    return [row.id for row in tx.all(query.order_by(messages.c.id.desc()).limit(limit))]


def by_id(tx: Tx, id: int) -> list[Message]:
    return [
        as_message(row) for row in tx.all(tx.select(messages).where(messages.c.id == id, ~messages.c.erased))
    ]


def by_pointer(tx: Tx, mark: str) -> list[Message]:
    query = tx.select(messages).where(messages.c.key.between(f"{mark}:", f"{mark}:~"), ~messages.c.erased)
    return [as_message(row) for row in tx.all(query.limit(1))]


def around(tx: Tx, message: Message, count: int) -> tuple[list[Message], list[Message]]:
    query = (
        tx.select(messages)
        .where(*Where(session=message.session).conditions())
        .limit(min(max(count, 0), _PAGE))
    )
    before = tx.all(query.where(messages.c.id < message.id).order_by(messages.c.id.desc()))
    after = tx.all(query.where(messages.c.id > message.id).order_by(messages.c.id))
    return [as_message(row) for row in reversed(before)], [as_message(row) for row in after]


def newest_first(tx: Tx, where: Where) -> Iterator[Message]:
    query = tx.select(messages).where(*where.conditions()).order_by(messages.c.id.desc()).limit(_PAGE)
    page = tx.all(query)
    while page:
        yield from map(as_message, page)
        page = tx.all(query.where(messages.c.id < page[-1].id))
