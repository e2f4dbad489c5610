"""Has a model rewrite the lessons that hold beyond the project, for the user's global store."""

import re
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from factstore.actions import Action, Archive, Observe, Supersede
from factstore.apply.applier import Applier, Checked
from factstore.errors import FactStoreError
from factstore.extraction.parsing import read_actions
from factstore.jobs import claims, prompts
from factstore.jobs.call import Call
from factstore.jobs.job import Changed, JobKind, do_next_job
from factstore.jobs.labels import with_ids
from factstore.jobs.run import RunContext
from factstore.ledger.writer import Ledger
from factstore.models.base import ModelError
from factstore.project.places import global_store
from factstore.project.root import Project
from factstore.recall.facts import by_words
from factstore.records import PROMOTED_FROM, Message
from factstore.storage.database import Database, Tx, open_backend
from factstore.storage.tables import bookmarks, events, facts, runs, work
from factstore.storage.tables.work import Job
from factstore.text.budget import fit
from factstore.text.escaping import for_model
from factstore.text.identifiers import identifiers
from factstore.text.ids import new_id
from factstore.verify.checks import Ruling, check_rewrite
from factstore.verify.window import Piece, Window, fact_line

_MOST_TRIES = 3
_MOST_LESSONS = 30  # in one request
_CLOSEST_FACTS, _NEWEST_FACTS = 50, 20  # of the global store, to show with them
_LEFT_PENDING = "The pass for the global store is left pending."


def promotion_waits(context: RunContext, tx: Tx) -> bool:
    return context.settings.global_memory and any(not job.parked for job in work.of_kind(tx, "promotion"))


def promote(context: RunContext) -> None:
    """Do all pending promotions. A global store that cannot be used is an error in the report."""
    try:
        with closing(open_backend(global_store())) as backend:
            shared = Database(backend, "default", context.db.redact, clock=context.db.clock)
            kind = _Promotions(context, shared)
            while do_next_job(kind):
                pass
            context.runtime.vectors.for_another_store().catch_up(shared, "facts")  # its readers never write
    except FactStoreError as error:
        context.errors.append(f"{_LEFT_PENDING} {error}")


class _Lessons(NamedTuple):
    until: int  # the last event of this store that they cover
    checked: Checked
    author: str | None  # None if there was nothing to ask about


class _Promotions(JobKind[str, _Lessons]):
    """A job is a range of this store's events. Its input is the id by which the global store knows this one.

    Two stores cannot commit together, so the global one records how far it has read this one's events.
    """

    def __init__(self, context: RunContext, shared: Database) -> None:
        super().__init__(context, context.chain)
        self._shared, self._project = shared, context.runtime.project
        location = context.db.backend.location
        self._source = str(self._project.root if self._project.is_stored_at(location) else location)

    def pick(self, tx: Tx) -> tuple[Job, str] | None:
        jobs = work.of_kind(tx, "promotion")
        job = next((job for job in jobs if not job.parked and job.run != self.context.run), None)
        if job is None or claims.is_held(tx, job):
            return None
        if (store_id := bookmarks.get(tx).store_id) is None:
            bookmarks.change(tx, store_id=(store_id := new_id()))
        return job, store_id

    def ask(self, job: Job, store_id: str) -> _Lessons:
        call = Call(
            self.chain, prompts.instructions("promote", sections="; ".join(self.context.settings.sections))
        )
        with self.context.db.read() as tx, self._shared.read() as shared:
            first = max(job.first, bookmarks.promoted_until(shared, store_id) + 1)
            learned = _learned(tx, self._source, first, job.last)
            if not learned:
                return _Lessons(job.last, [], None)
            pieces = fit(learned[:_MOST_LESSONS], call.room // 2, str) or learned[:1]
            related = by_words(shared, " ".join(piece.text for piece in pieces), _CLOSEST_FACTS)
            related += facts.newest(shared, _NEWEST_FACTS)
        shown = fit({fact.id: fact for fact in related}.values(), call.room // 3, fact_line)
        lessons = prompts.block("learned-in-the-project", (f"- {for_model(piece.text)}" for piece in pieces))
        reply, author = call.ask([prompts.stored_facts(shown), lessons], read_actions)
        if reply.failure:
            raise ModelError(reply.failure, "refused")
        window = Window(self._source, [], pieces, shown)
        until = pieces[-1].message.id if len(pieces) < len(learned) else job.last
        return _Lessons(
            until,
            [(action, _check(action, window, self._project)) for action in with_ids(reply.actions, shown)],
            author,
        )

    def apply(self, tx: Tx, job: Job, store_id: str, lessons: _Lessons) -> Changed:
        # `tx` stays open over the global store's commit, so that no `forget` can come in between.
        if lessons.author:
            self.context.count({"promoted": self._write_global_store(store_id, lessons)})
        if job.last > lessons.until:
            work.change(tx, job.id, first=lessons.until + 1, tries=0, error=None)
            claims.offer_again(tx, job)
        else:
            work.remove(tx, job.id)
        return Changed()

    def _write_global_store(self, store_id: str, lessons: _Lessons) -> int:
        """Commit the lessons, unless an earlier try did. Return how many facts they changed."""
        with self._shared.write() as tx:
            if bookmarks.promoted_until(tx, store_id) >= lessons.until:
                return 0
            applier = Applier(
                Ledger(tx, runs.single(tx, "promote"), lessons.author, self._source), self.context.settings
            )
            applier.apply(lessons.checked)
            bookmarks.set_promoted_until(tx, store_id, lessons.until)
        return sum(applier.counts[name] for name in ("added", "reinforced", "superseded"))

    def record_failure(self, tx: Tx, job: Job, store_id: str, error: ModelError) -> None:
        tries = job.tries + 1 if error.is_of_the_request else job.tries
        work.record_failure(tx, job.id, str(error), tries=tries, parked=tries >= _MOST_TRIES)
        self.context.errors.append(f"{_LEFT_PENDING} {error}")


def _learned(tx: Tx, name: str, first: int, last: int) -> list[Piece]:
    """Return the active facts that a range of events stated or merged, as messages that a model can quote."""
    # What came with a clone or a teammate's file must not reach the user's other projects.
    stated = {
        e.subject: e.id
        for e in events.between(tx, first, last)
        if e.verb in ("state", "merge") and not e.imported
    }
    found = [
        (number, facts.get(tx.on(None), id, hidden=True))
        for id, number in sorted(stated.items(), key=lambda i: i[1])
    ]
    return [
        Piece(
            Message(number, fact.id, name, "user", "prompt", fact.content, None, fact.said_at, None, False),
            0,
            fact.content,
        )
        for number, fact in found
        if fact.status == "active" and not (fact.given_path or fact.expires_at)
    ]


def _check(action: Action, window: Window, project: Project) -> Ruling:
    if isinstance(action, Archive):
        return Ruling("rejected", "one project cannot retire a global fact")
    if isinstance(action, Observe | Supersede):
        named = re.search(rf"\b{re.escape(project.root.name)}\b", action.content, re.IGNORECASE)
        if (named and named[0]) or any("/" in i for i in identifiers(action.content)):
            return Ruling("rejected", "it names the project or a path")
    ruling = check_rewrite(action, window)
    if ruling.evidence is None:
        return ruling
    # Cite the project's fact by its id. Its words stay in the project, where `forget` can reach them.
    source = {piece.message.id: piece.message.message_id for piece in window.pieces}[ruling.evidence.message]
    return replace(ruling, evidence=replace(ruling.evidence, quote=f"{PROMOTED_FROM}{source}"))
