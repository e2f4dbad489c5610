"""Tells whether the queue has stopped moving."""

from datetime import datetime, timedelta

from factstore.config import Settings
from factstore.storage.database import Tx
from factstore.storage.tables import bookmarks, runs, work


def stuck_since(tx: Tx, settings: Settings) -> datetime | None:
    """Return since when work has waited, if a model is expected and none has got on with it for a day."""
    since, day_ago = work.waiting_since(tx), tx.clock() - timedelta(days=1)
    if not since or since > day_ago or settings.model == ("none",):
        return None
    expects_a_model = settings.model != ("auto",) or bookmarks.get(tx).model or work.troubles(tx)
    last = runs.latest_with_calls(tx, "extract")
    is_moving = last and last.output_tokens and not last.errors and (last.finished_at or day_ago) > day_ago
    return since if expects_a_model and not is_moving else None
