"""Where a scope's sessions came from."""

from factstore.storage.database import Tx
from factstore.storage.schema import sessions


def agents(tx: Tx) -> set[str]:
    """Return the `agent` of every session: a coding agent's name, or a format such as "messages"."""
    return {row.agent for row in tx.all(tx.select(sessions, sessions.c.agent).distinct())}
