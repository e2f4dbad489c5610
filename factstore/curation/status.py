"""Is it working?"""

from collections import Counter
from dataclasses import replace

from factstore.config import Settings
from factstore.environment import variables
from factstore.jobs.claims import is_extracting
from factstore.ledger.reading import live_edges
from factstore.ledger.writer import out_of_step
from factstore.project.root import Project
from factstore.records import StoreStatus
from factstore.runtime import Runtime
from factstore.storage.database import Database
from factstore.storage.maintenance import hook_errors, integrity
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
    """With `probe`, it also looks for the project's transcripts and tries the model."""
    db, settings = runtime.db, runtime.settings
    transcripts = _transcripts(db, settings, runtime.project) if probe and not settings.personal else {}
    models = _models(db, settings) if probe else {}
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
            held=len(proposals.held(tx)),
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
    with db.read() as tx:
        db.backend.check(tx.connection)
        faults = [*integrity.broken_references(tx), *integrity.stale_index(tx)]
        for scope in scopes.every(tx):
            if stale := out_of_step(replace(tx, scope=scope)):
                faults.append(
                    f"In scope {scope}, {counted(len(stale), 'fact')} such as {stale[0]} differ from the ledger."
                )
        return faults


def _transcripts(db: Database, settings: Settings, project: Project) -> dict[str, int]:
    from factstore.agents import AGENTS
    from factstore.ingest.intake import Intake

    with db.read() as tx:
        seen = files.listed(tx)
    counts = Counter(found.agent for found in Intake(db).find(project, variables(settings.env), seen))
    return {agent: counts[agent] for agent in AGENTS}


def _models(db: Database, settings: Settings) -> dict[str, str]:
    from factstore.models.base import ModelError
    from factstore.models.specs import resolve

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
