"""One episode a session: by a model once its windows are done, and until then by the template."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from factstore.extraction import leases, prompts, template
from factstore.extraction.context import Context
from factstore.extraction.parsing import read_episode
from factstore.extraction.window import Piece
from factstore.models.base import Chat, ModelError
from factstore.records import SPEECH, TEMPLATE, Message, Session, now
from factstore.storage import episodes, messages, sessions, work
from factstore.storage.database import Tx
from factstore.storage.work import Job
from factstore.text.budget import fit, head, tokens

_LIVE = timedelta(minutes=30)  # since a session's last message
_MOST_ROOM = 5000  # tokens; a short narrative gains nothing from more


def narrate(context: Context, session: str) -> None:
    free, reply_tokens = context.room(prompts.chat("episode", []))
    with context.db.write() as tx:
        job = _claim(context, tx, session)
    if job is None:
        return
    with context.holding(job):
        with context.db.read() as tx:
            story, talk = _read(tx, job)
        try:
            (title, narrative), author = context.chain.ask(
                _request(story, talk, min(free * 4 // 5, _MOST_ROOM)),
                reply_tokens,
                lambda reply: (read_episode(reply), reply.model),
            )
        except ModelError as error:
            _fail(context, job, error)
            return
        with context.db.write() as tx:
            if held := leases.release(tx, job, context.run):
                episodes.put(
                    tx, session, title=title, narrative=narrative, author=author, covers=_spoken(talk)
                )
                context.counts["episodes"] += 1
                if held.last == job.last:  # else the session went on meanwhile
                    work.remove(tx, job.id)


def _claim(context: Context, tx: Tx, session: str) -> Job | None:
    jobs = [job for job in work.of_session(tx, session) if not job.parked]
    if not context.chain.live or [job.kind for job in jobs] != ["episode"] or leases.is_held(jobs[0]):
        return None
    if not is_due(tx, jobs[0]):
        return None
    leases.hold(tx, jobs[0], context.run, context.chain.longest_wait)
    return jobs[0]


def is_due(tx: Tx, job: Job) -> bool:
    """A transcript cannot say that it has ended. While it is live, it is retold only when it has doubled."""
    if not sessions.file_written_since(tx, job.session, now() - _LIVE):
        return True
    return messages.count_speech(tx, job.session, 0, job.last) > 2 * episodes.narrated(tx, job.session)


def _fail(context: Context, job: Job, error: ModelError) -> None:
    """After an outage the job waits. A model that cannot narrate is not paid to fail again."""
    unusable = error.fault in ("refused", "too-long")
    with context.db.write() as tx:
        if leases.release(tx, job, context.run):
            work.blame(tx, job.id, str(error), parked=unusable, tries=job.tries + unusable)
    if unusable:
        context.notes.append(f"{error} Session {job.session} keeps its template or earlier episode.")


def narrate_by_template(context: Context) -> None:
    with context.db.read() as tx:
        jobs = work.uncovered(tx, "episode")
    for job in jobs:
        with context.db.read() as tx:
            story, talk = _read(tx, job)
        title, narrative = template.tell(story, talk)
        with context.db.write() as tx:
            if not episodes.narrated(tx, job.session):
                episodes.put(tx, job.session, title=title, narrative=narrative, author=TEMPLATE, covers=0)
                context.counts["episodes"] += 1
            work.change(tx, job.id, covered=job.last)


def _read(tx: Tx, job: Job) -> tuple[Session, list[Message]]:
    return sessions.listed(tx, job.session)[0], messages.talk(tx, job.session, 0, job.last)


def _spoken(talk: Sequence[Message]) -> int:
    return sum(message.kind in SPEECH for message in talk)


def _request(session: Session, talk: Sequence[Message], room: int) -> Chat:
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
    files = prompts.block("files-changed", template.changed_files(session, 15))
    return prompts.chat(
        "episode", [prompts.block("session", lines), files, "Reply now, with the JSON object."]
    )


def _opening(text: str, budget: int) -> str:
    start = head(text, budget)
    return start if start == text else start.rstrip() + " […]"
