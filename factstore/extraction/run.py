"""An extraction, from reading transcripts in to its report."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import inf
from pathlib import Path
from typing import Any, Self

from factstore.clock import EARLIEST
from factstore.config import Settings
from factstore.errors import FactStoreError
from factstore.extraction import dry_run, pruning
from factstore.extraction.episodes import narrate, narrate_by_template
from factstore.extraction.promotion import promote, promotion_waits
from factstore.extraction.pruning import pruning_waits
from factstore.extraction.windows import learn
from factstore.extraction.without_model import learn_by_rules
from factstore.ingest.discovering import read_project
from factstore.ingest.intake import Intake
from factstore.ingest.retention import expire
from factstore.jobs.run import RunContext
from factstore.models.base import Stopped
from factstore.models.specs import Spec, is_named, listed
from factstore.project.root import Project
from factstore.records import Report
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.maintenance.copying import scratch_copy
from factstore.storage.tables import bookmarks, messages, work
from factstore.text.normalise import counted, shorten
from factstore.vectors.index import VectorIndex

Progress = Callable[[int, int], object]  # messages read by the model, and all that were pending

_WINDOWS_A_TURN = 2
_SHORT_BACKLOG = 200  # messages


@dataclass(frozen=True, slots=True)
class ExtractOptions:
    """What an extraction was asked to do."""

    models: Sequence[Spec]
    episode_models: Sequence[Spec]
    paths: Sequence[Path] = ()
    discover: bool = False
    since: datetime | None = None
    retry: bool = False
    dry_run: bool = False
    progress: Progress | None = None
    turn: Sequence[str] = ()  # a worker's: only these sessions, and a few windows of each

    @classmethod
    def of(
        cls, settings: Settings, model: object = None, episode_model: object = None, **others: Any
    ) -> Self:
        """Take the models from the settings, where none are given."""
        return cls(listed(model or settings.model), listed(episode_model or settings.episode_model), **others)


def extract(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None = None) -> Report:
    with scratch_copy(runtime.db) if options.dry_run else nullcontext(runtime.db) as target:
        vectors = VectorIndex(None) if options.dry_run else runtime.vectors
        context = RunContext(replace(runtime, db=target, vectors=vectors), cancel)
        _read_in(context, options)
        if not options.dry_run:
            return _process_pending(context, options)
        pending, planned = context.report().pending, dry_run.listen(context)
        return dry_run.as_estimate(_process_pending(context, options), planned, pending)


def _read_in(context: RunContext, options: ExtractOptions) -> None:
    intake = Intake(context.db, options.since, context.meter.cancel)
    intake.read_paths(options.paths)
    if options.discover and context.settings.personal:
        context.notes.append("This store is about people, so no coding agent's sessions were looked for.")
    elif options.discover:
        read_project(intake, context.runtime.project, context.runtime.environment)
    context.errors += intake.errors
    context.notes += intake.notes
    if intake.unknown:
        kinds = ", ".join(
            f"{shorten(kind, 40) or 'untyped'} ({n})" for kind, n in intake.unknown.most_common(5)
        )
        context.notes.append(f"Passed over records of unknown types: {kinds}.")


def _process_pending(context: RunContext, options: ExtractOptions) -> Report:
    with context.running("extract"):
        with context.db.write() as tx:
            if options.retry:
                work.unpark(tx)
            context.counts["messages"] = messages.count(tx, after=bookmarks.get(tx).reported)
            bookmarks.change(tx, reported=messages.last_id(tx))
            context.progress = _counter(tx, options.progress)
            sessions, curating = _agenda(tx), promotion_waits(context, tx) or pruning_waits(context, tx)
        if sessions or curating:
            context.chain = context.chain_of(options.models)
            context.episode_chain = (
                context.chain_of(options.episode_models) if options.episode_models else context.chain
            )
        _ask_models(context, list(options.turn) or sessions, _WINDOWS_A_TURN if options.turn else inf)
        with context.stoppable():
            _curate(context, context.runtime.project)
        if context.meter.cancel.is_set():
            context.stopped = context.stopped or Stopped("Cancelled.")
        else:
            _do_without_models(context, model_wanted="none" not in options.models)
            _expire(context, options)
            context.runtime.vectors.catch_up(context.db)
    return context.report()


def _counter(tx: Tx, progress: Progress | None) -> Callable[[int], None]:
    done, total = 0, work.pending_messages(tx) if progress else 0

    def advance(messages: int) -> None:
        nonlocal done
        done = min(done + messages, total)
        if progress:
            progress(done, total)

    return advance


def _agenda(tx: Tx) -> list[str]:
    """The sessions that have work for a model. A short backlog is read in the order it was said."""
    waiting = work.waiting(tx, "window")
    if len(waiting) > 4 or sum(size for _, size in waiting) > _SHORT_BACKLOG:
        waiting.reverse()  # the newest work must not wait behind a long one
    return list(dict.fromkeys(session for session, _ in waiting + work.waiting(tx, "episode")[::-1]))


def _ask_models(context: RunContext, sessions: list[str], most_windows: float) -> None:
    def work_off(session: str) -> None:
        with context.stoppable():
            if context.chain.live and not context.stopped:
                learn(context, session, most_windows)
            if context.episode_chain.live and not context.stopped:
                narrate(context, session)

    context.progress(0)
    if context.settings.parallel == 1:
        for session in sessions:
            work_off(session)
        return
    with ThreadPoolExecutor(context.settings.parallel) as pool:
        try:
            list(pool.map(work_off, sessions))
        except BaseException:
            context.meter.cancel.set()
            raise


def _curate(context: RunContext, project: Project) -> None:
    if context.stopped or not context.chain.live:
        return
    with context.db.read() as tx:
        to_promote, to_prune = promotion_waits(context, tx), pruning_waits(context, tx)
    if to_promote:
        try:
            promote(context, project)
        except FactStoreError as error:
            context.errors.append(f"The pass for the global store is left pending. {error}")
    if to_prune:
        pruning.prune_to_ceilings(context)


def _do_without_models(context: RunContext, *, model_wanted: bool) -> None:
    chain = context.chain
    # A model that answers with a notice or with junk was reached: the rules stand in for one that was not.
    if not chain.live and all(error.fault not in ("notice", "refused") for error in chain.down.values()):
        learn_by_rules(context)
    narrate_by_template(context)
    with context.db.write() as tx:
        used_before = bookmarks.get(tx).model
        if model_wanted and used_before and not chain.live:
            _mention_overdue(context, tx, used_before)


def _expire(context: RunContext, options: ExtractOptions) -> None:
    """A run without a model, such as a hook's, must not drop what waits for the user's."""
    if not (days := context.settings.retention_days):
        return
    with context.db.read() as tx:
        expected = (
            bookmarks.get(tx).model
            or "none" not in options.models
            or any(map(is_named, context.settings.model))
        )
    if dropped := expire(context.db, days, model_expected=bool(expected)):
        context.notes.append(f"Dropped {counted(dropped, 'message')} older than {counted(days, 'day')}.")


def _mention_overdue(context: RunContext, tx: Tx, model: str) -> None:
    """Once a day, since `auto` finding no model is no error, and cron would never tell."""
    since, day_ago = work.waiting_since(tx), tx.clock() - timedelta(days=1)
    if since and since < day_ago and (bookmarks.get(tx).warned_at or EARLIEST) < day_ago:
        bookmarks.change(tx, warned_at=tx.clock())
        warning = f"Conversations have waited for a model since {since:%Y-%m-%d} (last used: {model})."
        context.meter.warn(f"{warning} See `factstore status`.", logging.ERROR)
