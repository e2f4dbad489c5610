"""Has a model read a session's pending messages, one window at a time."""

from dataclasses import replace
from typing import NamedTuple

from factstore.apply.applier import Checked, check_all
from factstore.apply.held import hold_if_many_retire
from factstore.config import Settings
from factstore.extraction import form, hints
from factstore.extraction.cutting import cut, earlier_talk, facts_to_show, is_unchanged
from factstore.extraction.global_echoes import reject_global_echoes
from factstore.extraction.judging.judge import Judge
from factstore.extraction.judging.proposals import screen
from factstore.extraction.parsing import Parsed, Unusable, read_actions
from factstore.extraction.small_models import hold_unmarked, in_the_users_words
from factstore.jobs import claims, prompts
from factstore.jobs.call import Call, joined
from factstore.jobs.job import Changed, JobKind, do_next_job
from factstore.jobs.labels import labelled, with_ids
from factstore.jobs.run import RunContext
from factstore.models.base import Form, ModelError
from factstore.storage.database import Tx
from factstore.storage.tables import events, windows, work
from factstore.storage.tables.work import Job
from factstore.text.budget import tokens
from factstore.text.normalise import counted
from factstore.verify.window import Window

_HALVE_AT, _PARK_AT = 2, 5  # failed tries
_LEAST_ROOM = 100  # tokens
_SLOW_WINDOW = 1000  # tokens; if a smaller window times out, the model is down


def learn(context: RunContext, session: str, most_windows: float, judge: Judge | None) -> None:
    """Try each pending window once, in order."""
    kind, tried = _Windows(context, session, judge), 0
    while tried < most_windows and not context.stopped and (done := do_next_job(kind)):
        tried += 1
        context.progress(len(done[0].pieces))


class _Proposed(NamedTuple):
    reply: Parsed
    checked: Checked


class _Windows(JobKind[Window, _Proposed]):
    def __init__(self, context: RunContext, session: str, judge: Judge | None) -> None:
        super().__init__(context, context.chain)
        self._judge = judge
        settings = context.settings
        self._empty = Window(session, [], [], [], settings.personal)
        for_lines, self._for_form = _instructions(settings, prompts.owners_wishes(context.db, settings))
        # Room is left for the longer of the two instructions.
        self._call = Call(
            self.chain, for_lines, fixed=[*_data(self._empty), self._for_form[len(for_lines) :]]
        )
        # The other third is for the stored facts and the earlier talk.
        self._room = max((self._call.room - hints.MOST_TOKENS) * 2 // 3, _LEAST_ROOM)

    def pick(self, tx: Tx) -> tuple[Job, Window] | None:
        while job := self._next_in_order(tx):
            pieces, rest = cut(tx, job, self._room)
            if rest:
                work.split(tx, job, *rest)
            if any(piece.spoken and piece.text.strip() for piece in pieces):
                # A window that keeps failing is sent alone, since the cause may lie in the message before it.
                earlier = earlier_talk(tx, job, pieces[0], self._room // 6) if job.tries < _HALVE_AT else []
                return job, replace(self._empty, earlier=earlier, pieces=pieces)
            work.remove(tx, job.id)  # nobody says anything in it
        return None

    def _next_in_order(self, tx: Tx) -> Job | None:
        jobs = [job for job in work.of_session(tx, self._empty.session) if job.kind == "window"]
        if any(claims.is_held(tx, job) for job in jobs):
            return None
        return next((job for job in jobs if not job.parked and job.run != self.context.run), None)

    def ask(self, job: Job, window: Window) -> _Proposed:
        on_commands = _on_commands(window)
        room = self._room // 3 - (tokens(on_commands) if on_commands else 0)
        window = replace(window, facts=facts_to_show(self.context.runtime, window, room))
        data, likeliest = _data(window), hints.likeliest(window)
        sections, labels = self.context.settings.sections, [*labelled(window.facts)]
        shape = form.schema(sections, labels, len(likeliest), personal=window.personal)
        try:
            reply, _ = self._call.ask(
                data,
                read_actions,
                first_try=job.tries == 0,
                form=Form(shape, self._for_form, joined([*data, hints.paragraph(likeliest)])),
            )
        except Unusable as error:  # its invalid lines are still recorded
            reply = error.parsed
        checked = check_all(with_ids(reply.actions, window.facts), window)
        if reply.is_form and not window.personal:
            checked = in_the_users_words(checked, likeliest, window)
        checked = hold_if_many_retire(reject_global_echoes(self.context.runtime, checked))
        if self._judge and self._judge.is_named:
            checked = screen(self.context, self._judge, checked, window)
        if self._judge and reply.is_form and not window.personal:
            checked = hold_unmarked(checked, likeliest)
        return _Proposed(reply, checked)

    def apply(self, tx: Tx, job: Job, window: Window, proposed: _Proposed) -> Changed:
        if not is_unchanged(tx, window):  # some of it was forgotten while the model read it
            claims.offer_again(tx, job)
            return Changed()
        reply, before = proposed.reply, events.last_id(tx)
        applier = self.context.applier(tx, reply.model, job.session)
        applier.apply(proposed.checked)
        applier.reject_lines(reply.invalid)
        if reply.failure:
            self._count_failed_try(tx, job, window, reply.failure, cut_off=reply.cut_off)
        elif reply.invalid:  # each may have been a fact
            broken = counted(len(reply.invalid), "broken line")
            failure = f"The reply of {reply.model} has {broken}: {reply.invalid[0][1]}."
            self._count_failed_try(tx, job, window, failure, cut_off=False)
        else:
            windows.finish(tx, job, self.context.run)
        learned = applier.counts["added"] or applier.counts["superseded"]
        if learned and self.context.settings.global_memory and tx.scope == "default":
            work.enqueue_promotion(tx, before + 1, events.last_id(tx))
        return Changed(applier.counts)

    def record_failure(self, tx: Tx, job: Job, window: Window, error: ModelError) -> None:
        if error.fault == "too-long" and self._room > _LEAST_ROOM:
            self._room = max(min(self._room // 2, window.tokens), _LEAST_ROOM)
            claims.offer_again(tx, job)
        elif error.is_of_the_request:
            self._count_failed_try(tx, job, window, str(error), cut_off=False)
        else:  # an outage is not the window's fault, and costs it no try
            work.record_failure(tx, job.id, str(error))
            if error.fault == "late" and window.tokens > _SLOW_WINDOW:
                _halve(tx, job, window)

    def _count_failed_try(self, tx: Tx, job: Job, window: Window, failure: str, *, cut_off: bool) -> None:
        tries = job.tries + 1
        work.record_failure(tx, job.id, failure, tries=tries, parked=tries >= _PARK_AT)
        if tries >= _PARK_AT:
            outcome = f"is parked after {tries} tries; `extract --retry` takes it up again"
        else:
            outcome = "stays pending"
            if cut_off or tries >= _HALVE_AT:
                _halve(tx, job, window)
        self.context.errors.append(f"{failure} A window of session {job.session} {outcome}.")

    def note_lost_claim(self, job: Job) -> None:
        self.context.notes.append(
            f"A window of session {job.session} is not counted: memory changed while the model read it, "
            "another run took over, or the connection broke during its commit."
        )


def _halve(tx: Tx, job: Job, window: Window) -> None:
    """Split the job in two. Both halves keep its tries and its error."""
    if (middle := window.middle()) and (failed := work.get(tx, job.id)):
        work.split(tx, failed, *middle)


def _instructions(settings: Settings, wishes: str) -> tuple[str, str]:
    """Return those for a model that answers in JSON lines, and those for one that is held to the schema."""
    profile, first = "_person" if settings.personal else "", settings.sections[0]
    for_rules = settings.find_section("Constraints") or first
    task = prompts.instructions(
        f"extract{profile}", sections="; ".join(settings.sections), for_rules=for_rules
    )
    task += wishes
    in_examples = {
        "section": first,
        "for_rules": for_rules,
        "for_pitfalls": settings.find_section("Known Issues") or first,
    }
    return task + prompts.instructions("lines"), task + prompts.instructions(f"form{profile}", **in_examples)


def _on_commands(window: Window) -> str:
    has_commands = not window.personal and any(piece.succeeded for piece in window.pieces)
    return prompts.instructions("commands").strip() if has_commands else ""


def _data(window: Window) -> list[str]:
    return [
        prompts.stored_facts(window.facts),
        prompts.block("earlier", window.earlier),
        prompts.block("conversation", window.pieces),
        _on_commands(window),
        "Which rules, decisions and lasting facts were stated? Reply now, in JSON.",
    ]
