"""Lessons that hold beyond the project, rewritten into the user's global store."""

import re
from contextlib import closing
from dataclasses import replace

from factstore.actions import Action, Archive, Observe, Supersede
from factstore.apply.applier import Applier
from factstore.extraction.parsing import read_actions
from factstore.jobs import claims, prompts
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


def promote(context: RunContext, project: Project) -> None:
    """Two stores cannot commit together, so the global one records how far it has read this one's events."""
    with closing(open_backend(global_store())) as backend:
        shared = Database(backend, "default", context.db.redact)
        while context.chain.live and (job := _claim(context)):
            with context.holding(job):
                _promote_next(context, shared, project, job)


def _claim(context: RunContext) -> Job | None:
    with context.db.write() as tx:
        job = next(
            (job for job in work.of_kind(tx, "promotion") if not job.parked and job.run != context.run), None
        )
        if job is None or claims.is_held(tx, job):
            return None
        if bookmarks.get(tx).store_id is None:
            bookmarks.change(tx, store_id=new_id())
        claims.hold(tx, job, context.run, context.chain.longest_wait)
        return job


def _promote_next(context: RunContext, shared: Database, project: Project, job: Job) -> None:
    sections = "; ".join(context.settings.sections)
    free, reply_tokens = context.room(prompts.chat("promote", [], sections=sections))
    location = context.db.backend.location
    name = str(project.root if location == project.store else location)
    with context.db.read() as tx, shared.read() as shared_tx:
        mark = str(bookmarks.get(tx).store_id)
        learned = _learned(tx, name, max(job.first, bookmarks.promoted_until(shared_tx, mark) + 1), job.last)
        pieces = fit(learned[:30], free // 2, str) or learned[:1]
        related = by_words(shared_tx, " ".join(piece.text for piece in pieces), 50) + facts.newest(
            shared_tx, 20
        )
    done = pieces[-1].message.id if len(pieces) < len(learned) else job.last
    checked, author = [], ""
    if pieces:
        window = Window(
            name, [], pieces, fit({fact.id: fact for fact in related}.values(), free // 3, fact_line)
        )
        data = [
            prompts.block("stored-facts", map(fact_line, window.facts)) or "No facts are stored yet.",
            prompts.block("learned-in-the-project", (f"- {for_model(piece.text)}" for piece in pieces)),
        ]
        try:
            parsed = context.chain.ask(
                prompts.chat("promote", data, sections=sections), reply_tokens, read_actions
            )
            if parsed.failure:
                raise ModelError(parsed.failure, "refused")
        except ModelError as error:
            _fail(context, job, error)
            return
        checked = [(action, _check(action, window, project)) for action in parsed.actions]
        author = parsed.model
    with context.db.write() as tx:  # held over the global store's commit, so that no `forget` comes between
        if (held := claims.release(tx, job, context.run)) is None:
            return
        with shared.write() as shared_tx:
            if pieces and bookmarks.promoted_until(shared_tx, mark) < done:
                ledger = Ledger(shared_tx, runs.single(shared_tx, "promote"), author, name)
                applier = Applier(ledger, context.settings)
                applier.apply(checked)
                bookmarks.set_promoted_until(shared_tx, mark, done)
                context.counts["promoted"] += sum(
                    applier.counts[n] for n in ("added", "reinforced", "superseded")
                )
        if held.last > done:
            work.change(tx, job.id, first=done + 1, run=None, tries=0, error=None)
        else:
            work.remove(tx, job.id)


def _learned(tx: Tx, name: str, first: int, last: int) -> list[Piece]:
    """The active facts that a range of events stated, as if the project had said them."""
    stated = {event.subject: event.id for event in events.between(tx, first, last) if event.verb == "state"}
    found = [
        (number, facts.get(tx, id, hidden=True)) for id, number in sorted(stated.items(), key=lambda i: i[1])
    ]
    return [
        Piece(
            Message(number, fact.id, name, "user", "prompt", fact.content, None, fact.said_at, None, False),
            0,
            fact.content,
        )
        for number, fact in found
        if fact.status == "active"
    ]


def _check(action: Action, window: Window, project: Project) -> Ruling:
    if isinstance(action, Archive):
        return Ruling("rejected", "one project cannot retire a global fact")
    if isinstance(action, Observe | Supersede):
        named = re.search(rf"\b{re.escape(project.root.name)}\b", action.content, re.IGNORECASE)
        if (named and named[0]) or any("/" in i for i in identifiers(action.content)):
            return Ruling("rejected", "it names the project or a path")
    ruling = check_rewrite(action, window)
    # The project's own words stay in the project, where `forget` can reach them.
    source = next(
        (
            p.message.message_id
            for p in window.pieces
            if ruling.evidence and p.message.id == ruling.evidence.message
        ),
        "",
    )
    return replace(
        ruling, evidence=ruling.evidence and replace(ruling.evidence, quote=PROMOTED_FROM + str(source))
    )


def _fail(context: RunContext, job: Job, error: ModelError) -> None:
    tries = job.tries + error.is_of_the_request
    with context.db.write() as tx:
        if claims.release(tx, job, context.run):
            work.record_failure(tx, job.id, str(error), tries=tries, parked=tries >= _MOST_TRIES)
    context.errors.append(f"The pass for the global store is left pending. {error}")


def promotion_waits(context: RunContext, tx: Tx) -> bool:
    return context.settings.global_memory and any(not job.parked for job in work.of_kind(tx, "promotion"))
