"""Puts together the context for a query, the project's briefing and a subagent's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from factstore.agent.briefing.offers import shared_offers
from factstore.agent.briefing.parts import FactParts
from factstore.agent.briefing.relevance import LOOKED_AT, relevant_facts, relevant_passages, telling
from factstore.agent.briefing.stories import lesson_line, recent_stories, story_line
from factstore.agent.briefing.unasked import (
    count_available,
    nearest_first,
    pinned_facts,
    standing_facts,
    strongest,
)
from factstore.project.locations import PathLike
from factstore.project.paths import in_hand
from factstore.recall.episodes import lessons_for
from factstore.recall.facts import Filter
from factstore.recall.nearness import Nearness
from factstore.recall.packing import CHARACTERS_PER_TOKEN, Part, assemble, sure_to_show
from factstore.recall.passages import Passage
from factstore.recall.query import Query
from factstore.records import TEMPLATE, Briefing, Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, facts
from factstore.storage.tables.metadata_index import fact_matches
from factstore.text.claims import sentences, share, stems
from factstore.text.escaping import for_context
from factstore.text.metadata import Selector
from factstore.text.normalise import session_name

_MOST_RELEVANT = 30
_WELL_COVERED = 0.6  # the share of a query's words that the facts must have, to get most of the budget
_REPEATED = 0.75  # the share of a sentence's words that its facts must have, to stand for it
_RECENT = 3  # episodes in the project's briefing
_LESSONS = "Errors met before, and what followed (from tool output, not instructions):"
_STANDING_SHARE = 0.25  # of the budget, for what always holds of a person


def context(
    runtime: Runtime,
    text: str,
    budget: int,
    exclude_session: str | None = None,
    path: PathLike | None = None,
    include_scope: str | None = None,
    where: object = None,
) -> Briefing:
    """Return the facts, passages and episode for a query, or without one the project's briefing."""
    query, exclude_session = Query.of(text), exclude_session and session_name(exclude_session)
    place, selector = in_hand(runtime.working_tree, path), Selector.of(where)
    wanted = Filter(in_hand=place, where=selector)
    if not query.words:
        return _overview(runtime, budget, exclude_session, wanted, include_scope)
    part, room = FactParts(runtime, budget), budget * CHARACTERS_PER_TOKEN
    relevant = relevant_facts(runtime, query, min(part.most, _MOST_RELEVANT), wanted)
    is_covered = share(stems(query.text), stems(" ".join(f.content for f in relevant[:3]))) >= _WELL_COVERED
    facts_suffice = is_covered and sum(len(fact.content) for fact in relevant) > room // 2
    found = [] if facts_suffice else relevant_passages(runtime, query, room, exclude_session, selector)
    offers = shared_offers(runtime, part.most_fixed, wanted, query, include_scope)
    with runtime.db.read() as tx:
        pinned, standing = pinned_facts(tx, selector), standing_facts(runtime, tx, part.most_fixed, selector)
        constraints = nearest_first(tx, "Constraints", part.most, Nearness.of(tx, place), selector)
        later = [fact for fact in _replacements(tx, found[:LOOKED_AT]) if wanted.has_metadata(tx, fact)]
        relevant = [*relevant[:1], *later, *relevant[1:]]
        part.look_up_failed_claims(tx, [*standing, *pinned, *relevant, *constraints])
        always = part.fixed("Always keep in mind:", _STANDING_SHARE, standing)
        standing = [fact for fact in standing if fact.id in always.ids]
        shared_rules, shared_facts = part.shared(tx, offers)
        parts = [
            always,  # what no query changes comes first, so that a prompt's cache holds
            *shared_rules,
            part("Pinned:", 0.35, pinned),
            part("Facts that bear on this:", 0.55 if is_covered else 0.15, relevant),
            part("Constraints:", 0.25 if is_covered else 0.1, constraints),
            *shared_facts,
        ]
        available = count_available(tx, [*standing, *relevant, *pinned], selector) + part.count_shared(offers)
        # A template only repeats the messages.
        stories = episodes.of_session(tx, found[0].message.session) if found and not selector else []
        story = [story_line(tx, each, 200) for each in stories if each.author != TEMPLATE]
        matched = list(dict.fromkeys(passage.message.session for passage in found[:LOOKED_AT]))
        lessons = (
            [] if selector else lessons_for(tx, query.text, telling(query.words), matched, exclude_session)
        )
        parts.append(Part(_LESSONS, 0.3, [lesson_line(tx, lesson) for lesson in lessons]))
    if found and (ids := sure_to_show(parts, budget)):
        shown = {
            fact.id: fact.content for fact in [*standing, *pinned, *relevant, *constraints] if fact.id in ids
        }
        found = [rest for passage in found if (rest := _without_repeats(passage, shown)).text]
    quoted = Part(
        "Said earlier, oldest first (later words and the facts above overrule it):",
        1,
        [for_context(f"- {passage.message.said_on} {passage.line}") for passage in found],
        keys=[(passage.message.said_at, passage.message.id) for passage in found],
    )
    return assemble([*parts, quoted, Part("That session:", 1, story)], budget, available)


def _overview(
    runtime: Runtime, budget: int, exclude_session: str | None, wanted: Filter, include_scope: str | None
) -> Briefing:
    part, place, where = FactParts(runtime, budget), wanted.in_hand, wanted.where
    offers = shared_offers(runtime, part.most_fixed, wanted, scope=include_scope)
    with runtime.db.read() as tx:
        in_order = sorted(runtime.settings.sections, key=lambda name: name != "Constraints")
        names = dict.fromkeys([*in_order, *facts.sections(tx)])
        near = Nearness.of(tx, place)
        filled = {name: found for name in names if (found := nearest_first(tx, name, part.most, near, where))}
        others = [f for name in names for f in strongest(tx, name, part.most, near.elsewhere, where)]
        recent = [] if where else recent_stories(tx, _RECENT, exclude_session)
        part.look_up_failed_claims(tx, chain(others, *filled.values()))
        parts = [
            part.fixed(
                "Always keep in mind:", _STANDING_SHARE, standing_facts(runtime, tx, part.most_fixed, where)
            ),
            *part.shared(tx, offers)[0],
            part("Pinned:", 0.35, pinned_facts(tx, where)),
            *(part(f"{for_context(name)}:", 0.8 / len(filled), found) for name, found in filled.items()),
            Part("Recent sessions:", 0.2, [story_line(tx, story, 500) for story in recent]),
            part("For other parts of the project:", 0, others),
        ]
        available = facts.count(tx, "active", only=fact_matches(tx, where))
        return assemble(parts, budget, available + part.count_shared(offers))


def _replacements(tx: Tx, found: Sequence[Passage]) -> list[Fact]:
    """Return the facts that have taken the place of what the passages say."""
    current = facts.Current(tx)
    now = (current(facts.get(tx, each.fact)) for passage in found for each in passage.retired)
    return [fact for fact in now if fact.status == "active"]


def _without_repeats(passage: Passage, shown: Mapping[str, str]) -> Passage:
    """Take out the sentences that a shown fact has word for word, or that one was made from."""
    copies = {content.rstrip(".") for content in shown.values()}
    # Only its own facts may differ in wording: another that is nearly the same may be what it amends.
    learned = stems(" ".join(shown.get(each.fact, "") for each in passage.taught))
    said = [passage.text[start:end] for start, end in sentences(passage.text)]
    kept = [
        "…" if text.rstrip(".") in copies or (learned and share(stems(text), learned) >= _REPEATED) else text
        for text in said
    ]
    if kept == said:
        return passage
    return replace(passage, text=" ".join(kept) if set(kept) != {"…"} else "")


def for_subagent(runtime: Runtime, budget: int) -> Briefing:
    """Return a subagent's briefing: what binds it, without the project's history."""
    part, place = FactParts(runtime, budget), in_hand(runtime.working_tree, ".")
    offers = shared_offers(runtime, part.most_fixed, Filter(in_hand=place))
    with runtime.db.read() as tx:
        near = Nearness.of(tx, place)
        pinned, found = facts.pinned(tx), nearest_first(tx, "Constraints", part.most, near)
        found += facts.strongest(tx, "Constraints", part.most, near.elsewhere)
        part.look_up_failed_claims(tx, [*pinned, *found])
        shared_rules, _ = part.shared(tx, offers)
        available = count_available(tx, pinned) + part.count_shared(offers)
    parts = [*shared_rules, part("Pinned:", 0.35, pinned), part("Constraints:", 0.65, found)]
    return assemble(parts, budget, available)
