"""PostgreSQL's full-text index, which finds and ranks the same rows as SQLite's FTS5."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from factstore.storage.backends import stems
from factstore.storage.backends.base import LONGEST_PHRASE, Indexed, TextIndex

_BATCH = 500  # parts

# A tsvector keeps 255 positions of a term, and none past 16,383. So a long text is stored in parts, which overlap
# by the longest phrase that is looked for.
_PART = 2000  # terms

# BM25 as FTS5 has it, since ts_rank knows nothing of how rare a term is.
_BEST = """
WITH scope AS (SELECT count(*) AS texts, avg(length)::float8 AS usual FROM {table} WHERE scope = %(scope)s AND part = 0),
found AS (
    SELECT number, length, lexeme, sum(cardinality(positions))::float8 AS times,
        count(*) OVER (PARTITION BY lexeme)::float8 AS spread
    FROM {table}, unnest(ts_filter(setweight(terms, 'A', %(stems)s::text[]), '{{a}}'))
    WHERE scope = %(scope)s AND terms @@ %(query)s::tsquery
    GROUP BY number, length, lexeme
)
SELECT number, sum(
    greatest(ln((texts - spread + 0.5) / (spread + 0.5)), 1e-6)
    * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * length / usual))
    * cardinality(array_positions(%(stems)s::text[], lexeme))
    ORDER BY lexeme
) AS score
FROM found, scope WHERE %(among)s::bigint[] IS NULL OR number IN (SELECT unnest(%(among)s::bigint[]))
GROUP BY number HAVING bool_or(lexeme = ANY(%(needed)s::text[]))
ORDER BY score DESC, number DESC LIMIT %(limit)s
"""
_COUNTS = """
SELECT (SELECT count(DISTINCT number) FROM {table} WHERE scope = %s AND terms @@ query::tsquery)
FROM unnest(%s::text[]) WITH ORDINALITY AS words (query, place) ORDER BY place
"""


def _any_of(phrases: Iterable[Iterable[str]]) -> str:
    return " | ".join(" <-> ".join(f"'{stem}'" for stem in phrase) for phrase in phrases)


def _parts(rows: Indexed) -> Iterator[list[tuple[int, int, int, str]]]:
    """Yield batches of parts: the row's number, the part's number, the whole text's length, and a tsvector."""
    parts = (
        (number, part, len(terms), " ".join(terms[start : start + _PART + LONGEST_PHRASE]))
        for number, terms in ((number, joined.split()) for number, joined in rows)
        for part, start in enumerate(range(0, len(terms) or 1, _PART))
    )
    while batch := list(islice(parts, _BATCH)):
        yield [
            (number, part, length, " ".join(f"'{stem}':{places}" for stem, places in found.items()))
            for (number, part, length, _), found in zip(
                batch, stems.stems([part[3] for part in batch]), strict=True
            )
        ]


class GinIndex(TextIndex):
    def add(self, rows: Indexed) -> None:
        statement = f"INSERT INTO {self.table} (scope, number, part, length, terms) VALUES (%s, %s, %s, %s, %s::tsvector)"
        for batch in _parts(rows):
            self.driver.cursor().executemany(statement, [(self.scope, *part) for part in batch])

    def remove(self, rows: Indexed) -> None:
        statement = f"DELETE FROM {self.table} WHERE number = ANY(%s::bigint[])"
        self.driver.execute(statement, [[number for number, _ in rows]])

    def best(
        self, words: Sequence[str], limit: int, needed: Sequence[str], among: Collection[int] | None
    ) -> dict[int, float]:
        wanted, some = stems.in_order([" ".join(words), " ".join(needed or words)])
        asked = {"stems": wanted, "needed": some, "query": _any_of([stem] for stem in wanted)}
        found = self.driver.execute(
            _BEST.format(table=self.table),
            {"scope": self.scope, "limit": limit, "among": None if among is None else list(among), **asked},
        )
        return dict(found.fetchall())

    def counts(self, words: Sequence[str]) -> list[int]:
        queries = [_any_of([word]) for word in stems.in_order(words)]
        return [
            row[0] for row in self.driver.execute(_COUNTS.format(table=self.table), [self.scope, queries])
        ]

    def having(self, phrases: Sequence[Sequence[str]], limit: int) -> list[int]:
        # `+ 0`, or the planner would walk all scopes' rows in order of number.
        statement = f"""SELECT DISTINCT number + 0 FROM {self.table}
            WHERE scope = %s AND terms @@ %s::tsquery ORDER BY 1 DESC LIMIT %s"""
        query = _any_of(stems.in_order([" ".join(phrase) for phrase in phrases]))
        return [row[0] for row in self.driver.execute(statement, [self.scope, query, limit])]

    def differences(self, rows: Indexed) -> int:
        statement = f"""SELECT wanted.number, held.number IS NOT NULL, held.terms IS DISTINCT FROM wanted.terms
            FROM unnest(%s::bigint[], %s::int[], %s::text[]::tsvector[]) AS wanted (number, part, terms)
            LEFT JOIN {self.table} AS held USING (number, part)"""
        wrong: set[int] = set()
        (surplus,) = self.driver.execute(f"SELECT count(*) FROM {self.table}").fetchone()
        for batch in _parts(rows):
            numbers, ordinals, _, terms = map(list, zip(*batch, strict=True))
            for number, is_held, differs in self.driver.execute(statement, [numbers, ordinals, terms]):
                surplus -= is_held
                if differs:
                    wrong.add(number)
        return len(wrong) + int(surplus)
