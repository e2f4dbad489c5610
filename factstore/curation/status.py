"""`status`: counts what a scope holds, and checks the transcripts, the model and the store on request."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from factstore.agents import AGENTS
from factstore.apply import held
from factstore.config import Settings
from factstore.curation.deleted_branches import leftovers
from factstore.curation.health import problems, transcripts_of
from factstore.ingest.discovering import Survey
from factstore.jobs.claims import is_extracting
from factstore.jobs.pace import seconds_left
from factstore.jobs.paid_day import paid_today
from factstore.ledger.reading import live_edges
from factstore.models.choices import choices
from factstore.models.meter import daily_cap, describe_daily_cap
from factstore.project.places import TEAM_MEMORY
from factstore.records import StoreStatus
from factstore.runtime import Runtime
from factstore.storage.database import Database, Tx
from factstore.storage.maintenance import hook_errors
from factstore.storage.tables import (
    bookmarks,
    compactions,
    episodes,
    facts,
    files,
    messages,
    proposals,
    runs,
    scopes,
    sessions,
    work,
)
from factstore.text.normalise import counted


def status(runtime: Runtime, *, probe: bool, verify: bool) -> StoreStatus:
    db = runtime.db
    searches = probe and not runtime.settings.personal
    transcripts = transcripts_of(runtime, Survey()) if searches else []
    by_agent = Counter(found.agent for found in transcripts)
    models = _models(runtime) if probe else {}
    embedder = runtime.vectors.check() if probe else None
    team_news = _team_news(runtime) if probe else None
    faults = _faults(db) if verify else None
    reachable = next((name for name, state in models.items() if state == "reachable"), None)
    with db.read() as tx:
        waits = work.waiting_since(tx) is not None
    offered = choices(runtime.settings) if probe and waits and not reachable else []
    with db.read() as tx:
        return StoreStatus(
            db=str(db.backend.location),
            scope=db.scope,
            facts=facts.count(tx, "active"),
            superseded=facts.count(tx, "superseded"),
            archived=facts.count(tx, "archived"),
            edges=len(live_edges(tx)),
            episodes=episodes.count(tx),
            sessions=sessions.count(tx),
            messages=messages.count(tx),
            pending=work.pending(tx),
            parked=work.parked(tx),
            held=len(held.waiting(tx, proposals.held(tx))),
            conflicts=facts.count_conflicts(tx),
            deleted_branches=len({leftover.branch.id for leftover in leftovers(tx)}),
            extracting=is_extracting(tx),
            troubles=work.troubles(tx),
            last_run=runs.latest(tx, "extract"),
            compactions=compactions.latest(tx),
            hook_error=hook_errors.latest(db.backend.location),
            transcripts={agent: by_agent[agent] for agent in AGENTS} if searches else {},
            unknown_records=dict(files.unknown_records(tx).most_common()),
            models=models,
            faults=faults,
            choices=offered,
            seconds_left=seconds_left(tx, reachable or bookmarks.get(tx).model),
            embedder=embedder and db.redact(embedder),
            unembedded=runtime.vectors.count_missing(tx),
            daily_cap=_daily_cap(tx, runtime.settings) if waits else None,
            team_news=team_news,
            problems=list(problems(tx, runtime, transcripts)),
        )


def _team_news(runtime: Runtime) -> str | None:
    if not os.path.exists(runtime.project.root / Path(TEAM_MEMORY).parent):
        return None  # reading the file loads pydantic
    from factstore.exchange import team_memory

    return team_memory.news(runtime)


def _daily_cap(tx: Tx, settings: Settings) -> str | None:
    """Describe the cap, if it has no room for a request of full size."""
    used, since = paid_today(tx)
    if used and used + settings.context_tokens > daily_cap(settings):
        return f"{used:,} used of the limit {describe_daily_cap(settings, since)}"
    return None


def _faults(db: Database) -> list[str]:
    """Check every scope for damage, and return a line for each fault."""
    from factstore.ledger.writer import out_of_step
    from factstore.storage.maintenance import integrity

    with db.read() as tx:
        db.backend.check(tx.connection)
        faults = [*integrity.broken_references(tx), *integrity.stale_index(tx)]
        for scope in scopes.every(tx):
            if stale := out_of_step(replace(tx, scope=scope)):
                faults.append(
                    f"In scope {scope}, {counted(len(stale), 'fact')} such as {stale[0]} differ from the ledger."
                )
        return faults


def _models(runtime: Runtime) -> dict[str, str]:
    """Try each model of the settings. Return "reachable" or the error, by the model's name."""
    from factstore.models.base import ModelError
    from factstore.models.specs import resolve

    db, settings = runtime.db, runtime.settings
    with db.read() as tx:
        used_before = bookmarks.get(tx).model
    found = {}
    for spec in settings.model:
        try:
            if model := resolve(spec, settings, used_before):
                model.check()
                found[model.name] = "reachable"
        except ModelError as error:
            found[spec.split()[0]] = db.redact(str(error))
    return found
