"""Tells whether learning works, for `status --check` and `projects`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from factstore.ingest.discovering import Survey, find_transcripts
from factstore.ingest.intake import Intake
from factstore.jobs.claims import is_running
from factstore.jobs.stuck import stuck_since
from factstore.records.projects import Health
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import facts, files, runs, work
from factstore.text.normalise import counted, digest
from factstore.transcripts.discovery import Found

_READ_WITHIN = timedelta(days=1)


def health(runtime: Runtime, survey: Survey) -> Health:
    transcripts = transcripts_of(runtime, survey)
    with runtime.db.read() as tx:
        run = runs.latest(tx, "extract")
        found = list(problems(tx, runtime, transcripts))
        return Health(facts.count(tx, "active"), work.pending(tx), run.started_at if run else None, found)


def transcripts_of(runtime: Runtime, survey: Survey) -> list[Found]:
    with runtime.db.read() as tx:
        seen = files.listed(tx)
    return list(find_transcripts(Intake(runtime.db), runtime.project, runtime.environment, seen, survey))


def problems(tx: Tx, runtime: Runtime, transcripts: Sequence[Found]) -> Iterator[str]:
    """Yield a line for each sign that learning is stuck or has failed. Using no model is neither."""
    run = runs.latest(tx, "extract")
    if run and run.errors:
        yield f"The last run failed: {run.errors[0]}"
    elif run and not run.finished_at and not is_running(tx, run.id):
        yield "The last run was cut off. Run `factstore extract`."
    # A later run with no model, such as a hook's, succeeds and mends nothing.
    if failed := [trouble for trouble in work.troubles(tx) if trouble.kind == "window"]:
        stretches = counted(len(failed), "stretch", "stretches")
        yield f"The model has failed on {stretches} of conversation. Run `factstore extract --retry`."
    if since := stuck_since(tx, runtime.settings):
        yield f"Conversations have waited for a model since {since:%Y-%m-%d}. Run `factstore extract`."
    is_own_store = runtime.working_tree and runtime.project.is_stored_at(runtime.db.backend.location)
    if run and is_own_store and (unread := _unread(tx, transcripts, run.started_at)):
        yield (
            f"No run has read {counted(len(unread), 'session')}, the oldest from {min(unread):%Y-%m-%d}. "
            "Check the cron line or the hooks, or run `factstore extract`."
        )


def _unread(tx: Tx, transcripts: Sequence[Found], last_run: datetime) -> list[datetime]:
    """Return the times of the sessions that came after the last run, and have long been left unread."""
    read = {key for key, seen in files.listed(tx).items() if seen.read_from is not None}
    unread = (found for found in transcripts if digest(found.name) not in read)
    times = (datetime.fromtimestamp(found.modified, UTC) for found in unread)
    return [time for time in times if last_run < time < tx.clock() - _READ_WITHIN]
