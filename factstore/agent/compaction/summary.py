"""Writes the summary that takes the place of a conversation's older turns."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

from factstore.agent.compaction import attachments
from factstore.agent.handoff import handoff
from factstore.errors import BadInputError
from factstore.extraction.episodes import outline
from factstore.extraction.rules.statements import statements
from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.awaiting import awaited, callers_loop
from factstore.models.base import ModelError, Reply, Stopped
from factstore.models.reasoning import without_reasoning
from factstore.models.specs import Spec
from factstore.records import with_marks
from factstore.records.text_form import as_text
from factstore.storage.database import Database
from factstore.storage.tables import facts, messages
from factstore.text import wrapper
from factstore.text.budget import fit, head, tokens
from factstore.text.claims import sentences
from factstore.text.cues import has
from factstore.text.escaping import for_context, for_model
from factstore.text.normalise import one_line, shorten
from factstore.transcripts.entry import Record

Fork = Callable[[list[Record]], str | Awaitable[str]]

_TASK_STATES = {
    "running": "running: do not start it again",
    "pending": "pending",
    "waiting": "waiting for approval: do not issue it again",
}
_HEADINGS = ("The user's own words, oldest first:", "Constraints that hold:", "Background tasks:")
_FALSE_HEADING = re.compile(rf"(?im)^(?=[^\w\n]*+(?:{'|'.join(_HEADINGS)}|{attachments.HEADING}))")
_WHOLE = 400  # characters of a user's message that is kept whole; a longer one is kept by sentences
_FEWEST_WORDS = 30  # that a model is asked for
_TAGS = 60  # tokens around the data of a request
_MOST_CONSTRAINTS = 50
_LAST_MESSAGE = 2**62  # above any id


def _read_summary(reply: Reply) -> str:
    summary, closed, _ = reply.text.partition("<summary>")[2].partition("</summary>")
    if closed and summary.strip():
        return summary.strip()
    raise ModelError(f"The reply of {reply.model} has no <summary>.", "refused")


def narrative(
    context: RunContext,
    models: Sequence[Spec],
    fork: Fork | None,
    given: list[Record],
    session: str,
    earlier: str,
    room: int,
) -> tuple[str, str]:
    """Return a summary and its author: `fork`, else a model, else the template. Each failure leaves a note."""
    instructions = prompts.instructions("compact", words=max(_FEWEST_WORDS, room // 2))
    if fork:
        try:
            reply = fork([*deepcopy(given), {"role": "user", "content": instructions}])
            text = awaited(reply, callers_loop.get(), context.meter.cancel)
            return _read_summary(without_reasoning(Reply(str(text), "fork"))), "fork"
        except Exception as error:  # noqa: BLE001 (the caller's function; it is in the result's `fallbacks`)
            context.notes.append(f"fork: {shorten(str(error) or type(error).__name__, 200)}")
    context.chain = context.chain_of(models)
    call = Call(context.chain, instructions)
    if context.chain.live:
        with context.db.read() as tx:
            talk = messages.talk(tx, session, 0, _LAST_MESSAGE)
        earlier = head(for_model(context.db.redact(earlier)), call.room // 4)
        data = [
            prompts.block("earlier-summary", [earlier]),
            prompts.block("conversation", outline(talk, call.room - tokens(earlier) - _TAGS)),
        ]
        try:
            return call.ask(data, _read_summary)
        except (ModelError, Stopped) as error:
            context.notes.append(str(error))
    state = handoff(context.runtime, session, of_worktree=False)
    return as_text(replace(state, decisions=[], constraints=[], age="")), "template"


def task_lines(tasks: Mapping[str, str]) -> list[str]:
    if unknown := set(tasks.values()) - _TASK_STATES.keys():
        raise BadInputError(f"A task cannot be {min(unknown)!r}. Use running, pending or waiting.")
    return [f"- {one_line(name)}: {_TASK_STATES[state]}" for name, state in tasks.items()]


def _direction(text: str) -> int:
    """Count the signs that the words are a rule, a refusal or a change, and not a step of the task."""
    return sum(has(name, text) for name in ("negation", "ban", "norm", "general", "change"))


def _escaped(text: str) -> str:
    """Escape the text so that it cannot pass for a turn, or for another part of the summary."""
    return _FALSE_HEADING.sub(r"\\", for_model(text))


def _users_words(db: Database, session: str, room: int) -> list[str]:
    """Return what the user said, rules first if not all fits. It comes from the store, so no summary alters it."""
    with db.read() as tx:
        said = [
            tx.redact.mask(m.text) for m in messages.talk(tx, session, 0, _LAST_MESSAGE) if m.role == "user"
        ]
    pieces = (
        piece
        for text in said
        for piece in (
            [text] if len(text) <= _WHOLE else (text[a:b] for a, b in sentences(text) if b - a <= _WHOLE)
        )
    )
    # What was said twice stands where it was said last.
    newest_first = list(dict.fromkeys(reversed(list(pieces))))
    by_weight = sorted(
        newest_first, key=lambda text: (not statements(text, personal=False), -_direction(text))
    )
    kept = set(fit(by_weight, room, lambda piece: f"- {_escaped(piece)}\n"))
    return [f"- {_escaped(piece)}" for piece in reversed(newest_first) if piece in kept]


def write(db: Database, session: str, story: str, tasks: list[str], files: list[str], room: int) -> str:
    """Return the whole summary within `room` tokens. Tasks and files get room first, then the user's words."""
    with db.read() as tx:
        standing = dict.fromkeys(
            _escaped(tx.redact.mask(with_marks(fact)))
            for fact in facts.pinned(tx) + facts.strongest(tx, "Constraints", _MOST_CONSTRAINTS)
        )

    def text(story: str, words: list[str], constraints: list[str]) -> str:
        parts = zip(_HEADINGS, (words, constraints, tasks), strict=True)
        lines = [line for heading, items in parts if items for line in (heading, *items)]
        return wrapper.wrap(
            for_context(
                "\n".join([f"Session: {one_line(session)}", "Summary so far:", story, *lines, *files])
            )
        )

    room -= tokens(text("", ["-"], ["-"]))
    words = _users_words(db, session, room * 3 // 5)
    room -= tokens("\n".join(words))
    constraints = fit((f"- {content}" for content in standing), room // 3, "{}\n".format)
    room -= tokens("\n".join(constraints))
    return text(head(_escaped(story), room * 9 // 10) if room > 10 else "", words, constraints)
