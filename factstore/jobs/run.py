"""One run that uses models: what its stages share, and how it begins and ends."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from factstore.apply.applier import Applier
from factstore.jobs import claims
from factstore.ledger.writer import Ledger
from factstore.models.base import Chat, Model, ModelError, Stopped
from factstore.models.chain import Chain
from factstore.models.meter import Meter, size
from factstore.models.specs import Spec, is_named, resolve
from factstore.records import Report
from factstore.runtime import Runtime
from factstore.storage.tables import bookmarks, proposals, runs, work
from factstore.storage.tables.work import Job
from factstore.text.ids import new_id

_COUNTS = (
    "messages",
    "added",
    "reinforced",
    "superseded",
    "archived",
    "connected",
    "held",
    "rejected",
    "episodes",
    "promoted",
)


class RunContext:
    def __init__(self, runtime: Runtime, cancel: threading.Event | None) -> None:
        self.runtime, self.db, self.settings = runtime, runtime.db, runtime.settings
        self.run = ""
        self.meter = Meter(self.settings, cancel or threading.Event())
        self.chain = self.episode_chain = Chain([], self.settings, self.meter)
        self.progress: Callable[[int], object] = lambda _: None  # is told how many messages each window had
        self.stand_in: Callable[[Model], Model] = lambda model: model
        self.counts: Counter[str] = Counter()
        self._counting = threading.Lock()
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.stopped: Stopped | None = None

    def chain_of(self, specs: Sequence[Spec]) -> Chain:
        with self.db.read() as tx:
            used_before = bookmarks.get(tx).model
        models = []
        for spec in specs:
            try:
                if model := resolve(spec, self.settings, used_before):
                    models.append(self.stand_in(model))
            except ModelError as error:
                if is_named(spec):
                    self.errors.append(str(error))
                else:
                    self.notes.append(f"No model was found. {error}")
        return Chain(models, self.settings, self.meter)

    def count(self, counts: Mapping[str, int]) -> None:
        with self._counting:
            self.counts.update(counts)

    @contextmanager
    def applying(self, author: str, session: str | None) -> Iterator[Applier]:
        """A write transaction, whose changes are counted once they are committed."""
        with self.db.write() as tx:
            yield (applier := Applier(Ledger(tx, self.run, author, session), self.settings))
        self.count(applier.counts)

    def room(self, fixed: Chat, chain: Chain | None = None) -> tuple[int, int]:
        """The tokens that the model has for data beside the `fixed` text, and for its reply."""
        context = (chain or self.chain).context_tokens()
        reply = min(context // 5, 8000)
        return context - reply - size(fixed) - 50, reply

    @contextmanager
    def holding(self, job: Job) -> Iterator[None]:
        """An interruption gives the job back, for the next run to take at once."""
        try:
            yield
        except BaseException:
            with self.db.write() as tx:
                claims.release(tx, job, self.run)
            raise

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        try:
            yield
        except Stopped as stop:
            self.stopped = self.stopped or stop

    @contextmanager
    def running(self, kind: str) -> Iterator[None]:
        """Records the run and what it spent, however it ends."""
        self.run = new_id()
        with claims.alive(self.run):
            with self.db.write() as tx:
                claims.close_dead_runs(tx)
                runs.start(tx, self.run, kind, claims.this_process())
            try:
                yield
            except BaseException as error:
                self.errors.append(str(error) or "Interrupted.")
                raise
            finally:
                self._finish()

    @property
    def model(self) -> str:
        return self.chain.answered or next((model.name for model in self.chain.models), "none")

    def _finish(self) -> None:
        for chain in dict.fromkeys([self.chain, self.episode_chain]):
            (self.notes if chain.live else self.errors).extend(map(str, chain.down.values()))
        if self.stopped:
            message = self.db.redact(f"{self.stopped} The rest stays pending.")
            (self.meter.warn if self.stopped.by_limit else self.errors.append)(message)
        self.errors = list(dict.fromkeys(map(self.db.redact, self.errors)))
        with self.db.write() as tx:
            claims.release_all(tx, self.run)
            runs.finish(tx, self.run, model=self.model, errors=self.errors, **self._spent())
            if self.chain.answered:
                bookmarks.change(tx, model=self.chain.answered)

    def _spent(self) -> dict[str, Any]:
        meter = self.meter
        tokens = {"input_tokens": meter.input_tokens, "output_tokens": meter.output_tokens}
        return {"model_calls": meter.calls, **tokens, "cost": meter.cost}

    def report(self) -> Report:
        counts: dict[str, Any] = {name: self.counts[name] for name in _COUNTS}
        with self.db.read() as tx:
            return Report(
                run=self.run,
                model=self.model,
                **counts,
                **self._spent(),
                pending=work.pending(tx),
                parked=work.parked(tx),
                errors=self.errors,
                warnings=self.meter.warnings,
                notes=list(dict.fromkeys(map(self.db.redact, self.notes))),
                proposals=proposals.of_run(tx, self.run),
            )
