"""The latest compactions, for `status`."""

from dataclasses import asdict
from datetime import datetime

from factstore.records import Compaction
from factstore.storage.database import Tx
from factstore.storage.tables import state


def add(tx: Tx, compaction: Compaction) -> None:
    entry = asdict(compaction) | {"created_at": compaction.created_at.isoformat()}
    state.put(tx, "compactions", [*(state.get(tx, "compactions") or [])[-9:], entry])


def latest(tx: Tx) -> list[Compaction]:
    return [
        Compaction(**entry | {"created_at": datetime.fromisoformat(entry["created_at"])})
        for entry in state.get(tx, "compactions") or []
    ]
