"""Project memory for AI agents that can show its evidence."""

from factstore.errors import FactStoreError
from factstore.records import Edge, Episode, Fact, Report, Session
from factstore.store import FactStore

__all__ = ["Edge", "Episode", "Fact", "FactStore", "FactStoreError", "Report", "Session"]
