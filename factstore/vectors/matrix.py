"""numpy's arithmetic for ranking by meaning, on one corpus's vectors in memory."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]

_BLOCK = 256  # rows
_TINY = 1e-6  # stands in for a length of zero in a division


def unit(raw: Any, count: int) -> Vectors:
    """Check an embedder's answer for `count` texts, and scale each vector to length 1. Zeros stay zeros."""
    vectors = np.asarray(raw, dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("it must return one vector of finite numbers for each text")
    lengths = np.sqrt((vectors * vectors).sum(axis=1, keepdims=True))
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled


class Matrix:
    def __init__(self, width: int) -> None:
        self.loaded = 0  # the id of the last vector that it has seen
        self._rows = np.empty((0, width), np.float32)
        self._numbers: list[int] = []
        self._places: dict[int, int] = {}  # each number's index in `_rows`
        self._sum = np.zeros(width)
        self._centre = b""  # the centre for which `closest` has cached its sums

    def add(self, rows: Sequence[tuple[int, int, bytes]]) -> None:
        """Add rows of (id, number, vector). A number that is already here gets the new vector."""
        new = np.frombuffer(b"".join(row[2] for row in rows), np.float32).reshape(len(rows), len(self._sum))
        count = len(self._numbers)
        if count + len(rows) > len(self._rows):
            grown = np.zeros(((count + len(rows)) * 5 // 4 + 8, len(self._sum)), np.float32)
            grown[:count] = self._rows[:count]
            self._rows = grown
        for _, number, _ in rows:
            if self._places.setdefault(number, len(self._numbers)) == len(self._numbers):
                self._numbers.append(number)
        places = [self._places[row[1]] for row in rows]
        self._sum += new.sum(axis=0, dtype=np.float64) - self._rows[places].sum(axis=0, dtype=np.float64)
        self._rows[places], self._centre = new, b""

    def total(self) -> tuple[int, Vectors]:
        return len(self._numbers), self._sum.astype(np.float32)

    def closest(
        self, query: Vectors, centre: Vectors, least: float, count: int, among: Collection[int] | None = None
    ) -> dict[int, float]:
        rows = self._rows[: len(self._numbers)]
        # The dot products are expanded, so that the rows need no centred copy.
        if self._centre != centre.tobytes():
            # A block at a time, so that the second product finds the rows in the processor's cache.
            blocks = (rows[at : at + _BLOCK] for at in range(0, len(rows), _BLOCK))
            products = zip(*((block @ query, block @ centre) for block in blocks), strict=True)
            plain, self._along_centre = map(np.concatenate, products)
            self._centre = centre.tobytes()
            self._lengths = np.sqrt(np.maximum(1 - 2 * self._along_centre + centre @ centre, _TINY))
        elif among is None:
            plain = rows @ query
        centred = query - centre
        if among is None:
            places = np.flatnonzero(plain >= least)
            plain = plain[places]
        else:
            places = np.array([self._places[n] for n in among if n in self._places], np.intp)
            plain = rows[places] @ query
            places, plain = places[plain >= least], plain[plain >= least]
        dots = plain - self._along_centre[places] - centre @ centred
        cosines = dots / self._lengths[places] / max((centred @ centred) ** 0.5, _TINY)
        if len(places) > count:
            kept = cosines >= np.partition(cosines, -count)[-count]
            places, cosines = places[kept], cosines[kept]
        return {self._numbers[n]: cosine for n, cosine in zip(places.tolist(), cosines.tolist(), strict=True)}
