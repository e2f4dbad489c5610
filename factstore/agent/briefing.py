"""Chooses the remembered text that goes into a prompt, a hook's reminder or an instruction file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from factstore.project.files import ProjectFiles
from factstore.recall import messages as said
from factstore.recall.facts import rank
from factstore.recall.packing import Part, assemble
from factstore.recall.query import Query
from factstore.records import Briefing, Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, facts, lookup, messages
from factstore.storage.tables.lookup import Where
from factstore.text.budget import fit
from factstore.text.claims import roots, sentences, share
from factstore.text.cues import FRAMING
from factstore.text.escaping import for_context, markdown
from factstore.text.normalise import one_line, shorten
from factstore.text.redaction import Redactor

_MOST_RELEVANT = 30
_LEAST_SCORE = 0.25  # of a fact, against the best match
_WELL_COVERED = 0.6  # the share of a query's words that the facts must have, or passages are added
_BEST_SESSIONS = 3
_HEAD_START = 1.4  # by how many passages each of those sessions leads the next
_CLOSE = 0.4  # the cosine from which a fact is close enough to a prompt
_VAGUE = set(roots(f"{FRAMING} add fix run change work look need want code file new test"))
_PASSAGE = 450  # characters of one message


def fact_line(fact: Fact, files: ProjectFiles, redact: Redactor) -> str:
    content = redact.mask(fact.content)
    marks = [f"conflicts with {id}" for id in fact.conflicts] + [
        f"{path} is gone" for path in files.missing(content)
    ]
    if fact.imported:
        marks.append("imported")
    return for_context(f"- {content} [{'; '.join([fact.id, *marks])}]")


def context(runtime: Runtime, text: str, budget: int) -> Briefing:
    """Return the facts, passages and episodes for a query, or without one the project's briefing."""
    files, sections = runtime.project_files(), runtime.settings.sections
    query, most = Query.of(text), min(max(budget, 0) // 8, 2000) + 1  # no more lines than that can fit
    relevant = [
        fact for fact in rank(runtime, text, min(most, _MOST_RELEVANT)) if (fact.score or 0) >= _LEAST_SCORE
    ]
    shown: set[str] = set()

    def part(heading: str, share: float, chosen: Iterable[Fact]) -> Part:
        fresh = [fact for fact in chosen if fact.id not in shown]
        shown.update(fact.id for fact in fresh)
        # Redacting takes time, so keep only as many as could fill the budget twice.
        short = (fact for fact in fresh if len(fact.content) < budget * 4)
        fresh = fit(short, budget * 8, lambda fact: fact.content, len)
        return Part(
            heading,
            share,
            [fact_line(fact, files, runtime.db.redact) for fact in fresh],
            [fact.id for fact in fresh],
        )

    with runtime.db.read() as tx:
        parts = [part("Pinned:", 0.35, facts.pinned(tx))]
        if not query.words:
            names = dict.fromkeys(
                [*sorted(sections, key=lambda name: name != "Constraints"), *facts.sections(tx)]
            )
            filled = {name: found for name in names if (found := facts.strongest(tx, name, most))}
            parts += [
                part(f"{for_context(name)}:", 0.8 / len(filled), found) for name, found in filled.items()
            ]
            return assemble([*parts, _episodes(tx, 0.2, 3)], budget, facts.count(tx, "active"))
        wanted = set(roots(query.text))
        few_facts = (
            share(wanted, wanted.intersection(roots(" ".join(fact.content for fact in relevant[:3]))))
            < _WELL_COVERED
        )
        parts.append(part("Facts that bear on this:", 0.15 if few_facts else 0.55, relevant))
        standing = [
            part("Constraints:", 0.1 if few_facts else 0.25, facts.strongest(tx, "Constraints", most)),
            _episodes(tx, 0.07 if few_facts else 0.15, 2),
        ]
        available = len({fact.id for fact in [*relevant, *facts.pinned(tx)] if fact.section != "Constraints"})
        available += facts.count(tx, "active", "Constraints")
    passages = [_passages(runtime, query)] if few_facts else []
    return assemble([*parts, *passages, *standing], budget, available)


def _episodes(tx: Tx, share: float, count: int) -> Part:
    lines = [
        for_context(
            f"- {ended.date()} {shorten(tx.redact.mask(title), 80)}"
            + (f": {shorten(tx.redact.mask(story), 500)}" if share > 0.1 else "")
        )
        for ended, title, story in episodes.latest(tx, count)
    ]
    return Part("Recent sessions:", share, lines)


def _passages(runtime: Runtime, query: Query) -> Part:
    """Quote the best sessions: where each matched, and how it ended, since that is where things get settled."""
    ranked = said.scores(runtime, query, Where(spoken=True), 20)
    matches = defaultdict(list)
    for row, score in ranked:
        matches[row.session].append((row, score))
    weight = {
        name: sum(score * 0.6**n for n, (_, score) in enumerate(found)) for name, found in matches.items()
    }
    wanted, chosen = set(roots(query.text)), []
    with runtime.db.read() as tx:
        for place, name in enumerate(sorted(weight, key=lambda name: -weight[name])[:_BEST_SESSIONS]):
            ending = messages.speech_before(tx, name, matches[name][0][0].position + 40, 3, by="position")
            best = [message for row, _ in matches[name][:2] for message in lookup.by_id(tx, row.id)]
            in_turn = {m.id: m for m in [*ending[:2], best[0], *ending[2:], *best[1:]]}.values()
            chosen += [(turn + place * _HEAD_START, message) for turn, message in enumerate(in_turn)]
    chosen.sort(key=lambda pair: pair[0])
    # By its text, so that each is there once.
    excerpts = {
        _excerpt(runtime.db.redact.mask(message.text[:20_000]), wanted): message for _, message in chosen
    }
    lines = [for_context(f"- {m.said_on} {m.role}: {excerpt}") for excerpt, m in excerpts.items()]
    return Part(
        "Said earlier, oldest first (facts above overrule it):",
        0.68,
        lines,
        keys=[(m.said_at, m.id) for m in excerpts.values()],
    )


def _excerpt(text: str, wanted: set[str]) -> str:
    """Return a short message whole, or the stretch of a long one that has most of the query's words."""
    if len(text) <= _PASSAGE:
        return one_line(text)
    starts = [start for start, _ in sentences(text) if start < len(text) - _PASSAGE // 2]
    start = max(starts, key=lambda at: len(wanted.intersection(roots(text[at : at + _PASSAGE]))), default=0)
    return ("…" if start else "") + shorten(text[start:], _PASSAGE)


def reminder(runtime: Runtime, text: str, budget: int, *, without: Sequence[str]) -> Briefing:
    """Return the few facts that are clearly relevant to a prompt. Nobody asked for them, so in doubt give none."""
    files = runtime.project_files()
    hits = [fact for fact in rank(runtime, text, 8) if fact.id not in without]
    wanted = set(roots(text[:5000]))
    vectors = (
        runtime.vectors.embed([runtime.db.redact(text), *(fact.content for fact in hits)]) if hits else None
    )
    close = [0.0] * len(hits) if vectors is None else (vectors[1:] @ vectors[0]).tolist()
    needed = 1 if len(wanted) <= 6 else 2 if len(wanted) <= 40 else 3
    chosen = [
        fact
        for fact, cosine in zip(hits, close, strict=True)
        if cosine >= _CLOSE or len((wanted - _VAGUE).intersection(roots(fact.content))) >= needed
    ][:5]
    part = Part(
        "Facts that bear on this:",
        1,
        [fact_line(fact, files, runtime.db.redact) for fact in chosen],
        [fact.id for fact in chosen],
    )
    return assemble([part], budget, 0)


def durable(tx: Tx, files: ProjectFiles, budget: int, sections: Sequence[str]) -> Briefing:
    """Return Markdown for a committed file, without the facts that are recent, disputed or stale."""
    groups = {"Pinned": facts.pinned(tx)}
    for name in sorted(
        set(sections) - {"Recent Work", "Known Issues"}, key=lambda name: (name != "Constraints", name)
    ):
        groups[name] = sorted(
            (f for f in facts.strongest(tx, name, budget // 8) if not f.pinned),
            key=lambda f: -f.reinforcements,
        )
    parts = []
    for name, found in groups.items():
        sound = [fact for fact in found if not fact.conflicts and not files.missing(fact.content)]
        lines = [f"- {markdown(tx.redact.mask(fact.content))}" for fact in sound]
        parts.append(
            Part(
                f"\n{markdown(name)}:",
                0.3 if name in ("Pinned", "Constraints") else 0.1,
                lines,
                [f.id for f in sound],
            )
        )
    return assemble(parts, budget, 0)
