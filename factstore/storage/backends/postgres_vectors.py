"""pgvector's arithmetic for ranking by meaning. The policy is in vectors/ranking.py."""

from collections.abc import Collection, Iterable
from typing import Any

_ROWS = "FROM vectors WHERE scope = %(scope)s AND corpus = %(corpus)s AND model = %(model)s"
_TOTAL = f"SELECT count(*), sum(vector)::real[] {_ROWS}"
# An exact scan: an approximate index over all scopes would miss the rows of a small one.
_CLOSEST = f"""
SELECT number, 1 - ((vector - %(centre)s::vector) <=> (%(query)s::vector - %(centre)s::vector)) AS cosine
{_ROWS} AND -(vector <#> %(query)s::vector) >= %(least)s
AND (%(among)s::bigint[] IS NULL OR number IN (SELECT unnest(%(among)s::bigint[])))
ORDER BY cosine DESC FETCH FIRST (%(count)s::bigint) ROWS WITH TIES
"""
_MOST_ROWS = 2**62  # fits a bigint


class PgVectors:
    """One model's vectors of one corpus, within a transaction."""

    def __init__(self, driver: Any, scope: str, corpus: str, model: str) -> None:
        self._driver = driver
        self._rows = {"scope": scope, "corpus": corpus, "model": model}

    def total(self) -> tuple[int, list[float]]:
        count, total = self._driver.execute(_TOTAL, self._rows).fetchone()
        return count, total or []

    def closest(
        self,
        query: Iterable[float],
        centre: Iterable[float],
        least: float,
        count: int,
        among: Collection[int] | None,
    ) -> dict[int, float]:
        asked = {
            "query": _text(query),
            "centre": _text(centre),
            "least": least,
            "count": min(count, _MOST_ROWS),
            "among": None if among is None else list(among),
        }
        return dict(self._driver.execute(_CLOSEST, self._rows | asked).fetchall())


def _text(vector: Iterable[float]) -> str:
    return str(list(map(float, vector)))
