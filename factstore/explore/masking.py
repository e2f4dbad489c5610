"""Hides secrets in what is about to be shown."""

from functools import cache
from typing import TypeVar, cast

from factstore.runtime import Runtime
from factstore.text.normalise import map_texts

T = TypeVar("T")


def masked(runtime: Runtime, value: T) -> T:
    """Hide the secrets that were stored before they were known as secrets."""
    return cast(T, map_texts(value, cache(runtime.db.redact.mask)))
