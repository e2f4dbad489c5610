"""Scores the values that a framework stores against a query. A value is embedded when a search first meets it."""

from collections.abc import Mapping

from factstore.storage.database import Database
from factstore.storage.tables import items, vectors
from factstore.text.claims import share, stems
from factstore.vectors.index import VectorIndex

_BATCH = 64  # texts


def scores(db: Database, index: VectorIndex, query: str, texts: Mapping[items.Version, str]) -> list[float]:
    """Return each text's cosine with the query. Without a working embedder, its share of the query's words."""
    if texts and (cosines := _cosines(db, index, query, texts)):
        return cosines
    wanted = stems(query)
    return [share(wanted, stems(text)) for text in texts.values()]


def _cosines(db: Database, index: VectorIndex, query: str, texts: Mapping[items.Version, str]) -> list[float]:
    asked = index.embed_queries([db.redact(query)])
    if asked is None or not asked.any():
        return []
    import numpy as np

    with db.read() as tx:
        known = vectors.of_rows(tx, "items", index.model, [version.id for version in texts])
    missing = [version for version in texts if version.id not in known]
    for at in range(0, len(missing), _BATCH):
        batch = missing[at : at + _BATCH]
        if (made := index.embed([db.redact(texts[version]) for version in batch])) is None:
            return []
        new = {version.id: vector.tobytes() for version, vector in zip(batch, made, strict=True)}
        known |= new
        if db.backend.may_write:
            with db.write() as tx:
                # Look again: another writer may have changed, forgotten or embedded some of them.
                done = vectors.of_rows(tx, "items", index.model, list(new))
                ready = [(id, new[id]) for id in items.unchanged(tx, batch) if id not in done]
                vectors.add(tx, "items", index.model, ready)
    return [float(np.frombuffer(known[version.id], np.float32) @ asked[0]) for version in texts]
