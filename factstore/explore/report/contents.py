"""Reads what the report shows: an overview, and tables of facts, events, edges, episodes and runs."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from factstore.clock import EARLIEST
from factstore.curation.changes import changes
from factstore.curation.health import health
from factstore.curation.review import Review
from factstore.curation.status import status
from factstore.explore.masking import masked
from factstore.explore.report import rows
from factstore.explore.report.rows import Row, minute, picked
from factstore.ingest.discovering import Survey
from factstore.ledger.reading import live_edges
from factstore.project.locations import Server
from factstore.records import LISTED, Event, Fact
from factstore.runtime import Runtime
from factstore.storage.tables import branches, edges, episodes, events, facts, proposals, reviews, runs

# The latest of each are kept. The page says when there are more.
_MOST_EPISODES = 500
_MOST_STOPPED = 500
_MOST_TO_REVIEW = 200
_MOST_NEWS = 6
_RECENT = timedelta(days=7)
_WEEKS = 12  # in the chart
_ALL = 10**9


def read(runtime: Runtime) -> tuple[Row, dict[str, list[Row]]]:
    """Return the overview, and the tables by name."""
    with runtime.db.read() as tx:
        stored = facts.listed(tx, [*LISTED, "undone"]), events.listed(tx), live_edges(tx)
        told, ran = episodes.listed(tx)[:_MOST_EPISODES], list(runs.listed(tx, _ALL))
        refused = [*proposals.held(tx), *proposals.rejected(tx)]
        dropped = reviews.dropped(tx)
        refused += [replace(each, run=dropped[each.id]) for each in refused if each.id in dropped]
        changed = changes(tx, EARLIEST)
        links, known = edges.listed(tx), branches.listed(tx).values()
        branch = branches.get(tx, tx.branch)
    (all_facts, history, drawn), told, ran, refused = masked(runtime, (stored, told, ran, refused))
    by_id = {fact.id: fact for fact in all_facts}
    happened = rows.event_rows(
        history, by_id, {link.id: edges.Link(*masked(runtime, link)) for link in links}, changed
    )
    stopped = rows.stopped_rows(refused)
    verdicts = Counter((row["run"], row["verdict"]) for row in stopped)
    busy = {event.run for event in history} | {proposal.run for proposal in refused}
    # Hooks and cron make many extractions that find nothing new.
    ran = [run for run in ran if run.id in busy or run.kind != "extract" or run.errors or run.model_calls]
    now = runtime.clock()
    news = [change for change in changed if change.kind != "held" and change.changed_at > now - _RECENT]
    news.sort(key=lambda change: change.changed_at)
    overview = masked(runtime, _state(runtime)) | {
        "made": minute(now),
        "sections": _sections(runtime.settings.sections, all_facts),
        "branch": branch and branch.name,
        "deleted_branches": sorted({b.name for b in known} - {b.name for b in known if not b.gone_at}),
        "recent": Counter(change.kind for change in news),
        "news": [rows.change_row(change) for change in masked(runtime, news[::-1][:_MOST_NEWS])],
        "weeks": _weeks([event for event in history if event.subject in by_id], now),
        "runs": len(ran),
    }
    latest_first = sorted(all_facts, key=lambda fact: fact.said_at)[::-1]
    return overview, {
        "facts": [rows.fact_row(fact, runtime.db.redact.mask) for fact in latest_first],
        "events": happened,
        "edges": [picked(edge, "source target relation description") for edge in drawn],
        "episodes": [rows.episode_row(episode) for episode in told],
        "runs": [rows.run_row(run, verdicts) for run in ran],
        "stopped": stopped[:_MOST_STOPPED],
    }


def _state(runtime: Runtime) -> Row:
    """Return the store's name and counts, whether learning works, and what waits for a person."""
    found = status(runtime, probe=False, verify=False)
    location, project = runtime.db.backend.location, runtime.project
    if project.is_stored_at(location):  # only then can transcripts be waiting
        name, problems = project.root.name, health(runtime, Survey()).problems
    else:
        name = location.schema if isinstance(location, Server) else Path(location).stem
        problems = found.problems
    to_review = Review(runtime).list()
    run = found.last_run
    return picked(found, "scope facts episodes pending hook_error daily_cap") | {
        "name": name,
        "options": "" if found.scope == "default" else f" --scope {shlex.quote(found.scope)}",
        "problems": problems,
        "last_run": run and {"id": run.id, "model": run.model, "started_at": minute(run.started_at)},
        "to_review": len(to_review),
        "review": [
            # What a teammate has had forgotten is not passed on.
            picked(item, "id kind content reason quote") | ({"content": ""} if item.kind == "erasure" else {})
            for item in to_review[:_MOST_TO_REVIEW]
        ],
    }


def _sections(configured: Sequence[str], found: Sequence[Fact]) -> list[Row]:
    active = Counter(fact.section for fact in found if fact.status == "active")
    used = {fact.section for fact in found}
    in_order = enumerate(dict.fromkeys([*configured, *sorted(used)]))
    return [{"name": name, "colour": n, "active": active[name]} for n, name in in_order if name in used]


def _weeks(history: Sequence[Event], now: datetime) -> list[Row]:
    """Count the facts that were stated in each week, Monday to Sunday, up to the last that has any."""

    def monday(time: datetime) -> date:
        return time.date() - timedelta(days=time.weekday())

    stated = defaultdict(set)
    for event in history:
        if event.verb == "state" and not event.undone_by:
            stated[monday(event.said_at)].add(event.subject)
    last = max((start for start in stated if start <= now.date()), default=monday(now))
    last = max(last, date.min + timedelta(weeks=_WEEKS))
    starts = (last - timedelta(weeks=n) for n in reversed(range(_WEEKS)))
    return [
        {"since": str(start), "until": str(start + timedelta(days=6)), "facts": len(stated[start])}
        for start in starts
    ]
