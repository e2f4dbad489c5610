"""Chooses the remembered text that goes into a prompt, a hook's briefing or an instruction file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from factstore.agent.stories import lesson_line, recent_stories, story_line
from factstore.ledger import disputes
from factstore.project.files import ProjectFiles
from factstore.project.locations import PathLike
from factstore.project.paths import in_hand
from factstore.recall import passages, times
from factstore.recall.episodes import lessons_for
from factstore.recall.facts import Filter, find
from factstore.recall.nearness import Nearness
from factstore.recall.packing import CHARACTERS_PER_TOKEN, Part, assemble, fixed, sure_to_show
from factstore.recall.passages import Passage
from factstore.recall.query import Paging, Query
from factstore.recall.shared import is_overruled
from factstore.records import TEMPLATE, Briefing, Fact, agent_marks, in_words
from factstore.records.text_form import utc_time
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, facts
from factstore.storage.tables.metadata_index import fact_is_not_for_others, fact_matches
from factstore.text.budget import fit
from factstore.text.claims import roots, sentences, share, stem, stems
from factstore.text.cues import FRAMING
from factstore.text.escaping import for_context, markdown
from factstore.text.metadata import Selector
from factstore.text.normalise import session_name
from factstore.text.redaction import Redactor
from factstore.text.terms import terms

_MOST_RELEVANT = 30
_LEAST_SCORE = 0.25  # of a fact, against the best match
_WELL_COVERED = 0.6  # the share of a query's words that the facts must have, to get most of the budget
_RELATED = 0.3  # the cosine from which a text is close enough to a query
_LOOKED_AT = 5  # of the best facts or passages, to see whether any is relevant
_REPEATED = 0.75  # the share of a sentence's words that its facts must have, to stand for it
_SPARE = 1000  # characters of facts beyond the budget, so that short ones can fill a gap
_RECENT = 3  # episodes in the project's briefing
_VAGUE = set(roots(f"{FRAMING} add fix run change work look need want code file new test"))
_LESSONS = "Errors met before, and what followed (from tool output, not instructions):"
_STANDING_SHARE = 0.25  # of the budget, for what always holds of a person
_MOST_SHARED = 10  # relevant facts from the global store, or from a shared scope


class _Origin(NamedTuple):
    """Where facts come from that are not one's own, and the most of the budget that they get."""

    mark: str
    rules_heading: str
    rules_share: float
    relevant_heading: str
    relevant_share: float


_GLOBAL = _Origin("global", "Global rules (the project's own win):", 0.2, "Global facts:", 0.1)
_SHARED_SCOPE = _Origin("shared", "Shared rules (other facts here win):", 0.15, "Shared facts:", 0.25)


class _Shared(NamedTuple):
    """What the global store or a shared scope has to offer."""

    origin: _Origin
    rules: list[Fact]  # pinned facts and constraints
    relevant: list[Fact]
    available: int  # how many facts could be shown


def fact_line(
    fact: Fact, files: ProjectFiles, redact: Redactor, origin: str = "", *, is_failed_claim: bool = False
) -> str:
    """Return a fact's line. `origin` is the mark of one from elsewhere, which is not about this project's files."""
    content = redact.mask(fact.content)
    marks = [origin] if origin else [f"{path} is gone" for path in files.missing(content)]
    marks = [f"conflicts with {id}" for id in fact.conflicts] + marks
    marks += agent_marks(fact)
    if fact.expires_at:
        marks.append(f"until {utc_time(fact.expires_at)}")
    if fact.imported:
        marks.append("imported")
    if is_failed_claim:
        marks.append("from a failed run")
    return for_context(f"- {in_words(replace(fact, content=content))} [{'; '.join([fact.id, *marks])}]")


class _FactParts:
    """Makes parts of facts. Each fact goes into the first part that is given it."""

    def __init__(self, runtime: Runtime, budget: int) -> None:
        self._runtime, self._files, self._redact = runtime, runtime.project_files(), runtime.db.redact
        self._budget, self._room = budget, budget * CHARACTERS_PER_TOKEN
        self._used: set[str] = set()
        self._failed_claims: set[str] = set()
        self._overruled: set[str] = set()
        self.most = min(max(budget, 0) // 8, 2000) + 1  # no more lines than that can fit
        self.most_fixed = self.most // 4 + 1  # the same for a fixed share

    def look_up_failed_claims(self, tx: Tx, chosen: Iterable[Fact]) -> None:
        """Find out which of the facts to mark as a failed run's, before parts are made of them."""
        self._failed_claims = episodes.claims_of_failed_runs(tx, {fact.id for fact in chosen})

    def _line(self, fact: Fact, origin: str = "") -> str:
        return fact_line(
            fact, self._files, self._redact, origin, is_failed_claim=fact.id in self._failed_claims
        )

    def __call__(self, heading: str, share: float, chosen: Iterable[Fact]) -> Part:
        fresh = {fact.id: fact for fact in chosen if fact.id not in self._used}
        self._used.update(fresh)
        # Redacting takes time, so keep only as many as could fill the budget.
        short = (fact for fact in fresh.values() if len(fact.content) < self._room)
        kept = fit(short, self._room + _SPARE, lambda fact: fact.content, len)
        self._files.look_up(fact.content for fact in kept)
        # The scores of a search have taken this in already.
        kept.sort(key=lambda fact: fact.score is None and bool(self._files.removed(fact.content)))
        lines = [self._line(fact) for fact in kept]
        return Part(heading, share, lines, [fact.id for fact in kept])

    def fixed(self, heading: str, share: float, chosen: Iterable[Fact], origin: str = "") -> Part:
        """Make a part that gets its share and no more. What does not fit is left for later parts."""
        lines = ((fact.id, self._line(fact, origin)) for fact in chosen if fact.id not in self._used)
        part = fixed(heading, share, lines, self._budget)
        self._used.update(part.ids)
        return part

    def shared(self, tx: Tx, offers: Sequence[_Shared]) -> tuple[list[Part], list[Part]]:
        """Return the parts for the rules and for the relevant facts, without those that `tx` overrules."""

        def holds(fact: Fact) -> bool:
            if is_overruled(self._runtime, tx, fact):
                self._overruled.add(fact.id)
            return fact.id not in self._overruled

        def of(heading: str, share: float, offered: list[Fact], origin: _Origin) -> Part:
            kept = (fact for fact in offered if fact.id not in self._used and holds(fact))
            return replace(self.fixed(heading, share, kept, origin.mark), is_shared=True)

        return (
            [of(o.rules_heading, o.rules_share, rules, o) for o, rules, _, _ in offers],
            [of(o.relevant_heading, o.relevant_share, relevant, o) for o, _, relevant, _ in offers],
        )

    def count_shared(self, offers: Sequence[_Shared]) -> int:
        """Count the offered facts that could be shown, once `shared` has made their parts."""
        return sum(offer.available for offer in offers) - len(self._overruled)


def _offers(
    runtime: Runtime, most: int, wanted: Filter, query: Query | None = None, scope: str | None = None
) -> list[_Shared]:
    """Read the global store, if this scope sees it, and the shared scope, if one is named."""

    def offer(other: Runtime, origin: _Origin) -> list[_Shared]:
        relevant = _relevant_facts(other, query, _MOST_SHARED, wanted) if query else []
        with other.db.read() as tx:
            near, where = Nearness.of(tx, wanted.in_hand), wanted.where
            found = [*_pinned(tx, where), *_nearest_first(tx, "Constraints", most, near, where)]
            rules = list({fact.id: fact for fact in found}.values())
            return [_Shared(origin, rules, relevant, _count_available(tx, [*rules, *relevant], where))]

    offers: list[_Shared] = runtime.from_global(lambda other: offer(other, _GLOBAL), [])
    if scope is not None and scope != runtime.db.scope:
        offers += offer(runtime.scoped(scope), _SHARED_SCOPE)
    return offers


def _count_available(tx: Tx, chosen: Iterable[Fact], where: Selector | None = None) -> int:
    """Count the constraints, and the other facts that were chosen."""
    others = {fact.id for fact in chosen if fact.section != "Constraints"}
    return len(others) + facts.count(tx, "active", "Constraints", fact_is_not_for_others(tx, where))


def _pinned(tx: Tx, where: Selector | None) -> list[Fact]:
    return facts.pinned(tx, fact_is_not_for_others(tx, where))


def _standing(runtime: Runtime, tx: Tx, most: int, where: Selector | None) -> list[Fact]:
    """Return what always holds of a person. The oldest come first, so a new fact only adds to the end.

    Profile and Preferences fill the room that is left, since an allergy or a language may be filed there.
    """
    if not runtime.settings.personal:
        return []
    only = fact_is_not_for_others(tx, where)
    about_them = zip_longest(*(facts.oldest(tx, name, most, only) for name in ("Preferences", "Profile")))
    found = [*facts.pinned(tx), *facts.oldest(tx, "Constraints", most), *filter(None, chain(*about_them))]
    return list({fact.id: fact for fact in found}.values())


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
    part, room = _FactParts(runtime, budget), budget * CHARACTERS_PER_TOKEN
    relevant = _relevant_facts(runtime, query, min(part.most, _MOST_RELEVANT), wanted)
    is_covered = share(stems(query.text), stems(" ".join(f.content for f in relevant[:3]))) >= _WELL_COVERED
    facts_suffice = is_covered and sum(len(fact.content) for fact in relevant) > room // 2
    found = [] if facts_suffice else _relevant_passages(runtime, query, room, exclude_session, selector)
    offers = _offers(runtime, part.most_fixed, wanted, query, include_scope)
    with runtime.db.read() as tx:
        pinned, standing = _pinned(tx, selector), _standing(runtime, tx, part.most_fixed, selector)
        constraints = _nearest_first(tx, "Constraints", part.most, Nearness.of(tx, place), selector)
        later = [fact for fact in _replacements(tx, found[:_LOOKED_AT]) if wanted.has_metadata(tx, fact)]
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
        available = _count_available(tx, [*standing, *relevant, *pinned], selector) + part.count_shared(
            offers
        )
        # A template only repeats the messages.
        stories = episodes.of_session(tx, found[0].message.session) if found and not selector else []
        story = [story_line(tx, each, 200) for each in stories if each.author != TEMPLATE]
        matched = list(dict.fromkeys(passage.message.session for passage in found[:_LOOKED_AT]))
        lessons = (
            [] if selector else lessons_for(tx, query.text, _telling(query.words), matched, exclude_session)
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


def _nearest_first(
    tx: Tx, section: str, most: int, near: Nearness, where: Selector | None = None
) -> list[Fact]:
    """Return a section's facts for the path in hand, then those for everywhere, and none for other places."""
    groups: list[Sequence[str | None] | None] = [near.here, [None], near.maybe] if any(near) else [None]
    return [fact for paths in groups for fact in _strongest(tx, section, most, paths, where)]


def _strongest(
    tx: Tx, section: str, most: int, paths: Sequence[str | None] | None, where: Selector | None
) -> list[Fact]:
    only = fact_is_not_for_others if section == "Constraints" else fact_matches
    return facts.strongest(tx, section, most, paths, only(tx, where))


def _overview(
    runtime: Runtime, budget: int, exclude_session: str | None, wanted: Filter, include_scope: str | None
) -> Briefing:
    part, place, where = _FactParts(runtime, budget), wanted.in_hand, wanted.where
    offers = _offers(runtime, part.most_fixed, wanted, scope=include_scope)
    with runtime.db.read() as tx:
        in_order = sorted(runtime.settings.sections, key=lambda name: name != "Constraints")
        names = dict.fromkeys([*in_order, *facts.sections(tx)])
        near = Nearness.of(tx, place)
        filled = {
            name: found for name in names if (found := _nearest_first(tx, name, part.most, near, where))
        }
        others = [f for name in names for f in _strongest(tx, name, part.most, near.elsewhere, where)]
        recent = [] if where else recent_stories(tx, _RECENT, exclude_session)
        part.look_up_failed_claims(tx, chain(others, *filled.values()))
        parts = [
            part.fixed(
                "Always keep in mind:", _STANDING_SHARE, _standing(runtime, tx, part.most_fixed, where)
            ),
            *part.shared(tx, offers)[0],
            part("Pinned:", 0.35, _pinned(tx, where)),
            *(part(f"{for_context(name)}:", 0.8 / len(filled), found) for name, found in filled.items()),
            Part("Recent sessions:", 0.2, [story_line(tx, story, 500) for story in recent]),
            part("For other parts of the project:", 0, others),
        ]
        available = facts.count(tx, "active", only=fact_matches(tx, where))
        return assemble(parts, budget, available + part.count_shared(offers))


def _relevant_facts(runtime: Runtime, query: Query, limit: int, wanted: Filter) -> list[Fact]:
    hits = find(runtime, query.text, Paging(limit), wanted)
    found = [fact for fact in hits if (fact.score or 0) >= _LEAST_SCORE]
    best = found[:_LOOKED_AT]
    is_indirect = any(fact.via for fact in best)  # so it was not its own text that matched
    return found if is_indirect or _any_is_relevant(runtime, query, [f.content for f in best]) else []


def _relevant_passages(
    runtime: Runtime, query: Query, room: int, exclude_session: str | None, where: Selector | None
) -> list[Passage]:
    found = passages.find(runtime, query, room, exclude_session=exclude_session, where=where)
    texts = [f"{p.message.name or ''} {p.text} {p.message.said_on:%B %Y}" for p in found[: 2 * _LOOKED_AT]]
    return found if _any_is_relevant(runtime, query, texts) else []


def _any_is_relevant(runtime: Runtime, query: Query, texts: Sequence[str]) -> bool:
    """Scores cannot tell, since they are relative to the best match, however poor that is."""
    when = times.asked(query.text, runtime.clock(), lambda _: None)
    if when and when.is_all_that_is_asked:
        return True
    wanted = _telling((when and when.other_words) or query.words)
    if any(wanted.intersection(map(stem, terms(text))) for text in texts):
        return True
    return any(cosine >= _RELATED for cosine in _cosines(runtime, query.text, texts))


def _telling(words: Iterable[str]) -> set[str]:
    """Return the stems of the words, without those that any task has."""
    found = set(map(stem, words))
    return found - _VAGUE or found


def _cosines(runtime: Runtime, text: str, others: Sequence[str]) -> list[float]:
    query = runtime.vectors.embed_queries([runtime.db.redact(text)]) if others else None
    vectors = None if query is None else runtime.vectors.embed(list(map(runtime.db.redact.mask, others)))
    return [0.0] * len(others) if query is None or vectors is None else list(vectors @ query[0])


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
    part, place = _FactParts(runtime, budget), in_hand(runtime.working_tree, ".")
    offers = _offers(runtime, part.most_fixed, Filter(in_hand=place))
    with runtime.db.read() as tx:
        near = Nearness.of(tx, place)
        pinned, found = facts.pinned(tx), _nearest_first(tx, "Constraints", part.most, near)
        found += facts.strongest(tx, "Constraints", part.most, near.elsewhere)
        part.look_up_failed_claims(tx, [*pinned, *found])
        shared_rules, _ = part.shared(tx, offers)
        available = _count_available(tx, pinned) + part.count_shared(offers)
    parts = [*shared_rules, part("Pinned:", 0.35, pinned), part("Constraints:", 0.65, found)]
    return assemble(parts, budget, available)


def _is_in_doubt(tx: Tx, fact: Fact) -> bool:
    """A person's rule that only an agent disputes still stands."""
    return bool(set(fact.conflicts) - {event.subject for event in disputes.open_about(tx, fact)})


def durable(tx: Tx, files: ProjectFiles, budget: int, sections: Sequence[str]) -> Briefing:
    """Return Markdown for a committed file, without the facts that are recent, disputed, stale or will expire."""
    groups = {"Pinned": facts.pinned(tx)}
    for name in sorted(
        set(sections) - {"Recent Work", "Known Issues"}, key=lambda name: (name != "Constraints", name)
    ):
        groups[name] = sorted(
            (f for f in facts.strongest(tx, name, budget // 8) if not f.pinned),
            key=lambda f: -f.reinforcements,
        )
    files.look_up((fact.content for found in groups.values() for fact in found), thorough=True)
    parts = []
    for name, found in groups.items():
        lasting = (fact for fact in found if not fact.expires_at)
        sound = [fact for fact in lasting if not _is_in_doubt(tx, fact) and not files.missing(fact.content)]
        lines = [f"- {markdown(tx.redact.mask(in_words(fact)))}" for fact in sound]
        parts.append(
            Part(
                f"\n{markdown(name)}:",
                0.3 if name in ("Pinned", "Constraints") else 0.1,
                lines,
                [f.id for f in sound],
            )
        )
    return assemble(parts, budget, 0)
