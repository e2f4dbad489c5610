"""`status`: counts what a scope holds, and checks the transcripts, the model and the store on request."""

from collections import Counter
from dataclasses import replace

from factstore.apply import held
from factstore.jobs.claims import is_extracting
from factstore.ledger.reading import live_edges
from factstore.records import StoreStatus
from factstore.runtime import Runtime
from factstore.storage.database import Database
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
    transcripts = _transcripts(runtime) if probe and not runtime.settings.personal else {}
    models = _models(runtime) if probe else {}
    faults = _faults(db) if verify else None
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
            extracting=is_extracting(tx),
            troubles=work.troubles(tx),
            last_run=runs.latest(tx, "extract"),
            compactions=compactions.latest(tx),
            hook_error=hook_errors.latest(db.backend.location),
            transcripts=transcripts,
            models=models,
            faults=faults,
        )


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


def _transcripts(runtime: Runtime) -> dict[str, int]:
    """Count the project's transcripts, by agent."""
    from factstore.agents import AGENTS
    from factstore.ingest.discovering import find_transcripts
    from factstore.ingest.intake import Intake

    with runtime.db.read() as tx:
        seen = files.listed(tx)
    transcripts = find_transcripts(Intake(runtime.db), runtime.project, runtime.environment, seen)
    counts = Counter(found.agent for found in transcripts)
    return {agent: counts[agent] for agent in AGENTS}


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
