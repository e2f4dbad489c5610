"""One extraction: read transcripts in, do each kind of pending job, and report."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from math import inf

from factstore.apply import branching
from factstore.clock import EARLIEST
from factstore.extraction.applying_rules import learn_by_rules
from factstore.extraction.dry_run import Listener, about_the_judge, as_estimate
from factstore.extraction.episodes import narrate, narrate_by_template
from factstore.extraction.judging.judge import Judge
from factstore.extraction.judging.stage import choose_judge, goes_first, judging_waits, take_turn
from factstore.extraction.options import ExtractOptions, Progress
from factstore.extraction.promotion import promote, promotion_waits
from factstore.extraction.pruning import prune_to_ceilings, pruning_waits
from factstore.extraction.reading_in import choose_sessions, read_in
from factstore.extraction.windows import learn
from factstore.ingest.retention import expire
from factstore.jobs import pace
from factstore.jobs.run import RunContext
from factstore.models.base import Stopped
from factstore.models.specs import is_named
from factstore.records import Planned, Report
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.maintenance import scratch
from factstore.storage.tables import bookmarks, messages, work
from factstore.text.normalise import counted
from factstore.vectors.index import VectorIndex

_WINDOWS_A_TURN = 2
_FEW_SESSIONS, _FEW_MESSAGES = 4, 200  # the most of a backlog that is read oldest first


def extract(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None = None) -> Report:
    if options.dry_run:
        return _dry_run(runtime, options, cancel)
    context = RunContext(runtime, cancel, shared=options.shared)
    choose_sessions(context, options, read_in(context, options))
    branching.follow_for_pending_messages(runtime)
    return _process_pending(context, options)


def _dry_run(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None) -> Report:
    settings = replace(runtime.settings, global_memory=False, ceilings={}, retention_days=None)
    runtime = replace(runtime, settings=settings, vectors=VectorIndex(None))
    planned: list[Planned] = []
    with scratch.scratch_copy(runtime.db, _sessions_in_play(runtime, options, cancel)) as copy:
        context = RunContext(runtime, cancel, copy, options.shared)
        context.wrap_model = lambda model: Listener(model, planned)
        choose_sessions(context, options, read_in(context, options))
        pending = context.report().pending
        report = _process_pending(context, replace(options, judges=["none"]))
        if planned and any(map(is_named, options.judges)):
            report = replace(report, notes=[*report.notes, about_the_judge(options.judges[0])])
        return as_estimate(report, planned, pending)


def _sessions_in_play(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None) -> set[str]:
    """Return the stored sessions that a run would touch: pending ones, and those that its transcripts add to.

    The transcripts are read once into an empty copy, only to see which sessions they belong to.
    """
    can_be_read_twice = all(str(path) != "-" and (path.is_file() or path.is_dir()) for path in options.paths)
    with runtime.db.read() as tx:
        if not can_be_read_twice:
            return scratch.all_sessions(tx)
        pending = scratch.pending_sessions(tx)
        if not (options.paths or options.discover) or not messages.last_id(tx):
            return pending
    with scratch.scratch_copy(runtime.db, ()) as empty:
        read_in(RunContext(runtime, cancel, empty), options)
        with runtime.db.read() as tx, empty.read() as incoming:
            return pending | scratch.sessions_related_to(tx, incoming)


def _process_pending(context: RunContext, options: ExtractOptions) -> Report:
    with context.running("extract"):
        with context.db.write() as tx:
            if options.retry:
                _unpark(context, tx)
            context.count({"messages": messages.count(tx, after=bookmarks.get(tx).reported)})
            bookmarks.change(tx, reported=messages.last_id(tx))
            context.progress = _progress_reporter(context, tx, options.progress)
            backlog = _waiting_sessions(tx)
            waiting = list(filter(context.works_on, backlog))
            curating = promotion_waits(context, tx) or pruning_waits(context, tx)
            judging = judging_waits(tx, options.judges)
        if left_out := len(backlog) - len(waiting):
            context.notes.append(
                f"Left {counted(left_out, 'other session')} pending, for an `extract` with no path or session."
            )
        if waiting or curating or judging:
            context.chain = context.chain_of(options.models)
            context.episode_chain = (
                context.chain_of(options.episode_models) if options.episode_models else context.chain
            )
        judge = choose_judge(context, options.judges) if waiting or judging else None
        if waiting and judging and goes_first(context):
            with context.stoppable():
                take_turn(context, options.judges, judge)
        with nullcontext() if left_out else _timed(context, options):
            most_windows = _WINDOWS_A_TURN if options.turn else inf
            _ask_models(context, list(options.turn) or waiting, most_windows, judge)
        with context.stoppable():
            take_turn(context, options.judges, judge)
            _promote_and_prune(context)
        if context.meter.cancel.is_set():
            context.stopped = context.stopped or Stopped("Cancelled.")
        else:
            _do_without_models(context, model_wanted="none" not in options.models)
            _expire(context, options)
            context.runtime.vectors.catch_up(context.db)
    return context.report()


def _unpark(context: RunContext, tx: Tx) -> None:
    if context.sessions is None:
        work.unpark(tx)
    for session in context.sessions or ():
        work.unpark(tx, session)


@contextmanager
def _timed(context: RunContext, options: ExtractOptions) -> Iterator[None]:
    """Say how long the backlog will take, and keep the pace of the block for later estimates."""
    if options.dry_run:
        pace.note_earlier_pace(context)
    if options.dry_run or options.turn or not context.chain.live:
        yield
        return
    stopwatch, report_progress = pace.Stopwatch(context), context.progress

    def advance(messages: int) -> None:
        report_progress(messages)
        if messages:
            stopwatch.window_done()

    context.progress = advance
    yield
    stopwatch.save()


def _progress_reporter(context: RunContext, tx: Tx, progress: Progress | None) -> Callable[[int], None]:
    pending = work.pending_messages(tx) if progress else {}
    done, total = 0, sum(count for session, count in pending.items() if context.works_on(session))

    def advance(messages: int) -> None:
        nonlocal done
        done = min(done + messages, total)
        if progress:
            progress(done, total)

    return advance


def _waiting_sessions(tx: Tx) -> list[str]:
    """Return the sessions that have work for a model. A short backlog is read in the order it was said."""
    waiting = work.waiting(tx, "window")
    if len(waiting) > _FEW_SESSIONS or sum(size for _, size in waiting) > _FEW_MESSAGES:
        waiting.reverse()  # the newest work must not wait behind a long one
    in_order = dict.fromkeys(session for session, _ in waiting + work.waiting(tx, "episode")[::-1])
    failed = {trouble.session for trouble in work.troubles(tx) if not trouble.parked}
    return sorted(in_order, key=lambda session: session in failed)  # what failed must not hold up the rest


def _ask_models(context: RunContext, waiting: list[str], most_windows: float, judge: Judge | None) -> None:
    def process(session: str) -> None:
        with context.stoppable():
            if context.chain.live and not context.stopped:
                learn(context, session, most_windows, judge)
            if context.episode_chain.live and not context.stopped:
                narrate(context, session)

    context.progress(0)
    if context.settings.parallel == 1:
        for session in waiting:
            process(session)
        return
    with ThreadPoolExecutor(context.settings.parallel) as pool:
        try:
            list(pool.map(process, waiting))
        except BaseException:
            context.meter.cancel.set()
            raise


def _promote_and_prune(context: RunContext) -> None:
    if context.stopped or not context.chain.live:
        return
    with context.db.read() as tx:
        to_promote, to_prune = promotion_waits(context, tx), pruning_waits(context, tx)
    if to_promote:
        promote(context)
    if to_prune:
        prune_to_ceilings(context)


def _do_without_models(context: RunContext, *, model_wanted: bool) -> None:
    chain = context.chain
    # The rules stand in only for a model that could not be reached, and not for one that answered badly.
    if not chain.live and all(error.fault not in ("notice", "refused") for error in chain.down.values()):
        with context.stoppable():
            learn_by_rules(context)
    narrate_by_template(context)
    with context.db.write() as tx:
        used_before = bookmarks.get(tx).model
        if model_wanted and used_before and not chain.live:
            _warn_if_overdue(context, tx, used_before)


def _expire(context: RunContext, options: ExtractOptions) -> None:
    """Drop messages older than `retention_days`, but not those that still wait for the user's model."""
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


def _warn_if_overdue(context: RunContext, tx: Tx, model: str) -> None:
    """Warn once a day that work is waiting. That `auto` finds no model is no error, so cron would not tell."""
    since, day_ago = work.waiting_since(tx), tx.clock() - timedelta(days=1)
    if since and since < day_ago and (bookmarks.get(tx).warned_at or EARLIEST) < day_ago:
        bookmarks.change(tx, warned_at=tx.clock())
        warning = f"Conversations have waited for a model since {since:%Y-%m-%d} (last used: {model})."
        context.meter.warn(f"{warning} See `factstore status`.", logging.ERROR)
