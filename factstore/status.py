"""Is it working?"""

from collections import Counter
from dataclasses import replace
from datetime import datetime

from factstore import hook_errors
from factstore.config import Settings
from factstore.environment import variables
from factstore.extraction.leases import is_extracting
from factstore.ledger.reading import live_edges
from factstore.ledger.writer import out_of_step
from factstore.places import Project
from factstore.records import Compaction, StoreStatus
from factstore.storage import (
    episodes,
    facts,
    files,
    integrity,
    messages,
    proposals,
    runs,
    scopes,
    sessions,
    state,
    work,
)
from factstore.storage.database import Database
from factstore.text.normalise import counted


def status(db: Database, settings: Settings, project: Project | None, *, verify: bool) -> StoreStatus:
    """With a project, it also looks for its transcripts and tries the model."""
    transcripts = _transcripts(db, settings, project) if project and not settings.personal else {}
    models = _models(db, settings) if project else {}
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
            compactions=[
                Compaction(**entry | {"created_at": datetime.fromisoformat(entry["created_at"])})
                for entry in state.get(tx, "compactions") or []
            ],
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
    from factstore.ingest.intake import Intake
    from factstore.transcripts.discovery import AGENTS

    with db.read() as tx:
        seen = files.listed(tx)
    counts = Counter(found.agent for found in Intake(db).find(project, variables(settings.env), seen))
    return {agent: counts[agent] for agent in AGENTS}


def _models(db: Database, settings: Settings) -> dict[str, str]:
    from factstore.models.base import ModelError
    from factstore.models.specs import resolve

    with db.read() as tx:
        used_before = state.get(tx, "model")
    found = {}
    for spec in settings.model:
        try:
            if model := resolve(spec, settings, used_before):
                model.check()
                found[model.name] = "reachable"
        except ModelError as error:
            found[spec.split()[0]] = db.redact(str(error))
    return found
