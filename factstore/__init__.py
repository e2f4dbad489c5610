"""Project memory for AI agents that can show its evidence.

The public API is the names below, `factstore.testing`, the three framework adapters in `factstore.integrations`,
and what those return. All other modules are private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factstore.async_store import AsyncFactStore
    from factstore.errors import (
        BadInputError,
        BusyError,
        FactStoreError,
        NotFoundError,
        ReadOnlyError,
        TooNewError,
    )
    from factstore.records import Edge, Episode, Fact, Hit, Report, Results, Session
    from factstore.store import FactStore

__all__ = [
    "AsyncFactStore",
    "BadInputError",
    "BusyError",
    "Edge",
    "Episode",
    "Fact",
    "FactStore",
    "FactStoreError",
    "Hit",
    "NotFoundError",
    "ReadOnlyError",
    "Report",
    "Results",
    "Session",
    "TooNewError",
]

_MODULES = {"AsyncFactStore": "async_store", "FactStore": "store"}


def __getattr__(name: str) -> object:
    """Import each name on first use, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'factstore' has no attribute {name!r}")
    module = _MODULES.get(name) or ("errors" if name.endswith("Error") else "records")
    return getattr(import_module(f"factstore.{module}"), name)


def __dir__() -> list[str]:
    return __all__
