"""Writes each session's episode: by a model once its windows are done, and until then by the template."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from factstore.extraction import template
from factstore.extraction.lessons import Work
from factstore.extraction.parsing import read_episode
from factstore.jobs import claims, prompts
from factstore.jobs.call import Call
from factstore.jobs.job import Changed, JobKind, do_next_job
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.records import SPEECH, TEMPLATE, Message, Outcome, Session
from factstore.storage.database import Tx
from factstore.storage.tables import activity, episodes, messages, sessions, work
from factstore.storage.tables.work import Job
from factstore.text.budget import fit, head, tokens
from factstore.text.escaping import for_model
from factstore.verify.window import Piece

_LIVE = timedelta(minutes=30)  # since a session's last message
_MOST_ROOM = 5000  # tokens; a short narrative gains nothing from more
_MOST_FILES = 15
_LONGEST_TURN, _SHORTEST_TURN = 1000, 60  # tokens of one message in an outline


def narrate(context: RunContext, session: str) -> None:
    """Have a model write the session's episode, if one is due."""
    do_next_job(_Episodes(context, session))


class _Story(NamedTuple):
    session: Session
    talk: list[Message]
    work: Work
    last: int  # the id at which the job ended when it was picked


class _Episode(NamedTuple):
    title: str
    narrative: str
    author: str
    outcome: Outcome


class _Episodes(JobKind[_Story, _Episode]):
    def __init__(self, context: RunContext, session: str) -> None:
        super().__init__(context, context.episode_chain)
        self._session = session
        wishes = prompts.owners_wishes(context.db, context.settings)
        self._call = Call(self.chain, prompts.instructions("episode") + (wishes and f"\n{wishes}"))

    def pick(self, tx: Tx) -> tuple[Job, _Story] | None:
        jobs = [job for job in work.of_session(tx, self._session) if not job.parked]
        if [job.kind for job in jobs] != ["episode"]:  # its windows go first
            return None
        (job,) = jobs
        if claims.is_held(tx, job) or not _is_due(tx, job):
            return None
        talk = messages.talk(tx, job.session, 0, job.last)
        session = sessions.listed(tx, job.session)[0]
        return job, _Story(session, talk, _work(tx, session), job.last)

    def ask(self, job: Job, story: _Story) -> _Episode:
        room = min(self._call.room * 4 // 5, _MOST_ROOM)
        commands = _commands(story.work, room // 3)
        data = [
            prompts.block("session", outline(story.talk, room - sum(map(tokens, commands)))),
            prompts.block("commands-run", commands),
            prompts.block(
                "files-changed", map(for_model, template.changed_files(story.session, _MOST_FILES))
            ),
            "Reply now, with the JSON object.",
        ]
        (title, narrative, told), author = self._call.ask(data, read_episode)
        shown = story.work.outcome()
        # A model may believe the assistant's "Done.", though the last check failed.
        outcome = "failed" if (told, shown) == ("succeeded", "failed") else told or shown
        return _Episode(title, narrative, author, outcome)

    def apply(self, tx: Tx, job: Job, story: _Story, episode: _Episode) -> Changed:
        if messages.talk(tx, job.session, 0, story.last) != story.talk:  # some was forgotten meanwhile
            return Changed()
        spoken = sum(message.kind in SPEECH for message in story.talk)
        lessons = _work(tx, story.session).lessons()
        episodes.put(
            tx, job.session, **episode._asdict(), lessons=lessons, covers=spoken, run=self.context.run
        )
        if job.last == story.last:  # else the session went on meanwhile
            work.remove(tx, job.id)
        return Changed({"episodes": 1})

    def record_failure(self, tx: Tx, job: Job, story: _Story, error: ModelError) -> None:
        if error.is_of_the_request:  # a model that cannot narrate is not paid to fail again
            work.record_failure(tx, job.id, str(error), parked=True, tries=job.tries + 1)
            self.context.notes.append(f"{error} Session {job.session} keeps its template or earlier episode.")
        else:  # after an outage, the job waits for the next run
            work.record_failure(tx, job.id, str(error))


def _work(tx: Tx, session: Session) -> Work:
    return Work(activity.traffic(tx, session.id), session.cwd, tx.redact.mask)


def _commands(done: Work, room: int) -> list[str]:
    """Return the lessons and the last commands that fit, for a model."""
    lessons = fit(map(for_model, reversed(done.lessons())), room * 2 // 3, str)[::-1]
    last = fit(map(for_model, reversed(done.results())), room - sum(map(tokens, lessons)), str)[::-1]
    parts = {"Errors, and what followed:": lessons, "The last commands, in order:": last}
    return [line for heading, lines in parts.items() if lines for line in (heading, *lines)]


def _is_due(tx: Tx, job: Job) -> bool:
    """A transcript cannot say that it has ended. While it is live, it is retold only when it has doubled."""
    if not sessions.file_written_since(tx, job.session, tx.clock() - _LIVE):
        return True
    return messages.count_speech(tx, job.session, 0, job.last) > 2 * episodes.narrated(tx, job.session)


def narrate_by_template(context: RunContext) -> None:
    """Give a template episode to each session that has new messages and no episode by a model."""
    with context.db.read() as tx:
        jobs = [job for job in work.uncovered(tx, "episode") if context.works_on(job.session)]
    for job in jobs:
        with context.db.write() as tx:
            written = work.get(tx, job.id) and bring_up_to_date(tx, job.session)
            work.change(tx, job.id, covered=job.last)
        if written:
            context.count({"episodes": 1})


def bring_up_to_date(tx: Tx, session: str) -> bool:
    """Write the template episode, or only the lessons of a model's. Return whether the template was written."""
    if not episodes.narrated(tx, session):
        return _put_template(tx, session)
    if lessons := _work(tx, sessions.listed(tx, session)[0]).lessons():
        episodes.put_lessons(tx, session, lessons)
    return False


def _put_template(tx: Tx, session: str) -> bool:
    if talk := messages.talk(tx, session, 0, messages.last_id(tx, session)):
        stored = sessions.listed(tx, session)[0]
        done = _work(tx, stored)
        lessons = done.lessons()
        title, narrative = template.tell(stored, talk, lessons)
        episodes.put(
            tx,
            session,
            title=title,
            narrative=narrative,
            author=TEMPLATE,
            outcome=done.outcome(),
            lessons=lessons,
            covers=0,
            run=None,
        )
    return bool(talk)


def retell(tx: Tx, session: str, *, again: bool) -> None:
    """Put the template episode back, if the messages are still stored. With `again`, queue it for a model."""
    if _put_template(tx, session) and again:
        work.enqueue_episode(tx, session, messages.last_id(tx, session))


def outline(talk: Sequence[Message], room: int) -> list[str]:
    """Return the user's messages and the assistant's last of each turn, shortened evenly until they fit."""
    speech = [message for message in talk if message.kind in SPEECH]
    turns = [a for a, b in pairwise([*speech, None]) if a and not (b and a.kind == b.kind == "prose")]
    each = _LONGEST_TURN
    while True:
        lines = [str(Piece(m, 0, _opening(m.text, each))) for m in turns]
        if each < _SHORTEST_TURN or sum(map(tokens, lines)) <= room:
            break
        each = each * 2 // 3
    if sum(map(tokens, lines)) > room:
        start, end = fit(lines, room // 3, str), fit(reversed(lines), room * 2 // 3, str)
        lines = [*start, "\n[the middle of the session is left out]", *reversed(end)]
    return lines


def _opening(text: str, budget: int) -> str:
    start = head(text, budget)
    return start if start == text else start.rstrip() + " […]"
