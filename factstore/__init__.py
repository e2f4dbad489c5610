"""Project memory for AI agents that can show its evidence.

Public are the names below, those of `testing` and of the three frameworks in `integrations`, and what they return.
All other modules are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factstore.async_store import AsyncFactStore
    from factstore.errors import FactStoreError
    from factstore.records import Edge, Episode, Fact, Hit, Report, Results, Session
    from factstore.store import FactStore

__all__ = [
    "AsyncFactStore",
    "Edge",
    "Episode",
    "Fact",
    "FactStore",
    "FactStoreError",
    "Hit",
    "Report",
    "Results",
    "Session",
]

_MODULES = {"AsyncFactStore": "async_store", "FactStore": "store", "FactStoreError": "errors"}


def __getattr__(name: str) -> object:
    """Each name is imported on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'factstore' has no attribute {name!r}")
    return getattr(import_module(f"factstore.{_MODULES.get(name, 'records')}"), name)


def __dir__() -> list[str]:
    return __all__
