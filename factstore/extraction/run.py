"""One extraction, from the transcripts to the report."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from factstore.config import Settings
from factstore.errors import TranscriptError
from factstore.extraction.context import Context
from factstore.extraction.learning import MOST_FAILURES_IN_A_ROW, learn, learn_by_rules
from factstore.extraction.narration import narrate, narrate_by_template
from factstore.ingest import ingest_file
from factstore.models.base import Model, ModelError
from factstore.models.chain import Chain
from factstore.models.specs import Spec, resolve
from factstore.records import Report
from factstore.storage import messages, runs, state, work
from factstore.storage.database import Database, Tx

Progress = Callable[[int, int], object]  # messages read by the model, and all that were pending

_COUNTS = ("added", "reinforced", "superseded", "archived", "connected", "held", "rejected", "episodes")
_SHORT_BACKLOG = 200  # messages


def extract(
    db: Database,
    settings: Settings,
    specs: Sequence[Spec],
    paths: Sequence[Path],
    *,
    retry: bool,
    progress: Progress | None,
) -> Report:
    models, notes = _resolve(db, settings, specs)
    errors = _ingest(db, paths)
    with db.write() as tx:
        chain = Chain(models, settings.call_timeout, threading.Event())
        context = Context(
            db, settings, runs.start(tx, "extract"), chain, _counter(tx, progress), errors=errors, notes=notes
        )
        context.counts["messages"] = messages.count(tx, after=state.get(tx, "reported") or 0)
        state.put(tx, "reported", messages.last_id(tx))
        if retry:
            work.unpark(tx)
    context.progress(0)
    _ask_models(context)
    # A model that answers with a notice was reached: the rules stand in only for one that was not.
    if not chain.live and all(error.fault != "notice" for error in chain.down.values()):
        learn_by_rules(context)
    narrate_by_template(context)
    return _finish(context)


def _counter(tx: Tx, progress: Progress | None) -> Callable[[int], None]:
    done, total = 0, work.pending_messages(tx) if progress else 0

    def advance(messages: int) -> None:
        nonlocal done
        done = min(done + messages, total)
        if progress:
            progress(done, total)

    return advance


def _resolve(db: Database, settings: Settings, specs: Sequence[Spec]) -> tuple[list[Model], list[str]]:
    with db.read() as tx:
        used_before = state.get(tx, "model")
    models, notes = [], []
    for spec in specs:
        try:
            if model := resolve(spec, settings.context_tokens, used_before):
                models.append(model)
        except ModelError as error:
            notes.append(f"No model was found. {error}")
    return models, notes


def _ingest(db: Database, paths: Sequence[Path]) -> list[str]:
    """One unreadable file does not stop the others, but if none can be read there is no run."""
    errors, unreadable = [], []
    for path in paths:
        try:
            errors += ingest_file(db, path).errors
        except TranscriptError as error:
            unreadable.append(str(error))
    if paths and len(unreadable) == len(paths):
        raise TranscriptError("\n".join(unreadable))
    return unreadable + errors


def _ask_models(context: Context) -> None:
    with context.db.read() as tx:
        waiting = work.waiting(tx, "window")
        untold = [session for session, _ in work.waiting(tx, "episode")]
    sessions = [session for session, _ in waiting]
    if len(waiting) > 4 or sum(size for _, size in waiting) > _SHORT_BACKLOG:
        sessions.reverse()  # the newest work must not wait behind a backlog
    sessions = list(dict.fromkeys(sessions + untold[::-1]))
    for session in sessions:
        if not context.chain.live:
            return
        learn(context, session)
        if context.failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
            context.errors.append(
                f"Stopped after {MOST_FAILURES_IN_A_ROW} unusable replies. Try another model."
            )
            return
        narrate(context, session)


def _finish(context: Context) -> Report:
    chain = context.chain
    (context.notes if chain.live else context.errors).extend(map(str, chain.down.values()))
    model = chain.answered or (chain.models[0].name if chain.models else "none")
    with context.db.write() as tx:
        runs.finish(tx, context.run, model, context.errors)
        if chain.answered:
            state.put(tx, "model", chain.answered)
        return Report(
            run=context.run,
            model=model,
            messages=context.counts["messages"],
            model_calls=chain.calls,
            **{name: context.counts[name] for name in _COUNTS},
            pending=work.pending(tx),
            parked=work.parked(tx),
            errors=context.errors,
            notes=context.notes,
            proposals=runs.proposals_of(tx, context.run),
        )
