"""The full-text index, on SQLite's FTS5. It holds terms, and no text."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from factstore.storage.database import Tx
from factstore.text.terms import prefixed

Corpus = Literal["facts", "messages"]


@lru_cache(maxsize=1024)
def _prefix(scope: str) -> str:
    """Each scope has its own terms, so that a large one does not slow a small one.

    Consonants alone, which leave the stemmer's view of a word as it is. Rows are still filtered by scope.
    """
    code = zlib.crc32(scope.encode())
    return "".join("bcdfghjkmnpqrvwx"[code >> shift & 15] for shift in (0, 4, 8, 12))


def prepare(scope: str, text: str) -> str:
    """Apart from `add`, so that a large batch can be made ready before the lock is taken."""
    return prefixed(text, _prefix(scope))


def add(tx: Tx, corpus: Corpus, rows: Iterable[tuple[int, str]]) -> None:
    """Rows are a number, and what `prepare` made of the text."""
    tx.driver.executemany(f"INSERT INTO {corpus}_text(rowid, terms) VALUES (?, ?)", rows)


def remove(tx: Tx, corpus: Corpus, rows: Iterable[tuple[int, str]]) -> None:
    """It must be given the same terms again."""
    tx.driver.executemany(
        f"INSERT INTO {corpus}_text({corpus}_text, rowid, terms) VALUES ('delete', ?, ?)", rows
    )


def _any_of(tx: Tx, phrases: Iterable[Sequence[str]]) -> str:
    prefix = _prefix(tx.scope)
    return " OR ".join(
        '"' + " ".join(prefix + term.replace('"', "") for term in run) + '"' for run in phrases
    )


def best(tx: Tx, corpus: Corpus, words: Sequence[str], limit: int) -> dict[int, float]:
    """The rows that have any of the terms, by BM25. Higher is better."""
    statement = f"SELECT rowid, -bm25({corpus}_text) AS score FROM {corpus}_text WHERE {corpus}_text MATCH ?"
    query = _any_of(tx, ([word] for word in words))
    return dict(
        tx.driver.execute(f"{statement} ORDER BY score DESC, rowid DESC LIMIT ?", [query, min(limit, 2**62)])
    )


def having(tx: Tx, corpus: Corpus, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
    """The newest rows that have any of the runs of terms. Far quicker than scoring them."""
    statement = f"SELECT rowid FROM {corpus}_text WHERE {corpus}_text MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [row[0] for row in tx.driver.execute(statement, [_any_of(tx, phrases), min(limit, 2**62)])]
