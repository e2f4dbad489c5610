"""Cuts pending messages into windows that fit a model."""

from bisect import bisect
from collections.abc import Iterable

from factstore.apply import belonging, branching
from factstore.recall.facts import rank
from factstore.records import RULES, Fact, Message
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import activity, branches, events, facts, messages
from factstore.storage.tables.work import Job
from factstore.text.budget import fit, tokens
from factstore.text.escaping import escaped_head, for_model
from factstore.text.programs import Program
from factstore.text.shell import Step, steps
from factstore.verify.outcomes import succeeded
from factstore.verify.window import SMALLEST_PART, Piece, Position, Window, fact_line

_HEADER = 30  # tokens for the line that names a message's speaker and date
_SHORTEST_MESSAGE = 5  # tokens, with that line
_EARLIER_MESSAGES = 6
_RANKED_FACTS, _NEWEST_FACTS = 100, 30
_MESSAGES_TO_EMBED = 12
_MOST_AT_ONCE = 20  # calls that an agent makes before it reads their results
_FEW_WORDS = 4
_LONGEST_STEP = 120  # characters; a longer command was written for one occasion


def pieces_of(tx: Tx, job: Job, limit: int | None = None) -> list[Piece]:
    """Return the job's messages. The first and the last may be only parts."""
    talk = messages.talk(tx, job.session, job.first, job.last, limit)
    pieces, worked = [], _steps_that_worked(tx, [message for message in talk if message.kind == "call"])
    for message in talk:
        start = job.start if message.id == job.first else 0
        text = message.text[start : job.stop if message.id == job.last else None]
        pieces.append(Piece(message, start, text, worked.get(message.id, ()) if text == message.text else ()))
    return pieces


def _steps_that_worked(tx: Tx, calls: list[Message]) -> dict[int, tuple[Step, ...]]:
    """Return the steps that may tell something of the project, by the id of their call."""
    if not calls:
        return {}
    worked = {}
    ids = [call.id for call in calls]
    for result, line in activity.command_lines(tx, calls[0].session, ids[0], ids[-1] + _MOST_AT_ONCE):
        before = bisect(ids, result)
        nearby = reversed(calls[max(0, before - _MOST_AT_ONCE) : before])
        # A command that was cut off, or whose call was blanked by `forget`, matches no call.
        call = next((call for call in nearby if f"{call.text}\n".startswith(f"{line}\n")), None)
        if call and call.id not in worked:
            telling = [s for s in steps(line) if _is_telling(line, s)]
            proved = succeeded(activity.command(tx, result)) if telling else []
            worked[call.id] = tuple(step for step in telling if step in proved)
    return worked


def _is_telling(line: str, step: Step) -> bool:
    """Whether it is a check, or a short call of a program that only a model may know."""
    program, text = Program.of(step.words), line[step.start : step.end]
    if not step.is_vouched_for or program.is_chore or len(text) > _LONGEST_STEP or "\n" in text:
        return False
    return bool(program.purpose) or len(step.words) <= _FEW_WORDS


def cut(tx: Tx, job: Job, room: int) -> tuple[list[Piece], Position | None]:
    """Return as much of the job as fits `room` tokens and is of one branch, and where the rest begins if there is any."""
    candidates = pieces_of(tx, job, limit=room // _SHORTEST_MESSAGE + 2)  # more than can fit
    taken = fit(candidates, room, str)
    if switch := _first_of_another_branch(tx, taken):
        return taken[:switch], (taken[switch].message.id, 0)
    if len(taken) == len(candidates):
        return taken, None
    following = candidates[len(taken)]
    left = room - sum(tokens(str(piece)) for piece in taken)
    if taken and (tokens(str(following)) <= room or left < SMALLEST_PART):
        return taken, (following.message.id, 0)
    part = escaped_head(following.text, max(left - _HEADER, _HEADER), for_model)
    taken.append(Piece(following.message, following.start, part))
    return taken, (following.message.id, following.start + len(part))


def _first_of_another_branch(tx: Tx, pieces: list[Piece]) -> int | None:
    """The model is shown the facts of one branch, so a window ends where the session changed to another."""
    if len({piece.message.branch for piece in pieces}) < 2:
        return None
    known = branches.listed(tx)
    said_on = [branches.at(known, piece.message.branch, piece.message.said_at) for piece in pieces]
    return next((n for n, piece in enumerate(pieces) if piece.spoken and said_on[n] != said_on[0]), None)


def facts_to_show(runtime: Runtime, window: Window, room: int) -> list[Fact]:
    """Return the facts of the window's branch that are closest to it, as many as fit `room` tokens."""
    with runtime.db.read() as tx:
        runtime = branching.on_branch(runtime, belonging.said_on(tx, window.pieces[0].message))
    speech = sorted(window.speech, key=lambda piece: (piece.message.role != "user", -len(piece.text)))
    talk = [piece.text for piece in speech]
    talk += dict.fromkeys(" ".join(step.words) for piece in window.pieces for step in piece.succeeded)
    ranked = rank(runtime, " ".join(talk), _RANKED_FACTS, meanings=talk[:_MESSAGES_TO_EMBED])
    with runtime.db.read() as tx:
        return fit(_candidates(tx, window, ranked), room, fact_line)


def _candidates(tx: Tx, window: Window, ranked: list[Fact]) -> Iterable[Fact]:
    # The newest facts fill what room is left: a change need not share a word with what it replaces.
    candidates = {fact.id: fact for fact in ranked + facts.newest(tx, _NEWEST_FACTS)}
    within = {piece.message.id for piece in window.pieces}
    for event in events.of_session(tx, window.session):
        # Hide what only the rules took from these messages, so that the model states it in its own words.
        if event.author == RULES and event.evidence and event.evidence.message in within:
            fact = candidates.get(event.subject)
            if fact and all(
                other.author == RULES for other in events.about(tx, [fact.id]) if not other.undone_by
            ):
                del candidates[fact.id]
    return candidates.values()


def earlier_talk(tx: Tx, job: Job, first: Piece, room: int) -> list[Piece]:
    """Return what was said just before `first`, within `room` tokens. The oldest part may be cut."""
    before = [
        Piece(m, 0, m.text)
        for m in messages.speech_before(tx, job.session, first.message.id, _EARLIER_MESSAGES)
    ]
    if first.start:
        before.insert(0, Piece(first.message, 0, first.message.text[: first.start]))
    taken = fit(before, room, str)
    left = room - sum(tokens(str(piece)) for piece in taken) - _HEADER
    if len(taken) < len(before) and left > _HEADER:
        piece = before[len(taken)]
        start = len(piece.text) - len(escaped_head(piece.text[::-1], left, lambda end: for_model(end[::-1])))
        taken.append(Piece(piece.message, start, piece.text[start:]))
    return taken[::-1]


def is_unchanged(tx: Tx, window: Window) -> bool:
    """Whether the store still has all that was said in the window."""
    said = [piece for piece in window.earlier + window.pieces if piece.spoken or piece.succeeded]
    stored = {
        m.id: m.text for m in messages.talk(tx, window.session, said[0].message.id, said[-1].message.id)
    }
    return all(stored.get(piece.message.id, "").startswith(piece.text, piece.start) for piece in said)
