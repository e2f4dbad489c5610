"""The text that stands for what was dropped."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

from factstore.agent.handoff import handoff
from factstore.errors import FactStoreError
from factstore.extraction.episodes import outline
from factstore.jobs import prompts
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError, Reply
from factstore.models.specs import Spec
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

Fork = Callable[[list[Record]], str]

_TASK_STATES = {
    "running": "running: do not start it again",
    "pending": "pending",
    "waiting": "waiting for approval: do not issue it again",
}
_HEADINGS = ("The user's own words, oldest first:", "Constraints that hold:", "Background tasks:")
_FALSE_HEADING = re.compile(rf"(?im)^(?=[^\w\n]*+(?:{'|'.join(_HEADINGS)}))")
_WHOLE = 400  # characters of a user's message that is kept whole; a longer one is kept by sentences


def _opened(text: object, author: str) -> tuple[str, str]:
    summary, closed, _ = str(text).partition("<summary>")[2].partition("</summary>")
    if closed and summary.strip():
        return summary.strip(), author
    raise ModelError(f"The reply of {author} has no <summary>.", "refused")


def narrative(
    context: RunContext,
    models: Sequence[Spec],
    fork: Fork | None,
    given: list[Record],
    session: str,
    earlier: str,
    room: int,
) -> tuple[str, str]:
    """A summary and its author. Each way that fails leaves a note, and the template cannot fail."""
    instruction = prompts.chat("compact", [], words=max(30, room // 2))[0]
    if fork:
        try:
            return _opened(
                fork([*deepcopy(given), {"role": "user", "content": instruction["content"]}]), "fork"
            )
        except Exception as error:  # noqa: BLE001 (the caller's function; it is in the result's `fallbacks`)
            context.notes.append(f"fork: {shorten(str(error) or type(error).__name__, 200)}")
    context.chain = context.chain_of(models)
    free, reply_tokens = context.room([instruction])
    if context.chain.live:
        with context.db.read() as tx:
            talk = messages.talk(tx, session, 0, 2**62)
        earlier = head(for_model(context.db.redact(earlier)), free // 4)
        data = [
            prompts.block("earlier-summary", [earlier]),
            prompts.block("conversation", outline(talk, free - tokens(earlier) - 60)),
        ]

        def read(reply: Reply) -> tuple[str, str]:
            return _opened(reply.text, reply.model)

        with context.stoppable():
            try:
                return context.chain.ask(
                    [instruction, prompts.chat("compact", data, words=0)[1]], reply_tokens, read
                )
            except ModelError as error:
                context.notes.append(str(error))
    return as_text(replace(handoff(context.runtime, session), decisions=[], constraints=[])), "template"


def task_lines(tasks: Mapping[str, str]) -> list[str]:
    if unknown := set(tasks.values()) - _TASK_STATES.keys():
        raise FactStoreError(f"A task cannot be {min(unknown)!r}. Use running, pending or waiting.")
    return [f"- {one_line(name)}: {_TASK_STATES[state]}" for name, state in tasks.items()]


def _directs(text: str) -> bool:
    return any(
        has(name, text) for name in ("negation", "norm", "rule", "refusal", "change", "decision", "ban")
    )


def _escaped(text: str) -> str:
    """So that it cannot pass for a turn, or for another part of the summary."""
    return _FALSE_HEADING.sub(r"\\", for_model(text))


def _users_words(db: Database, session: str, room: int) -> list[str]:
    """From the store, and not from the last summary, so that no number of summaries can wear them down."""
    with db.read() as tx:
        said = [tx.redact.mask(m.text) for m in messages.talk(tx, session, 0, 2**62) if m.role == "user"]
    pieces = (
        piece
        for text in said
        for piece in (
            [text] if len(text) <= _WHOLE else (text[a:b] for a, b in sentences(text) if b - a <= _WHOLE)
        )
    )
    newest_first = list(
        dict.fromkeys(reversed(list(pieces)))
    )  # what is said twice stands where it was said last
    by_weight = sorted(
        newest_first,
        key=lambda text: (not has("rule", text) and not has("refusal", text), not _directs(text)),
    )
    kept = set(fit(by_weight, room, lambda piece: f"- {_escaped(piece)}\n"))
    return [f"- {_escaped(piece)}" for piece in reversed(newest_first) if piece in kept]


def write(db: Database, session: str, story: str, tasks: list[str], room: int) -> str:
    """Within `room` tokens, if the tasks leave any. The user's words have first call on them."""
    with db.read() as tx:
        standing = dict.fromkeys(
            _escaped(tx.redact.mask(fact.content))
            for fact in facts.pinned(tx) + facts.strongest(tx, "Constraints", 50)
        )

    def text(story: str, words: list[str], constraints: list[str]) -> str:
        parts = zip(_HEADINGS, (words, constraints, tasks), strict=True)
        lines = [line for heading, items in parts if items for line in (heading, *items)]
        return wrapper.wrap(
            for_context("\n".join([f"Session: {one_line(session)}", "Summary so far:", story, *lines]))
        )

    room -= tokens(text("", ["-"], ["-"]))
    words = _users_words(db, session, room * 3 // 5)
    room -= tokens("\n".join(words))
    constraints = fit((f"- {content}" for content in standing), room // 3, "{}\n".format)
    room -= tokens("\n".join(constraints))
    return text(head(_escaped(story), room * 9 // 10) if room > 10 else "", words, constraints)
