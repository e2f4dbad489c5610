"""One run that uses models: its models, counts and errors, and its record in the store."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from factstore.apply import held
from factstore.apply.applier import Applier
from factstore.errors import NotFoundError
from factstore.jobs import claims
from factstore.jobs.paid_day import PaidDay
from factstore.jobs.shared_run import SharedRun
from factstore.ledger.writer import Ledger
from factstore.models.base import Model, ModelError, Stopped
from factstore.models.chain import Chain
from factstore.models.meter import Meter
from factstore.models.specs import Spec, is_named, resolve
from factstore.records import Event, Proposal, Report
from factstore.runtime import Runtime
from factstore.storage.database import Database, Tx
from factstore.storage.tables import bookmarks, proposals, runs, work
from factstore.storage.tables.schemaless import SchemalessModels
from factstore.text.ids import new_id

Judged = TypeVar("Judged", Proposal, Event)

_COUNTS = (
    "messages",
    "added",
    "reinforced",
    "superseded",
    "archived",
    "connected",
    "rejected",
    "episodes",
    "promoted",
)


class RunContext:
    """What the stages of a run share. A dry run writes to `scratch`, and only reads `runtime.db`."""

    def __init__(
        self,
        runtime: Runtime,
        cancel: threading.Event | None,
        scratch: Database | None = None,
        shared: SharedRun | None = None,
    ) -> None:
        self.runtime, self.db, self.settings = runtime, scratch or runtime.db, runtime.settings
        self.run = ""  # its id, once it is `running`
        self.sessions: set[str] | None = None  # those that the user chose; None for all
        self.shared = shared = shared or SharedRun()
        others = [store for store in shared.stores if store != runtime.db.backend.location]
        self.meter = Meter(
            self.settings, cancel or threading.Event(), PaidDay(self.db, others), shared.meters
        )
        shared.meters.append(self.meter)
        self.chain = self.episode_chain = Chain([], self.settings, self.meter)
        self.progress: Callable[[int], object] = lambda _: None  # is told how many messages each window had
        self.wrap_model: Callable[[Model], Model] = lambda model: model
        self.errors: list[str] = []
        self.notes: list[str] = []
        self.stopped: Stopped | None = None
        self.outages_ruled_out = 0  # requests that failed although their model was up
        self._counts: Counter[str] = Counter()
        self._counting = threading.Lock()

    def chain_of(self, specs: Sequence[Spec], *, read_only: bool = False) -> Chain:
        """Return the models that can be set up. A missing one is an error only if the user named it."""
        with self.db.read() as tx:
            used_before = bookmarks.get(tx).model
        models = []
        for spec in specs:
            try:
                if model := resolve(spec, self.settings, used_before):
                    models.append(self.wrap_model(model))
            except ModelError as error:
                if is_named(spec):
                    self.errors.append(str(error))
                else:
                    self.notes.append(f"No model was found. {error}")
        return Chain(models, self.settings, self.meter, None if read_only else SchemalessModels(self.db))

    def works_on(self, session: str | None) -> bool:
        return self.sessions is None or session in self.sessions

    def to_judge(self, waiting: Iterable[Judged]) -> Iterator[tuple[Judged, bool]]:
        """Yield what the chosen sessions have for the judge, and whether its bookmark may move up to that.

        The bookmark must not pass another session's. Beyond one, only what this run made is sure to be new.
        """
        in_order = True
        for each in waiting:
            in_order = in_order and self.works_on(each.session)
            if in_order or each.run == self.run:
                yield each, in_order

    def count(self, counts: Mapping[str, int]) -> None:
        """Add committed changes to the report. Any thread may call it."""
        with self._counting:
            self._counts.update(counts)

    def _stop_if_scope_is_gone(self, tx: Tx) -> None:
        """The run's own record went with it, so nothing more may be written in its name."""
        if not runs.exists(tx, self.run):
            raise Stopped(f"The scope {tx.scope!r} was erased or merged into another during the run.")

    def applier(self, tx: Tx, author: str, session: str | None) -> Applier:
        self._stop_if_scope_is_gone(tx)
        return Applier(Ledger(tx, self.run, author, session), self.settings, self.runtime.working_tree)

    @contextmanager
    def applying(self, author: str, session: str | None) -> Iterator[Applier]:
        """Open a write transaction, and count its changes once they are committed."""
        with self.db.write() as tx:
            yield (applier := self.applier(tx, author, session))
        self.count(applier.counts)

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """End the block at a limit, a cancellation or the end of the scope, and keep the reason for the report."""
        try:
            try:
                yield
            except NotFoundError:
                with self.db.read() as tx:
                    self._stop_if_scope_is_gone(tx)
                raise
        except Stopped as stop:
            self.stopped = self.stopped or stop

    @contextmanager
    def running(self, kind: str) -> Iterator[None]:
        """Record the run and what it spent, however it ends."""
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
            problems = self.notes if chain.live else self.errors  # no error, if a fallback took over
            problems.extend(map(str, chain.down.values()))
        if self.stopped:
            message = self.db.redact(f"{self.stopped} The rest stays pending.")
            if self.stopped.by_limit and self.meter.timed_out_unanswered:
                self.errors.append(f"No call was answered. {message}")
            elif self.stopped.by_limit:
                self.meter.warn(message)
            else:
                self.errors.append(message)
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
        counts: dict[str, Any] = {name: self._counts[name] for name in _COUNTS}
        with self.db.read() as tx:
            proposed = proposals.of_run(tx, self.run)
            return Report(
                run=self.run,
                model=self.model,
                **counts,
                held=len(held.waiting(tx, proposed)),
                **self._spent(),
                pending=work.pending(tx),
                parked=work.parked(tx),
                errors=self.errors,
                warnings=self.meter.warnings,
                notes=list(dict.fromkeys(map(self.db.redact, self.notes))),
                proposals=proposed,
            )
