"""Puts a question to a model, with what memory has on it, and searches again if the model asks to."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from factstore.agent.asking import replies, sources
from factstore.agent.asking.sources import Source
from factstore.errors import BadInputError
from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import Form, ModelError, Stopped
from factstore.models.specs import Spec
from factstore.recall.packing import CHARACTERS_PER_TOKEN
from factstore.records import Answer
from factstore.runtime import Runtime
from factstore.storage.tables import facts, messages
from factstore.text.escaping import for_block
from factstore.text.normalise import one_line, shorten

_MORE_SEARCHES = 2
_LONGEST_QUESTION, _LONGEST_SEARCH = 2000, 200  # characters
_LEAST_BUDGET = 100  # tokens
_LONGEST_REPLY = 800  # tokens; a small model that repeats itself is stopped there
_AROUND_THE_SOURCES = 200  # tokens of a request, for its tags and the searches
_BEST_EVIDENCE = 5  # sources that stand in for an answer
_UNKNOWN = "Memory does not know."


def ask(
    runtime: Runtime, question: str, models: Sequence[Spec], budget: int, cancel: threading.Event | None
) -> Answer:
    question = one_line(runtime.db.redact(question))
    if not 0 < len(question) <= _LONGEST_QUESTION:
        raise BadInputError(f"Ask a question of 1 to {_LONGEST_QUESTION:,} characters.")
    if budget < _LEAST_BUDGET:
        raise BadInputError(f"A budget of {budget} tokens holds no sources. Give at least {_LEAST_BUDGET}.")
    with runtime.db.read() as tx:
        is_empty = not (messages.last_id(tx) or facts.newest(tx, 1))
    if is_empty and runtime.from_global(lambda _: False, True):
        return Answer(_UNKNOWN, [])
    context, room = RunContext(runtime, cancel), budget * CHARACTERS_PER_TOKEN
    context.chain = chain = context.chain_of(models, read_only=True)
    found, answer, failures = sources.search(runtime, question, room), None, []
    try:
        if chain.context_tokens():
            answer = _converse(context, question, found, room)
    except (ModelError, Stopped) as error:
        failures.append(str(error))
    outages = [str(error) for error in chain.down.values()]
    if answer:  # so any model that failed had a fallback
        notes = [*context.errors, *outages, *context.meter.warnings, *answer.notes]
        return replace(answer, notes=_redacted(runtime, notes))
    errors = _redacted(runtime, [*context.errors, *outages, *failures])
    reason = "The model gave no answer." if errors else "There is no model to answer with."
    return _evidence_alone(reason, found, errors=errors, notes=_redacted(runtime, context.notes))


def _redacted(runtime: Runtime, texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(runtime.db.redact, texts)))


def _evidence_alone(reason: str, found: Sequence[Source], *, errors: list[str], notes: list[str]) -> Answer:
    best = [source.citation for source in found[:_BEST_EVIDENCE]]
    text = f"{reason} {'This is the best evidence.' if best else 'Nothing in memory matches.'}"
    return Answer(text, best, errors=errors, notes=notes)


def _converse(context: RunContext, question: str, found: list[Source], room: int) -> Answer:
    """Ask until the model answers, gives up, or has used its searches. Each request stands alone."""
    instructions, asked = prompts.instructions("ask"), f"Question: {for_block(question, 'memory')}"
    call = Call(context.chain, instructions, fixed=[asked])
    call.reply_tokens = min(call.reply_tokens, _LONGEST_REPLY)
    room = min(room, (call.room - _AROUND_THE_SOURCES) * 3)  # `tokens` counts one for 3.3 characters
    if room < _LEAST_BUDGET * CHARACTERS_PER_TOKEN:
        raise ModelError("The model's context is too small for a question. Raise `context_tokens`.")
    rankings, searches = [found], list[str]()
    while True:
        shown = sources.labelled(sources.in_turn(rankings), room)
        data = [sources.block(shown), _about_searches(searches), asked]
        response, model = call.ask(data, replies.read, form=Form(replies.schema(shown), instructions))
        words = shorten(context.db.redact(response.search or ""), _LONGEST_SEARCH)
        if response.claims or not words or len(searches) == _MORE_SEARCHES:
            break
        searches.append(words)
        rankings.append(sources.search(context.runtime, words, room))
    text, citations, notes = replies.checked(response.claims, shown, question)
    if response.claims and not text:
        text = "The model's answer had no sources in memory."
    return Answer(text or _UNKNOWN, citations, bool(citations), model, searches, notes=notes)


def _about_searches(searches: Sequence[str]) -> str:
    if not searches:
        return ""
    done = f"Already searched for: {for_block('; '.join(searches), 'memory')}"
    return f"{done}\nNo more searches are possible." if len(searches) == _MORE_SEARCHES else done
