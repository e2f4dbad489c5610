"""An extraction's first step: store the transcripts, and choose the sessions to work on."""

from factstore.agents import AGENTS
from factstore.extraction.options import ExtractOptions
from factstore.ingest.discovering import read_project
from factstore.ingest.intake import Intake
from factstore.jobs.run import RunContext
from factstore.runtime import Runtime
from factstore.storage.tables import sessions
from factstore.text.normalise import shorten
from factstore.transcripts import message_list


def why_not_discover(runtime: Runtime) -> str | None:
    """Keep the developer's coding sessions out of the memory of an app's user."""
    if runtime.settings.personal:
        return "This store is about people"
    if runtime.db.scope == "default":
        return None
    with runtime.db.read() as tx:
        agents = sessions.agents(tx)
    # A store of people may have no record of being one, so go by what the scope holds.
    if message_list.AGENT in agents and agents.isdisjoint(AGENTS):
        return f"The scope {runtime.db.scope!r} holds an app's conversations"
    return None


def read_in(context: RunContext, options: ExtractOptions) -> set[str]:
    """Ingest the transcripts, and return the sessions that they hold."""
    reason = why_not_discover(context.runtime) if options.discover else None
    intake = Intake(context.db, options.since, context.meter.cancel)
    if options.paths:
        intake.read_paths(options.paths)
    if reason:
        context.notes.append(f"{reason}, so no coding agent's sessions were looked for.")
    elif options.discover:
        read_project(intake, context.runtime.project, context.runtime.environment, context.shared.survey)
    context.errors += intake.errors
    context.notes += intake.notes
    if intake.unknown:
        kinds = ", ".join(
            f"{shorten(kind, 40) or 'untyped'} ({n})" for kind, n in intake.unknown.most_common(5)
        )
        context.notes.append(f"Passed over records of unknown types: {kinds}.")
    return intake.in_files


def choose_sessions(context: RunContext, options: ExtractOptions, in_files: set[str]) -> None:
    """Keep the run to the sessions that were named, by their ids or by their files."""
    if options.sessions is not None:
        with context.runtime.db.read() as tx:
            for session in options.sessions:
                if session not in in_files and not sessions.exists(tx, session):
                    raise sessions.not_found(session)
        context.sessions = set(options.sessions)
    elif options.paths and not options.discover:
        context.sessions = in_files
