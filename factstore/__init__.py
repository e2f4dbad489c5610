"""Project memory for AI agents that can show its evidence."""

from typing import TYPE_CHECKING

from factstore.errors import FactStoreError
from factstore.records import Edge, Episode, Fact, Report, Session
from factstore.store import FactStore

if TYPE_CHECKING:
    from factstore.async_store import AsyncFactStore

__all__ = ["AsyncFactStore", "Edge", "Episode", "Fact", "FactStore", "FactStoreError", "Report", "Session"]


def __getattr__(name: str) -> object:
    if name != "AsyncFactStore":  # imported on first use, as asyncio is slow to load
        raise AttributeError(f"module 'factstore' has no attribute {name!r}")
    from factstore.async_store import AsyncFactStore

    return AsyncFactStore
