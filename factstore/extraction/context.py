"""What the stages of one extraction share."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from factstore.config import Settings
from factstore.extraction import leases
from factstore.extraction.apply import Applier
from factstore.ledger.writer import Ledger
from factstore.models.base import Chat
from factstore.models.chain import Chain
from factstore.storage.database import Database, Tx
from factstore.storage.work import Job
from factstore.text.budget import tokens


@dataclass(slots=True)
class Context:
    db: Database
    settings: Settings
    run: str
    chain: Chain
    progress: Callable[[int], object]  # is told how many messages each window had
    counts: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures_in_a_row: int = 0

    def applier(self, tx: Tx, author: str, session: str) -> Applier:
        return Applier(Ledger(tx, self.run, author, session), self.settings, self.counts)

    def room(self, fixed: Chat) -> tuple[int, int]:
        """The tokens that the model has for data beside the `fixed` text, and for its reply."""
        context = self.chain.context_tokens()
        reply = min(context // 4, 8000)
        return context - reply - sum(tokens(message["content"]) + 25 for message in fixed), reply

    @contextmanager
    def holding(self, job: Job) -> Iterator[None]:
        """An interruption gives the job back, for the next run to take at once."""
        try:
            yield
        except BaseException:
            with self.db.write() as tx:
                leases.release(tx, job, self.run)
            raise
