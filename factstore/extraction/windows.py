"""Works off a session's pending messages with a model, window by window."""

from math import inf

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from factstore.apply.applier import check_all
from factstore.apply.changes import Pair
from factstore.errors import Interrupted
from factstore.extraction.cutting import cut, earlier_talk, is_unchanged, with_facts
from factstore.extraction.judging import second_opinion
from factstore.extraction.parsing import Parsed, Unusable, read_actions
from factstore.jobs import claims, prompts
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.storage.database import Tx
from factstore.storage.tables import events, windows, work
from factstore.storage.tables.work import Job
from factstore.verify.window import Window

MOST_TRIES = 5  # a window is halved from its second failure on, and parked at this one
_LEAST_ROOM = 100  # tokens
_SLOW_WINDOW = 1000  # tokens; a smaller window that is late says that the model is down


def learn(context: RunContext, session: str, most: float = inf) -> None:
    """Each window is tried once in a run, in order. No lock is held while the model reads."""
    sections = context.settings.sections
    free, reply_tokens = context.room(
        prompts.for_window(Window(session, [], [], [], context.settings.personal), sections)
    )
    room = max(free * 2 // 3, _LEAST_ROOM)  # the rest is for the stored facts and the earlier talk
    pairs: list[Pair] = []
    while context.chain.live and (most := most - 1) >= 0:
        with context.db.write() as tx:
            claimed = _claim(context, tx, session, room)
        if claimed is None:
            break
        job, window = claimed
        with context.holding(job):
            window = with_facts(context.runtime, window, room)
            try:
                parsed = context.chain.ask(
                    prompts.for_window(window, sections), reply_tokens, read_actions, fair=job.tries == 0
                )
            except Unusable as error:
                _settle(context, job, window, error.parsed)
            except ModelError as error:
                if error.fault == "too-long" and room > _LEAST_ROOM:
                    room = max(min(room // 2, window.tokens), _LEAST_ROOM)
                    _give_back(context, job)
                else:
                    _fail(context, job, window, error)
            else:
                pairs += _settle(context, job, window, parsed)
        context.progress(len(window.pieces))
    second_opinion(context, session, pairs)


def _claim(context: RunContext, tx: Tx, session: str, room: int) -> tuple[Job, Window] | None:
    while True:
        jobs = [job for job in work.of_session(tx, session) if job.kind == "window"]
        job = next((job for job in jobs if not job.parked and job.run != context.run), None)
        if job is None or any(claims.is_held(tx, job) for job in jobs):
            return None
        pieces, rest = cut(tx, job, room)
        if rest:
            work.split(tx, job, *rest)
        if any(piece.spoken and piece.text.strip() for piece in pieces):
            claims.hold(tx, job, context.run, context.chain.longest_wait)
            # What keeps failing goes alone, since the cause may lie in the message before it.
            earlier = earlier_talk(tx, job, pieces[0], room // 6) if job.tries < 2 else []
            return job, Window(session, earlier, pieces, [], context.settings.personal)
        work.remove(tx, job.id)


@retry(retry=retry_if_exception_type(Interrupted), stop=stop_after_attempt(3), reraise=True)
def _settle(context: RunContext, job: Job, window: Window, parsed: Parsed) -> list[Pair]:
    """A reply's changes and its window's being done commit together. Its claim makes a second try safe."""
    checked = check_all(parsed.actions, window)
    with context.applying(parsed.model, job.session) as applier:
        tx = applier.ledger.tx
        if (held := claims.release(tx, job, context.run)) is None:
            context.notes.append(
                f"A window of session {job.session} is not counted: "
                "memory changed while the model read it, another run took over, or its commit's answer was lost."
            )
            return []
        if not is_unchanged(tx, window):  # some of it was forgotten while the model read it
            work.change(tx, job.id, run=None)
            return []
        before = events.last_id(tx)
        applier.apply(checked)
        applier.reject_lines(parsed.invalid)
        if parsed.failure:
            _count_try(context, tx, held, window, parsed.failure, halve=parsed.cut_off)
        else:
            windows.finish(tx, held, context.run)
        learned = applier.counts["added"] or applier.counts["superseded"]
        if learned and context.settings.global_memory and tx.scope == "default":
            work.enqueue_promotion(tx, before + 1, events.last_id(tx))
        return applier.changes.pairs


def _fail(context: RunContext, job: Job, window: Window, error: ModelError) -> None:
    with context.db.write() as tx:
        if (held := claims.release(tx, job, context.run)) is None:
            return
        if error.is_of_the_request:
            _count_try(context, tx, held, window, str(error), halve=False)
            return
        work.record_failure(tx, job.id, str(error))  # an outage is no fault of the window's
        if error.fault == "late" and window.tokens > _SLOW_WINDOW and (middle := window.middle()):
            work.split(tx, held, *middle)


def _give_back(context: RunContext, job: Job) -> None:
    with context.db.write() as tx:
        if claims.release(tx, job, context.run):
            work.change(tx, job.id, run=None)


def _count_try(context: RunContext, tx: Tx, job: Job, window: Window, failure: str, *, halve: bool) -> None:
    tries = job.tries + 1
    work.record_failure(tx, job.id, failure, tries=tries, parked=tries >= MOST_TRIES)
    if tries >= MOST_TRIES:
        fate = f"is parked after {tries} tries; `extract --retry` takes it up again"
    else:
        fate = "stays pending"
        if (halve or tries > 1) and (middle := window.middle()) and (failed := work.get(tx, job.id)):
            work.split(tx, failed, *middle)
    context.errors.append(f"{failure} A window of session {job.session} {fate}.")
