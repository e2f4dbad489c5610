"""One corpus's vectors in memory. The only module that needs numpy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def unit(raw: Any, count: int) -> Vectors:
    vectors = np.asarray(raw, dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise ValueError("it must return one vector of finite numbers for each text")
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))
    return scaled


class Matrix:
    def __init__(self, width: int) -> None:
        self.loaded = 0  # the id of the last vector that it has seen
        self._rows = np.empty((0, width), np.float32)
        self._numbers: list[int] = []
        self._places: dict[int, int] = {}
        self._sum = np.zeros(width)
        self._along_mean: Vectors | None = None

    def add(self, rows: Sequence[tuple[int, int, bytes]]) -> None:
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
        self._rows[places], self._along_mean = new, None

    def nearest(self, queries: Vectors, *, count: int, least: float, shrink: int) -> dict[int, float]:
        """By cosine about the corpus's mean, which takes away what all its texts share. `least` is a plain cosine."""
        rows = self._rows[: len(self._numbers)]
        if not len(rows):
            return {}
        mean = (self._sum / (len(rows) + shrink)).astype(np.float32)
        if self._along_mean is None:
            self._along_mean = rows @ mean
            self._lengths = np.sqrt(np.maximum(1 - 2 * self._along_mean + mean @ mean, 1e-6))
        best = np.zeros(len(rows), np.float32)
        for query in queries:
            plain, centred = rows @ query, query - mean
            scores = (
                (plain - self._along_mean - mean @ centred)
                / self._lengths
                / max(np.linalg.norm(centred), 1e-6)
            )
            best = np.maximum(best, np.where(plain >= least, np.maximum(scores, 1e-3), 0))
        top = np.argpartition(-best, count)[:count] if len(rows) > count else np.arange(len(rows))
        return {
            self._numbers[n]: score
            for n, score in zip(top.tolist(), best[top].tolist(), strict=True)
            if score
        }
