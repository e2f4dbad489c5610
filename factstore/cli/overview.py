"""Commands that show what a store has seen."""

from dataclasses import replace

import click

from factstore.cli.common import Call, command
from factstore.errors import FactStoreError, NotFoundError
from factstore.storage.database import exists


@command("episodes", "episodes telemetry")
@click.argument("query", required=False)
def episodes(call: Call, query: str | None) -> None:
    """Tell what happened in each session, newest first, or in those that match a query."""
    call.show(call.open().episodes(query), empty="No episodes.")


@command("sessions --json")
def sessions(call: Call) -> None:
    """List the stored conversations, newest first."""
    call.show(call.open().sessions(), empty="No sessions.")


@command("status", "status --project ~/code/shop --verify")
@click.option("--project", metavar="DIR", help="Default: the project around the working folder.")
@click.option("--verify", is_flag=True, help="Check the whole store, and exit with 1 if it has faults.")
def status(call: Call, project: str | None, verify: bool) -> None:
    """Show whether memory is working: counts, pending work, the last run, transcripts and the model."""
    location = call.location(project)
    if verify and not exists(location):
        raise NotFoundError(f"There is no store at {location} to verify. Check the path.")
    found = replace(call.open(project=project).status(verify=verify), db=str(location))
    call.show(found)
    if exists(location):
        call.mention_unused_stores(project, nearby=False)
    if found.faults:
        raise FactStoreError(
            "The store has faults. Restore a backup, or `export` it and `import` that into a new one."
        )
