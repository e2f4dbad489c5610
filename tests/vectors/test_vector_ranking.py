"""numpy and pgvector rank alike: both give what the definition gives."""

from contextlib import closing

import numpy as np
import pytest

from factstore.project.locations import locate
from factstore.storage.backends.postgres_vectors import PgVectors
from factstore.storage.database import Database, open_backend
from factstore.storage.tables import vectors
from factstore.text.redaction import Redactor
from factstore.vectors.matrix import Matrix, unit
from factstore.vectors.ranking import nearest

WIDTH = 8


@pytest.fixture
def stored(db):
    """Stores vectors as rows 1, 2 and so on, and returns the database's arithmetic for them."""

    def store(rows):
        vectors.add(tx, "facts", "model", enumerate((row.tobytes() for row in rows), 1))
        vectors.add(tx, "messages", "model", [(1, np.eye(WIDTH, dtype="f")[0].tobytes())])
        if backend.has_pgvector:
            return PgVectors(tx.driver, tx.scope, "facts", "model")
        matrix = Matrix(WIDTH)
        matrix.add(vectors.since(tx, "facts", "model", 0))
        return matrix

    with closing(open_backend(locate(db))) as backend, Database(backend, "s", Redactor()).write() as tx:
        yield store


def by_definition(rows, queries):
    centre = rows.sum(axis=0) / (len(rows) + 20)
    cosines = unit(rows - centre, len(rows)) @ unit(queries - centre, len(queries)).T
    best = np.where(rows @ queries.T >= 0.17, cosines, -np.inf).max(axis=1)
    return {n + 1: max(best[n], 1e-3) for n in np.argsort(-best) if best[n] > -np.inf}


@pytest.mark.parametrize("query_count", [1, 3])
def test_rows_are_ranked_by_their_best_cosine_about_the_mean(stored, query_count):
    random = np.random.default_rng(7)
    rows, queries = (unit(random.normal(0.9, 1, (n, WIDTH)), n) for n in (200, query_count))
    expected, arithmetic = by_definition(rows, queries), stored(rows)
    assert len(expected) < len(rows)  # some are unrelated
    assert min(expected.values()) == 1e-3  # and some are at the floor
    for count in (1, 10, len(expected) - 1, 10**30):
        found = nearest(arithmetic, queries, count, 0.17)
        assert list(found) == list(expected)[:count]
        assert list(found.values()) == pytest.approx(list(expected.values())[:count], abs=1e-5)


def test_the_newest_rows_win_a_tie(stored):
    rows = np.eye(WIDTH, dtype="f")[[0] * 30 + [1]]
    assert list(nearest(stored(rows), rows[:1], 3, 0.17)) == [30, 29, 28]


def test_an_empty_corpus_has_no_nearest_rows(stored):
    assert nearest(stored([]), np.eye(WIDTH, dtype="f")[:1], 3, 0.17) == {}
