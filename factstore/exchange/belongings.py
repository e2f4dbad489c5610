"""The notes and the frameworks' values that an export has beside a user's messages."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, InstanceOf

from factstore.exchange.lines import Time
from factstore.storage.database import Tx
from factstore.storage.tables import items, notes, sessions
from factstore.text.normalise import storable

_Storable = Annotated[str, AfterValidator(storable)]


class NoteLine(BaseModel):
    type: Literal["note"] = "note"
    kind: str
    text: _Storable
    created_at: Time


class ValueLine(BaseModel):
    """The framework expects it back unchanged, so it is not redacted."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    type: Literal["value"] = "value"
    space: _Storable
    key: InstanceOf[str]
    value: Any
    searched: list[str] | None
    created_at: Time
    updated_at: Time


def lines(tx: Tx) -> Iterator[NoteLine | ValueLine]:
    for note in reversed(notes.as_messages(tx)):
        text = tx.redact.mask(note.text)[: notes.LONGEST]
        yield NoteLine(kind=str(note.name), text=text, created_at=note.said_at)
    for item in items.listed(tx, "", prefix=True):
        yield ValueLine.model_validate(item, from_attributes=True)


def restore(tx: Tx, run: str, given: Sequence[NoteLine | ValueLine], named: Collection[str]) -> None:
    """Store what is new. Of the `named` sessions, one that is not stored was forgotten, and so were its values."""
    written = notes.times(tx)
    forgotten = {items.of_session(name) for name in named if not sessions.listed(tx, name)}
    for line in given:
        if isinstance(line, NoteLine):
            if line.created_at not in written:
                notes.add(tx, run, line.kind, line.text, "", line.created_at)
        elif line.space not in forgotten and not items.listed(tx, line.space, key=line.key):
            items.put(tx, line.space, line.key, line.value, line.searched)
            items.set_times(tx, line.space, line.key, line.created_at, line.updated_at)
