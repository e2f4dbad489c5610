"""The index by which `where` finds facts and messages. A fact has a variant for each metadata among its events."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Column, Select, exists, select

from factstore.storage.backends.base import Corpus
from factstore.storage.batches import batches
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import facts, messages, metadata_index
from factstore.text.metadata import Metadata, Selector, entries


def add(tx: Tx, corpus: Corpus, variants: Mapping[int, Sequence[Metadata]]) -> None:
    """Index the metadata of the rows with these numbers."""
    rows = [
        {"scope": tx.scope, "corpus": corpus, "number": number, "variant": n, "key": key, "value": value}
        for number, own in variants.items()
        for n, metadata in enumerate(own)
        for key, value in entries(metadata)
    ]
    if rows:
        tx.insert_all(metadata_index, rows)


def _numbers(scope: object, corpus: Corpus, selector: Selector) -> Select[Any]:
    """Select the number of each row of which one variant has all that is wanted."""
    rows = [metadata_index.alias() for _ in selector.wanted]
    query = select(rows[0].c.number)
    for row, wanted in zip(rows, selector.wanted, strict=True):
        is_within = (row.c.value >= wanted.low) & (row.c.value < wanted.high)
        query = query.where(row.c.scope == scope, row.c.corpus == corpus, row.c.key == wanted.key)
        query = query.where(is_within if wanted.values is None else row.c.value.in_(wanted.values))
    for row in rows[1:]:
        query = query.where(row.c.number == rows[0].c.number, row.c.variant == rows[0].c.variant)
    return query


def few_facts(tx: Tx, selector: Selector, most: int) -> set[int] | None:
    """Return the numbers of the facts that match, or None if there may be more than `most`."""
    found = tx.connection.scalars(_numbers(tx.scope, "facts", selector).limit(most)).all()
    return set(found) if len(found) < most else None


def facts_among(tx: Tx, selector: Selector, numbers: Sequence[int]) -> set[int]:
    query = tx.select(facts, facts.c.number).where(_matches(facts.c.number, "facts", selector))
    return {
        row.number for batch in batches(numbers) for row in tx.all(query.where(facts.c.number.in_(batch)))
    }


def fact_matches(tx: Tx, selector: Selector | None) -> list[Condition]:
    return [facts.c.number.in_(_numbers(tx.scope, "facts", selector))] if selector else []


def fact_is_not_for_others(tx: Tx, selector: Selector | None) -> list[Condition]:
    """The fact matches, or it has none of the filter's keys."""
    if selector is None:
        return []
    index = metadata_index.c
    of_fact = index.scope == tx.scope, index.corpus == "facts", index.number == facts.c.number
    has_a_key = exists().where(*of_fact, index.key.in_([wanted.key for wanted in selector.wanted]))
    return [~has_a_key | fact_matches(tx, selector)[0]]


def message_matches(selector: Selector) -> Condition:
    return _matches(messages.c.id, "messages", selector)


def _matches(number: Column[int], corpus: Corpus, selector: Selector) -> Condition:
    """The row matches. This looks it up by its number, and so suits a query for a few rows."""
    query = _numbers(number.table.c.scope, corpus, selector)
    return query.where(query.selected_columns.number == number).exists()


def drop(tx: Tx, corpus: Corpus, numbers: Collection[int]) -> None:
    tx.delete(metadata_index, metadata_index.c.corpus == corpus, metadata_index.c.number.in_(numbers))
