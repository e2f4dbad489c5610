"""Vectors of facts and of speech. Each records its model, so that two models' vectors are never compared."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

from sqlalchemy import Select, bindparam, exists, func, select

from factstore.records import SPEECH
from factstore.storage.backends.base import Corpus
from factstore.storage.batches import batches
from factstore.storage.database import Tx
from factstore.storage.schema import embedded_until, facts, messages, vectors

Embedded = Corpus | Literal["items"]

EMBEDDED_CHARACTERS = 2000  # of a text; models read no further
_OURS = (
    (vectors.c.scope == bindparam("scope"))
    & (vectors.c.corpus == bindparam("corpus"))
    & (vectors.c.model == bindparam("model"))
)
_SINCE = select(vectors.c.id, vectors.c.number, vectors.c.vector).where(
    _OURS, vectors.c.id > bindparam("after")
)
_NUMBERS = {"facts": facts.c.number, "messages": messages.c.id}
_LAST_VECTOR = select(func.max(vectors.c.id)).where(
    vectors.c.scope == bindparam("scope"), vectors.c.corpus == bindparam("corpus")
)
_NEWEST = {
    corpus: select(
        select(func.max(number)).where(number.table.c.scope == bindparam("scope")).scalar_subquery(),
        _LAST_VECTOR.scalar_subquery(),
    )
    for corpus, number in _NUMBERS.items()
}


def newest(tx: Tx, corpus: Corpus) -> tuple[int, int]:
    """Return the number of the corpus's last row, and the id of its last vector."""
    ((row, vector),) = tx.fetch_plain(_NEWEST[corpus], corpus=corpus)
    return row or 0, vector or 0


def since(tx: Tx, corpus: Corpus, model: str, after: int) -> list[tuple[int, int, bytes]]:
    """Return the id, row number and bytes of each vector whose id is above `after`."""
    return tx.fetch(_SINCE, corpus=corpus, model=model, after=after)


def of_rows(tx: Tx, corpus: Embedded, model: str, numbers: Sequence[int]) -> dict[int, bytes]:
    """Return the vectors that these rows have."""
    found: dict[int, bytes] = {}
    for batch in batches(numbers):
        chosen = vectors.c.number.in_(batch)
        query = select(vectors.c.number, vectors.c.vector).where(_OURS, chosen)
        found.update(tx.fetch(query, corpus=corpus, model=model))
    return found


def _lacking(tx: Tx, corpus: Corpus) -> Select[Any]:
    number = _NUMBERS[corpus]
    if corpus == "facts":
        query = tx.select(facts, number, facts.c.content).where(facts.c.content != "")
    else:
        query = tx.select(messages, number, func.substr(messages.c.text, 1, EMBEDDED_CHARACTERS))
        query = query.where(
            messages.c.kind.in_(SPEECH), ~messages.c.subagent, ~messages.c.replaced, messages.c.text != ""
        )
    return query.where(~exists().where(_OURS, vectors.c.number == number))


def missing(tx: Tx, corpus: Corpus, model: str, after: int, limit: int) -> list[tuple[int, str]]:
    """Return the number and text of the first rows after `after` that lack a vector from the model."""
    number = _NUMBERS[corpus]
    query = _lacking(tx, corpus).where(number > after).order_by(number).limit(limit)
    return tx.fetch(query, corpus=corpus, model=model)


def count_missing(tx: Tx, corpus: Corpus, model: str) -> int:
    query = _lacking(tx, corpus).with_only_columns(func.count())
    return int(tx.fetch(query, corpus=corpus, model=model)[0][0])


def latest_model(tx: Tx) -> str:
    row = tx.first(tx.select(vectors, vectors.c.model).order_by(vectors.c.id.desc()).limit(1))
    return row.model if row else ""


def add(tx: Tx, corpus: Embedded, model: str, rows: Iterable[tuple[int, bytes]]) -> None:
    for number, vector in rows:
        tx.insert(vectors, corpus=corpus, model=model, number=number, vector=vector)


def done_until(tx: Tx, corpus: Corpus, model: str) -> int:
    """Return the number up to which every row of the corpus has a vector from the model, or was refused by it."""
    chosen = (embedded_until.c.corpus == corpus) & (embedded_until.c.model == model)
    row = tx.first(tx.select(embedded_until).where(chosen))
    return row.number if row else 0


def set_done_until(tx: Tx, corpus: Corpus, model: str, number: int) -> None:
    tx.upsert(embedded_until, {"corpus": corpus, "model": model}, number=number)


def drop(tx: Tx, corpus: Embedded, numbers: Collection[int]) -> None:
    """Delete the vectors of these rows, so that the rows which still have text are embedded again."""
    if tx.delete(vectors, vectors.c.corpus == corpus, vectors.c.number.in_(numbers)):
        beyond = (embedded_until.c.corpus == corpus) & (embedded_until.c.number >= min(numbers))
        tx.update(embedded_until, beyond, number=min(numbers) - 1)
