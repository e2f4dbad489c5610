"""One extraction: read transcripts in, do each kind of pending job, and report."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from math import inf
from pathlib import Path
from typing import Any, Self

from factstore.agents import AGENTS
from factstore.apply import branching
from factstore.clock import EARLIEST
from factstore.config import Settings
from factstore.errors import BadInputError, NotFoundError
from factstore.extraction.applying_rules import learn_by_rules
from factstore.extraction.dry_run import Listener, about_the_judge, as_estimate
from factstore.extraction.episodes import narrate, narrate_by_template
from factstore.extraction.judging.judge import Judge
from factstore.extraction.judging.stage import choose_judge, goes_first, judging_waits, take_turn
from factstore.extraction.promotion import promote, promotion_waits
from factstore.extraction.pruning import prune_to_ceilings, pruning_waits
from factstore.extraction.windows import learn
from factstore.ingest.discovering import read_project
from factstore.ingest.intake import Intake
from factstore.ingest.retention import expire
from factstore.jobs import pace
from factstore.jobs.run import RunContext
from factstore.jobs.shared_run import SharedRun
from factstore.models.base import Stopped
from factstore.models.specs import Spec, is_named, listed
from factstore.project.locations import PathLike
from factstore.records import Planned, Report
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.maintenance import scratch
from factstore.storage.tables import bookmarks, messages, sessions, work
from factstore.text.normalise import counted, session_name, shorten
from factstore.text.times import parse_since
from factstore.transcripts import message_list
from factstore.vectors.index import VectorIndex

Progress = Callable[[int, int], object]  # messages read by the model, and all that were pending

_WINDOWS_A_TURN = 2
_FEW_SESSIONS, _FEW_MESSAGES = 4, 200  # the most of a backlog that is read oldest first


@dataclass(frozen=True, slots=True)
class ExtractOptions:
    """What an extraction was asked to do."""

    models: Sequence[Spec]
    episode_models: Sequence[Spec]
    judges: Sequence[Spec] = ()  # none given: the model itself
    paths: Sequence[Path] = ()
    sessions: Sequence[str] | None = None  # none given: those of `paths`, or else all
    discover: bool = False
    since: datetime | None = None
    retry: bool = False
    dry_run: bool = False
    progress: Progress | None = None
    turn: Sequence[str] = ()  # a worker's: only these sessions, and a few windows of each
    shared: SharedRun | None = None  # with the other projects of the run

    @classmethod
    def of(
        cls,
        settings: Settings,
        model: object = None,
        episode_model: object = None,
        judge: object = None,
        *,
        paths: PathLike | Iterable[PathLike] = (),
        session: str | Iterable[str] | None = None,
        since: str | date | None = None,
        **others: Any,
    ) -> Self:
        """Read the arguments of `FactStore.extract`. Take the models from the settings, where none are given."""
        if len(judges := listed(judge or settings.judge)) > 1:
            raise BadInputError("A judge has no fallback: what it cannot be asked waits for it. Name one.")
        named = [session] if isinstance(session, str) else session
        return cls(
            listed(model or settings.model),
            listed(episode_model or settings.episode_model),
            judges,
            [Path(p).expanduser() for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)],
            None if named is None else list(map(session_name, named)),
            since=parse_since(since) if since else None,
            **others,
        )


def extract(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None = None) -> Report:
    if options.dry_run:
        return _dry_run(runtime, options, cancel)
    context = RunContext(runtime, cancel, shared=options.shared)
    _choose_sessions(context, options, _read_in(context, options))
    branching.follow_for_pending_messages(runtime)
    return _process_pending(context, options)


def _dry_run(runtime: Runtime, options: ExtractOptions, cancel: threading.Event | None) -> Report:
    settings = replace(runtime.settings, global_memory=False, ceilings={}, retention_days=None)
    runtime = replace(runtime, settings=settings, vectors=VectorIndex(None))
    planned: list[Planned] = []
    with scratch.scratch_copy(runtime.db, _sessions_in_play(runtime, options, cancel)) as copy:
        context = RunContext(runtime, cancel, copy, options.shared)
        context.wrap_model = lambda model: Listener(model, planned)
        _choose_sessions(context, options, _read_in(context, options))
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
        _read_in(RunContext(runtime, cancel, empty), options)
        with runtime.db.read() as tx, empty.read() as incoming:
            return pending | scratch.sessions_related_to(tx, incoming)


def why_not_discover(runtime: Runtime) -> str | None:
    """Keep the developer's coding sessions out of the memory of an app's user."""
    if runtime.settings.personal:
        return "This store is about people"
    if runtime.db.scope == "default":
        return None
    with runtime.db.read() as tx:
        agents = sessions.agents(tx)
    # A store of people may have no record of being one, so go by what the scope holds.
    if message_list.AGENT in agents and agents.isdisjoint(AGENTS):
        return f"The scope {runtime.db.scope!r} holds an app's conversations"
    return None


def _read_in(context: RunContext, options: ExtractOptions) -> set[str]:
    """Ingest the transcripts, and return the sessions that they hold."""
    reason = why_not_discover(context.runtime) if options.discover else None
    intake = Intake(context.db, options.since, context.meter.cancel)
    if options.paths:
        intake.read_paths(options.paths)
    if reason:
        context.notes.append(f"{reason}, so no coding agent's sessions were looked for.")
    elif options.discover:
        read_project(intake, context.runtime.project, context.runtime.environment, context.shared.survey)
    context.errors += intake.errors
    context.notes += intake.notes
    if intake.unknown:
        kinds = ", ".join(
            f"{shorten(kind, 40) or 'untyped'} ({n})" for kind, n in intake.unknown.most_common(5)
        )
        context.notes.append(f"Passed over records of unknown types: {kinds}.")
    return intake.in_files


def _choose_sessions(context: RunContext, options: ExtractOptions, in_files: set[str]) -> None:
    """Keep the run to the sessions that were named, by their ids or by their files."""
    if options.sessions is not None:
        with context.runtime.db.read() as tx:
            for session in options.sessions:
                if session not in in_files and not sessions.exists(tx, session):
                    raise NotFoundError(f"There is no session {session!r}. `sessions` lists them.")
        context.sessions = set(options.sessions)
    elif options.paths and not options.discover:
        context.sessions = in_files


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
