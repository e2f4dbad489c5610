"""Finding rows by their words."""

from collections.abc import Collection, Sequence
from itertools import islice

from factstore.storage.backends.base import LONGEST_PHRASE, Corpus, Indexed, TextIndex
from factstore.storage.database import Tx
from factstore.text.terms import prefixed, scope_prefix

_MOST_ROWS = 2**62
_MOST_PHRASES = 50
_LOOKED_AT = 20  # rows


def prepare(scope: str, text: str) -> str:
    """Return a text's terms for `add`. It is a step of its own so that it can run before the lock is taken."""
    return prefixed(text, scope_prefix(scope))


def index(tx: Tx, corpus: Corpus) -> TextIndex:
    return tx.backend.index(tx.connection, corpus, tx.scope)


def add(tx: Tx, corpus: Corpus, rows: Indexed) -> None:
    index(tx, corpus).add(rows)


def remove(tx: Tx, corpus: Corpus, rows: Indexed) -> None:
    index(tx, corpus).remove(rows)


def best(
    tx: Tx,
    corpus: Corpus,
    words: Sequence[str],
    limit: int,
    needed: Sequence[str] = (),
    among: Collection[int] | None = None,
) -> dict[int, float]:
    return index(tx, corpus).best(_own(tx, words), min(limit, _MOST_ROWS), _own(tx, needed), among)


def counts(tx: Tx, corpus: Corpus, words: Sequence[str]) -> dict[str, int]:
    return dict(zip(words, index(tx, corpus).counts(_own(tx, words)), strict=True))


def with_all(tx: Tx, corpus: Corpus, words: Sequence[str]) -> list[int]:
    """Return the rows that have all of the words, the best first. It looks among the best for any of them."""
    found = list(best(tx, corpus, words, _LOOKED_AT))
    for word in words:
        having_it = set(having(tx, corpus, [[word]], _MOST_ROWS)) if found else set()
        found = [number for number in found if number in having_it]
    return found


def _own(tx: Tx, words: Sequence[str]) -> list[str]:
    return [scope_prefix(tx.scope) + word for word in words]


def having(tx: Tx, corpus: Corpus, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
    runs = dict.fromkeys(tuple(run[:LONGEST_PHRASE]) for run in phrases)
    own = [_own(tx, run) for run in islice(runs, _MOST_PHRASES)]
    return index(tx, corpus).having(own, min(limit, _MOST_ROWS))
