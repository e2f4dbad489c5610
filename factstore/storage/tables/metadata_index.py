"""The index by which `where` finds facts and messages. A fact has a variant for each metadata among its events."""

from collections.abc import Collection, Mapping, Sequence

from factstore.storage.backends.base import Corpus
from factstore.storage.database import Tx
from factstore.storage.schema import metadata_index
from factstore.text.metadata import Metadata, entries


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


def drop(tx: Tx, corpus: Corpus, numbers: Collection[int]) -> None:
    tx.delete(metadata_index, metadata_index.c.corpus == corpus, metadata_index.c.number.in_(numbers))
