"""Keeps the values of one statement within what each database takes."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_MOST = 500


def batches(values: Sequence[T]) -> Iterator[Sequence[T]]:
    return (values[at : at + _MOST] for at in range(0, len(values), _MOST))
