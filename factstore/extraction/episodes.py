"""One episode a session: by a model once its windows are done, and until then by the template."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from factstore.extraction import template
from factstore.extraction.parsing import read_episode
from factstore.jobs import claims, prompts
from factstore.jobs.run import RunContext
from factstore.models.base import Chat, ModelError
from factstore.records import SPEECH, TEMPLATE, Message, Session
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, messages, sessions, work
from factstore.storage.tables.work import Job
from factstore.text.budget import fit, head, tokens
from factstore.text.escaping import for_model
from factstore.verify.window import Piece

_LIVE = timedelta(minutes=30)  # since a session's last message
_MOST_ROOM = 5000  # tokens; a short narrative gains nothing from more


def narrate(context: RunContext, session: str) -> None:
    free, reply_tokens = context.room(prompts.chat("episode", []), context.episode_chain)
    with context.db.write() as tx:
        claimed = _claim(context, tx, session)
    if claimed is None:
        return
    job, story, talk = claimed
    with context.holding(job):
        try:
            (title, narrative), author = context.episode_chain.ask(
                _request(story, talk, min(free * 4 // 5, _MOST_ROOM)),
                reply_tokens,
                lambda reply: (read_episode(reply), reply.model),
            )
        except ModelError as error:
            _fail(context, job, error)
            return
        with context.db.write() as tx:
            held = claims.release(tx, job, context.run)
            if (
                held and messages.talk(tx, session, 0, job.last) == talk
            ):  # else some of it was forgotten meanwhile
                episodes.put(
                    tx,
                    session,
                    title=title,
                    narrative=narrative,
                    author=author,
                    covers=_spoken(talk),
                    run=context.run,
                )
                context.count({"episodes": 1})
                if held.last == job.last:  # else the session went on meanwhile
                    work.remove(tx, job.id)


def _claim(context: RunContext, tx: Tx, session: str) -> tuple[Job, Session, list[Message]] | None:
    jobs = [job for job in work.of_session(tx, session) if not job.parked]
    if (
        not context.episode_chain.live
        or [job.kind for job in jobs] != ["episode"]
        or claims.is_held(tx, jobs[0])
    ):
        return None
    if not is_due(tx, jobs[0]):
        return None
    claims.hold(tx, jobs[0], context.run, context.episode_chain.longest_wait)
    return jobs[0], sessions.listed(tx, session)[0], messages.talk(tx, session, 0, jobs[0].last)


def is_due(tx: Tx, job: Job) -> bool:
    """A transcript cannot say that it has ended. While it is live, it is retold only when it has doubled."""
    if not sessions.file_written_since(tx, job.session, tx.clock() - _LIVE):
        return True
    return messages.count_speech(tx, job.session, 0, job.last) > 2 * episodes.narrated(tx, job.session)


def _fail(context: RunContext, job: Job, error: ModelError) -> None:
    """After an outage the job waits. A model that cannot narrate is not paid to fail again."""
    unusable = error.is_of_the_request
    with context.db.write() as tx:
        if claims.release(tx, job, context.run):
            work.record_failure(tx, job.id, str(error), parked=unusable, tries=job.tries + unusable)
    if unusable:
        context.notes.append(f"{error} Session {job.session} keeps its template or earlier episode.")


def narrate_by_template(context: RunContext) -> None:
    with context.db.read() as tx:
        jobs = work.uncovered(tx, "episode")
    for job in jobs:
        with context.db.write() as tx:
            if work.get(tx, job.id) and not episodes.narrated(tx, job.session):
                context.counts["episodes"] += _put_template(tx, job.session)
            work.change(tx, job.id, covered=job.last)


def _put_template(tx: Tx, session: str) -> bool:
    if talk := messages.talk(tx, session, 0, messages.last_id(tx, session)):
        title, narrative = template.tell(sessions.listed(tx, session)[0], talk)
        episodes.put(tx, session, title=title, narrative=narrative, author=TEMPLATE, covers=0, run=None)
    return bool(talk)


def retell(tx: Tx, session: str, *, again: bool) -> None:
    """Go back to the template and, with `again`, have a model narrate anew. Only while the messages last."""
    if _put_template(tx, session) and again:
        work.enqueue_episode(tx, session, messages.last_id(tx, session))


def _spoken(talk: Sequence[Message]) -> int:
    return sum(message.kind in SPEECH for message in talk)


def _request(session: Session, talk: Sequence[Message], room: int) -> Chat:
    files = prompts.block("files-changed", map(for_model, template.changed_files(session, 15)))
    return prompts.chat(
        "episode", [prompts.block("session", outline(talk, room)), files, "Reply now, with the JSON object."]
    )


def outline(talk: Sequence[Message], room: int) -> list[str]:
    """The user's words and the assistant's last of each turn, shortened evenly until they fit."""
    speech = [message for message in talk if message.kind in SPEECH]
    turns = [a for a, b in pairwise([*speech, None]) if a and not (b and a.kind == b.kind == "prose")]
    each = 1000
    while True:
        lines = [str(Piece(m, 0, _opening(m.text, each))) for m in turns]
        if each < 60 or sum(map(tokens, lines)) <= room:
            break
        each = each * 2 // 3
    if sum(map(tokens, lines)) > room:
        start, end = fit(lines, room // 3, str), fit(reversed(lines), room * 2 // 3, str)
        lines = [*start, "\n[the middle of the session is left out]", *reversed(end)]
    return lines


def _opening(text: str, budget: int) -> str:
    start = head(text, budget)
    return start if start == text else start.rstrip() + " […]"
