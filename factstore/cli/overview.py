"""Commands that show what a store has seen."""

from dataclasses import replace

import click

from factstore.cli.common import Call, command


@command("episodes", "episodes telemetry")
@click.argument("query", required=False)
def episodes(call: Call, query: str | None) -> None:
    """Tell what happened in each session, newest first, or in those that match a query."""
    call.show(call.open().episodes(query), empty="No episodes.")


@command("sessions --json")
def sessions(call: Call) -> None:
    """List the stored conversations, newest first."""
    call.show(call.open().sessions(), empty="No sessions.")


@command("status", "status --project ~/code/shop")
@click.option("--project", metavar="DIR", help="Default: the project around the working folder.")
def status(call: Call, project: str | None) -> None:
    """Show whether it is working: counts, pending work, the last run, transcripts and the model."""
    call.show(replace(call.open(project=project).status(), path=str(call.path(project))))
