"""The few facts that a hook adds in the middle of a session. Nobody asked for them, so in doubt it gives none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from factstore.agent.briefing.parts import fact_line
from factstore.agent.prompt_match import PromptMatch
from factstore.agent.tool_match import ToolCall
from factstore.recall.shared import is_overruled
from factstore.recall.weights import WEIGHTS
from factstore.records import LISTED, Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.hook_queries import Audience, HookQueries
from factstore.storage.tables import facts, given
from factstore.text import wrapper
from factstore.text.escaping import for_context
from factstore.text.normalise import shorten

_MOST = 5  # facts under one heading
_MOST_GLOBAL = 2  # beside them
_CANDIDATES = 8  # by words, and as many by meaning
_LONGEST_FACT = 500  # characters, so that a reminder stays under every agent's cap

_Queries = Callable[[Tx], HookQueries]


class News(NamedTuple):
    """What an audience does not know yet."""

    relevant: Sequence[Fact] = ()
    gone: Sequence[Fact] = ()  # it was given them, and they no longer hold

    def record(self, tx: Tx, audience: Audience) -> None:
        given.take_back(tx, audience, [fact.id for fact in self.gone])
        given.add(tx, audience, [fact.id for fact in self.relevant])


def for_prompt(runtime: Runtime, audience: Audience, prompt: str) -> tuple[News, News]:
    """Return the news for a prompt from the project's store, and from the global one."""
    own = _at_prompt(runtime, lambda tx: given.queries(tx, audience), prompt)
    return own, _from_global(runtime, audience, lambda other, queries: _at_prompt(other, queries, prompt))


def global_for_tool(runtime: Runtime, audience: Audience, call: ToolCall) -> Sequence[Fact]:
    def read(other: Runtime, queries: _Queries) -> News:
        with other.db.read() as tx:
            return News(most_binding(tx, call.facts(queries(tx))))

    return _from_global(runtime, audience, read).relevant


def _from_global(runtime: Runtime, audience: Audience, read: Callable[[Runtime, _Queries], News]) -> News:
    """Ask the global store what the project's was asked, and keep a few facts that the project does not overrule."""
    with runtime.db.read() as tx:
        known = given.queries(tx, audience).global_facts_in_context()
    relevant, gone = runtime.from_global(
        lambda other: read(other, lambda tx: given.queries(tx, audience).knowing(known)), News()
    )
    with runtime.db.read() as tx:
        kept = [fact for fact in relevant if not is_overruled(runtime, tx, fact)]
    return News(kept[:_MOST_GLOBAL], gone[:_MOST_GLOBAL])


def _at_prompt(runtime: Runtime, queries: _Queries, prompt: str) -> News:
    with runtime.db.read() as tx:
        store = queries(tx)
        gone, known = [facts.get(tx, id, hidden=True) for id in store.retired()[:_MOST]], store.in_context()
        latest = [facts.current(tx, fact) for fact in gone]
    later = [fact for fact in latest if fact.status == "active" and fact.id not in known]
    relevant = {fact.id: fact for fact in later + _clearly_relevant(runtime, queries, prompt)}
    return News(list(relevant.values()), gone)


def _clearly_relevant(runtime: Runtime, queries: _Queries, prompt: str) -> list[Fact]:
    """Return the facts that are clearly relevant to a prompt, and that the audience lacks."""
    with runtime.db.read() as tx:
        store = queries(tx)
        match = PromptMatch.of(prompt, store)
        strong = match.strong()
        lacking = set(store.not_given(strong))
        numbers = [number for number in strong if number in lacking][:_CANDIDATES]
        by_meaning = match.is_short and store.has_vectors()
    query = runtime.vectors.embed_queries([runtime.db.redact(prompt)]) if numbers or by_meaning else None
    query = query if query is not None and query.any() else None
    if query is not None and by_meaning:
        with runtime.vectors.read(runtime.db, "facts", query.shape[1]) as tx:
            nearest = runtime.vectors.nearest(tx, "facts", query, _CANDIDATES, WEIGHTS.related)
            numbers += queries(tx).not_given(nearest.keys() - numbers)
    with runtime.db.read() as tx:
        found = {number: fact for number in numbers for fact in facts.scored(tx, {number: 0})}
        # A prompt that matches an earlier version needs the current one all the more.
        current = {number: facts.current(tx, fact) for number, fact in found.items()}
        known = queries(tx).in_context()
    texts = [runtime.db.redact.mask(fact.content) for fact in found.values()]
    vectors = runtime.vectors.embed(texts) if query is not None and texts else None
    cosines = [None] * len(texts) if query is None or vectors is None else list(vectors @ query[0])
    margins = {
        n: match.margin(n, text, cosine) for n, text, cosine in zip(found, texts, cosines, strict=True)
    }
    best = [current[n] for n in sorted(margins, key=lambda n: -margins[n]) if margins[n] >= 0]
    return list({f.id: f for f in best if f.status == "active" and f.id not in known}.values())[:_MOST]


def most_binding(tx: Tx, numbers: Sequence[int]) -> list[Fact]:
    """Return the first few of a tool call's facts: the pinned, the constraints, and then by the narrowest path."""
    found = facts.scored(tx, dict.fromkeys(sorted(numbers), 0))
    found.sort(key=lambda f: (not f.pinned, f.section != "Constraints", -len(f.path or ""), -f.confidence))
    return found[:_MOST]


def text(runtime: Runtime, heading: str, own: News, of_global: News) -> str:
    """Return a reminder for the agent's context, or "" if it would be empty."""
    files, redact = runtime.project_files(), runtime.db.redact
    files.look_up(fact.content for fact in own.relevant)

    def short(fact: Fact) -> str:
        return shorten(redact.mask(fact.content), _LONGEST_FACT)

    def lines_of(news: News, origin: str = "") -> list[str]:
        return [fact_line(replace(f, content=short(f)), files, redact, origin) for f in news.relevant]

    parts = {
        "No longer true, though you were told so earlier:": [
            for_context(f"- {short(f) if f.status in LISTED else 'A fact'} [{f.id}; {f.status}]")
            for f in (*own.gone, *of_global.gone)
        ],
        heading: lines_of(own),
        "Global facts (the project's own win):": lines_of(of_global, "global"),
    }
    body = "\n".join(line for title, lines in parts.items() if lines for line in (title, *lines))
    return wrapper.wrap(body) if body else ""
