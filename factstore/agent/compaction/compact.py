"""Shortens a conversation: first its old tool results, then its older turns. Both are stored beforehand."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from factstore.agent.compaction import attachments, shapes, summary
from factstore.ingest.fingerprints import fingerprint
from factstore.ingest.reading import read_list, session_of
from factstore.jobs.run import RunContext
from factstore.models.specs import Spec
from factstore.records import Compacted, Compaction
from factstore.runtime import Runtime
from factstore.storage.database import Database
from factstore.storage.tables import compactions
from factstore.storage.tables import messages as stored
from factstore.text import wrapper
from factstore.text.budget import tokens
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Entry, Record
from factstore.transcripts.message_list import as_data, read_objects

_LEAST_SUMMARY = 150  # tokens
_MOST_SUMMARY = 4000
# The answer to the summary, so that the roles still alternate.
_NOTED = {"role": "assistant", "content": f"<{wrapper.TAG}>Noted.</{wrapper.TAG}>"}


def _mark_of(message: Record, text: str) -> str:
    """Return the fingerprint under which a tool's result is stored."""
    (like,) = [entry for entry in read_objects([message]) if entry.kind == "result"][:1]
    return fingerprint(
        Entry("result", wrapper.unwrap(text)[0], said_at=like.said_at, message_id=like.message_id)
    )


class _Conversation:
    """A copy of the caller's messages, to shorten in place."""

    def __init__(self, db: Database, given: Iterable[Any], session: str | None, tools: object = None) -> None:
        self.db, self.given = db, deepcopy(as_data(list(given)))
        read_objects(self.given)  # raises if one is not a message
        self.messages: list[Record] = deepcopy(self.given)
        self.earlier = shapes.earlier_summary(self.messages)
        self.session = session or self.earlier.partition("\nSession: ")[2].partition("\n")[0]
        self.tool_tokens = shapes.size(tools or [])
        self.before, self.offloaded = self.size, 0

    @property
    def size(self) -> int:
        return self.tool_tokens + shapes.size(self.messages)

    def ingest(self) -> None:
        self.session = self.session or session_of(self.db, self.given) or "unnamed"
        read_list(self.db, self.given, self.session, append=False)

    def offload(self, **keep: int) -> None:
        self.offloaded += shapes.offload(self.messages, _mark_of, **keep)

    def result(
        self, budget: int | None, author: str | None = None, fallbacks: Sequence[str] = (), why: str = ""
    ) -> Compacted:
        """Record what was dropped, and return the result. `why` is the reason to give if it does not fit."""
        fits = budget is None or self.size <= budget
        done = Compacted(
            self.messages,
            fits,
            "" if fits else why,
            self.before,
            self.size,
            self.offloaded,
            author,
            list(fallbacks),
        )
        if self.messages != self.given:
            with self.db.write() as tx:
                in_context = {fingerprint(e) for e in read_objects(self.messages) if not pointed_at(e.text)}
                stored.mark_dropped(tx, self.session, in_context)
                saved = self.before - self.size
                compactions.add(tx, Compaction(tx.clock(), self.session, saved, author, len(fallbacks)))
        return done


def offload(runtime: Runtime, given: Iterable[Any], session: str | None) -> Compacted:
    conversation = _Conversation(runtime.db, given, session)
    conversation.offload()
    if conversation.offloaded:
        conversation.ingest()
    return conversation.result(None)


def compact(
    runtime: Runtime,
    given: Iterable[Any],
    models: Sequence[Spec],
    *,
    budget: int,
    session: str | None,
    fork: summary.Fork | None,
    keep_recent: int,
    keep_files: int,
    tasks: Mapping[str, str],
    tools: object,
    cancel: threading.Event | None,
) -> Compacted:
    context = RunContext(runtime, cancel)
    talk, listed = _Conversation(context.db, given, session, tools), summary.task_lines(tasks)
    fixed = talk.tool_tokens + shapes.size(
        [message for message in talk.messages if shapes.is_system(message)]
    )
    if talk.size <= budget or fixed >= budget:
        why = f"Compaction cannot help: the system prompt and tools take {fixed:,} tokens of a budget of {budget:,}."
        return talk.result(budget, why=why)
    talk.ingest()
    talk.offload()
    if talk.size <= budget:
        return talk.result(budget)
    room = budget - fixed - shapes.size([_NOTED]) - 10
    cut = _cut(talk, room - _LEAST_SUMMARY - shapes.size(listed), keep_recent)
    kept = [message for message in talk.messages[cut:] if not shapes.is_system(message)]
    why = f"The turn in progress takes {shapes.size(kept):,} tokens and the system prompt and tools {fixed:,}, which leaves no room for a summary in {budget:,}."
    if talk.size <= budget or all(map(shapes.is_system, talk.messages[:cut])):
        return talk.result(budget, why=why)
    free = room - shapes.size(kept)
    room = min(free, _MOST_SUMMARY, max(budget // 2, 2 * _LEAST_SUMMARY))
    with context.db.read() as tx:
        for_files = min(keep_files, free - room)
        files = attachments.last_read(tx, talk.messages, cut, talk.earlier, _mark_of, for_files)
    with context.running("compact"):
        story, author = summary.narrative(
            context, models, fork, talk.given, talk.session, attachments.without(talk.earlier), room // 2
        )
    text = summary.write(context.db, talk.session, story, listed, files, room + tokens("\n".join(files)))
    system = [message for message in talk.messages[:cut] if shapes.is_system(message)]
    answer = [dict(_NOTED)] if kept else []
    talk.messages = [*system, {"role": "user", "content": text}, *answer, *talk.messages[cut:]]
    return talk.result(
        budget, author, [context.db.redact(note) for note in context.notes + context.errors], why
    )


def _cut(talk: _Conversation, room: int, keep_recent: int) -> int:
    """Return where the kept part begins: late enough to fit `room`, and then early enough for `keep_recent`."""
    places = shapes.cuts(talk.messages)

    def kept(at: int) -> int:
        return shapes.size([message for message in talk.messages[at:] if not shapes.is_system(message)])

    if kept(places[0]) > room:  # the turn in progress cannot be cut, but its results can be pointed to
        talk.offload(keep=0)
    cut = places[0]
    for earlier in places[1:]:
        if kept(cut) >= keep_recent or kept(earlier) > room:
            break
        cut = earlier
    return cut
