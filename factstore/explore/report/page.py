"""Puts the page together."""

from collections import defaultdict
from pathlib import Path

from factstore.explore.masking import masked
from factstore.ledger.fold import rank
from factstore.project.locations import Server
from factstore.records import LISTED, Why, in_words
from factstore.records.html_form import macro, templates
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, facts, proposals, runs

# How much the report shows.
_MOST_RUNS = 30
_MOST_EPISODES = 500
_MOST_EVENTS = 20  # of each fact


def render(runtime: Runtime, graph: str, growth: str) -> str:
    with runtime.db.read() as tx:
        whys, all_episodes = _histories(tx), episodes.listed(tx)
        last_runs = [(run, proposals.of_run(tx, run.id)) for run in runs.eventful(tx, _MOST_RUNS)]
    whys, last_episodes, last_runs = masked(runtime, (whys, all_episodes[:_MOST_EPISODES], last_runs))
    used = {why.fact.section for why in whys}
    in_order = dict.fromkeys([*runtime.settings.sections, *sorted(used)])
    sections = [name for name in in_order if name in used]
    whys.sort(key=lambda why: why.fact.said_at, reverse=True)
    whys.sort(key=lambda why: (sections.index(why.fact.section), not why.fact.pinned))
    template = templates("factstore.explore").get_template("report.html")
    return template.render(
        name=_title(runtime),
        scope=runtime.db.scope,
        made=runtime.clock(),
        rows=[_searchable_row(why) for why in whys],
        active=sum(why.fact.status == "active" for why in whys),
        sections=sections,
        episodes=last_episodes,
        episode_count=len(all_episodes),
        runs=last_runs,
        graph=graph,
        growth=growth,
    )


def _title(runtime: Runtime) -> str:
    location, project = runtime.db.backend.location, runtime.project
    if project.is_stored_at(location):
        return project.root.name
    return location.schema if isinstance(location, Server) else Path(location).stem


def _searchable_row(why: Why) -> list[str]:
    """Return a fact as the report's script takes it: section, status, text to search, and HTML."""
    fact = why.fact
    return [fact.section, fact.status, f"{in_words(fact)} {fact.id}".lower(), str(macro("folded", why))]


def _histories(tx: Tx) -> list[Why]:
    """Return a `Why` for every fact at once. It has only the versions directly before and after the fact."""
    everything = {fact.id: fact for fact in facts.listed(tx, LISTED)}
    stated = defaultdict(list)
    versions: dict[str, set[str | None]] = defaultdict(set)
    for event in sorted(events.listed(tx), key=rank):
        if not event.undone_by and not event.object:
            stated[event.subject].append(event)
    for fact in everything.values():
        if fact.superseded_by in everything:
            versions[fact.id] |= {fact.id, fact.superseded_by}
            versions[str(fact.superseded_by)] |= {fact.id, fact.superseded_by}
    return [
        Why(
            fact,
            stated[id][-_MOST_EVENTS:],
            sorted((everything[str(v)] for v in versions[id]), key=lambda f: f.said_at),
            [],
        )
        for id, fact in everything.items()
    ]
