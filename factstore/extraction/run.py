"""One extraction, from what is pending to the report."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from factstore.config import Settings
from factstore.extraction.context import Context
from factstore.extraction.learning import MOST_FAILURES_IN_A_ROW, learn, learn_by_rules
from factstore.extraction.narration import narrate, narrate_by_template
from factstore.ingest.intake import Intake
from factstore.ingest.retention import expire
from factstore.models.base import Model, ModelError
from factstore.models.chain import Chain
from factstore.models.specs import Spec, resolve
from factstore.records import Report, now
from factstore.storage import messages, runs, state, work
from factstore.storage.database import Database, Tx
from factstore.text.normalise import counted, shorten

Progress = Callable[[int, int], object]  # messages read by the model, and all that were pending

_COUNTS = ("added", "reinforced", "superseded", "archived", "connected", "held", "rejected", "episodes")
_SHORT_BACKLOG = 200  # messages


def extract(
    db: Database,
    settings: Settings,
    specs: Sequence[Spec],
    intake: Intake,
    *,
    retry: bool,
    progress: Progress | None,
) -> Report:
    with db.write() as tx:
        if retry:
            work.unpark(tx)
        run, sessions, advance = runs.start(tx, "extract"), _agenda(tx), _counter(tx, progress)
        new, used_before = messages.count(tx, after=state.get(tx, "reported") or 0), state.get(tx, "model")
        state.put(tx, "reported", messages.last_id(tx))
    models = _resolve(specs, settings, used_before, intake.notes) if sessions else []
    chain = Chain(models, settings.call_timeout, threading.Event())
    context = Context(db, settings, run, chain, advance, Counter(messages=new), intake.errors, intake.notes)
    if intake.unknown:
        kinds = ", ".join(
            f"{shorten(kind, 40) or 'untyped'} ({n})" for kind, n in intake.unknown.most_common(5)
        )
        context.notes.append(f"Passed over records of unknown types: {kinds}.")
    advance(0)
    _ask_models(context, sessions)
    # A model that answers with a notice was reached: the rules stand in only for one that was not.
    if not chain.live and all(error.fault != "notice" for error in chain.down.values()):
        learn_by_rules(context)
    narrate_by_template(context)
    days = settings.retention_days
    if days and (dropped := expire(db, days, model_expected=bool(models or used_before))):
        context.notes.append(f"Dropped {counted(dropped, 'message')} older than {counted(days, 'day')}.")
    return _finish(context, wanted_model="none" not in specs)


def _counter(tx: Tx, progress: Progress | None) -> Callable[[int], None]:
    done, total = 0, work.pending_messages(tx) if progress else 0

    def advance(messages: int) -> None:
        nonlocal done
        done = min(done + messages, total)
        if progress:
            progress(done, total)

    return advance


def _resolve(
    specs: Sequence[Spec], settings: Settings, used_before: str | None, notes: list[str]
) -> list[Model]:
    models = []
    for spec in specs:
        try:
            if model := resolve(spec, settings, used_before):
                models.append(model)
        except ModelError as error:
            notes.append(f"No model was found. {error}")
    return models


def _agenda(tx: Tx) -> list[str]:
    """The sessions that have work for a model. A short backlog is read in the order it was said."""
    waiting = work.waiting(tx, "window")
    if len(waiting) > 4 or sum(size for _, size in waiting) > _SHORT_BACKLOG:
        waiting.reverse()  # the newest work must not wait behind a long one
    return list(dict.fromkeys(session for session, _ in waiting + work.waiting(tx, "episode")[::-1]))


def _ask_models(context: Context, sessions: list[str]) -> None:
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


def _overdue(tx: Tx) -> list[str]:
    """Once a day, since `auto` finding no model is no error, and cron would never tell."""
    since, model, day_ago = work.waiting_since(tx), state.get(tx, "model"), now() - timedelta(days=1)
    if not (model and since and since < day_ago and (state.get(tx, "warned") or 0) < day_ago.timestamp()):
        return []
    state.put(tx, "warned", now().timestamp())
    return [
        f"Conversations have waited for a model since {since:%Y-%m-%d} (last used: {model}). See `factstore status`."
    ]


def _finish(context: Context, *, wanted_model: bool) -> Report:
    chain = context.chain
    (context.notes if chain.live else context.errors).extend(map(str, chain.down.values()))
    errors = list(dict.fromkeys(map(context.db.redact, context.errors)))
    model = chain.answered or (chain.models[0].name if chain.models else "none")
    with context.db.write() as tx:
        runs.finish(tx, context.run, model, errors)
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
            errors=errors,
            warnings=_overdue(tx) if wanted_model and not chain.live else [],
            notes=[context.db.redact(note) for note in context.notes],
            proposals=runs.proposals_of(tx, context.run),
        )
