"""How stored texts are ranked by meaning. `Matrix` or pgvector does the arithmetic."""

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np

from factstore.vectors.matrix import Vectors

_SHRINK = 20  # zero vectors added to the mean, since the mean of a few vectors is mostly themselves
_LOWEST_SCORE = 1e-3  # a related text still counts as found when centring takes its cosine below zero


class Arithmetic(Protocol):
    """The stored vectors of one corpus. Each has length 1."""

    def total(self) -> tuple[int, Sequence[float] | Vectors]:
        """Return how many vectors there are, and their sum."""

    def closest(
        self, query: Vectors, centre: Vectors, least: float, count: int, among: Collection[int] | None
    ) -> dict[int, float]:
        """Return the `count` highest cosines of `row - centre` and `query - centre`, by row number.

        Rows that tie with the last one are included. Rows whose plain cosine is under `least` are left out,
        and so are those whose number is not `among` the given ones.
        """


def nearest(
    rows: Arithmetic, queries: Vectors, count: int, least: float, among: Collection[int] | None = None
) -> dict[int, float]:
    """Return the scores of the `count` rows nearest to any query, best first. The newer row wins a tie.

    A score is the cosine about the corpus's mean, which takes away what all of its texts share.
    A row whose plain cosine is under `least` is unrelated.
    """
    size, total = rows.total()
    if not size or count < 1:
        return {}
    centre = np.asarray(total, np.float32) / np.float32(size + _SHRINK)
    best = rows.closest(queries[0], centre, least, count, among)
    for query in queries[1:]:
        for number, cosine in rows.closest(query, centre, least, count, among).items():
            best[number] = max(cosine, best.get(number, cosine))
    in_order = sorted(sorted(best, reverse=True), key=best.__getitem__, reverse=True)
    return {number: max(best[number], _LOWEST_SCORE) for number in in_order[:count]}
