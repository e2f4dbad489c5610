"""FTS5's stems, for a database without FTS5, so that a query finds the same rows in both."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

FTS5 = "fts5(terms, content='', tokenize='porter ascii')"  # as the migrations build a file's indexes
_LONGEST = 200  # characters of a stem


def stems(texts: Sequence[str]) -> list[dict[str, str]]:
    """Return each text's stems with their positions, as "1,7". A stem holds no quote or backslash."""
    found: list[dict[str, str]] = [{} for _ in texts]
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda raw: raw.decode("utf-8", "replace")  # the stemmer cuts bytes
        db.execute(f"CREATE VIRTUAL TABLE texts USING {FTS5}")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(texts, instance)")
        db.executemany("INSERT INTO texts(rowid, terms) VALUES (?, ?)", enumerate(texts))
        for n, stem, places in db.execute(
            "SELECT doc, term, group_concat(offset + 1) FROM stems GROUP BY term, doc"
        ):
            found[n][stem[:_LONGEST]] = places
    return found


def in_order(texts: Sequence[str]) -> list[list[str]]:
    """Return each text's stems in the order of its words."""
    placed = (
        [(int(at), stem) for stem, places in text.items() for at in places.split(",")]
        for text in stems(texts)
    )
    return [[stem for _, stem in sorted(text)] for text in placed]
