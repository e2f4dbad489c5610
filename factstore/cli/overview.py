"""Commands that show what a store has seen."""

import sys
from dataclasses import replace
from typing import get_args

import click

from factstore.cli.chosen_projects import NO_PROJECTS, ChosenProjects, all_projects, some_projects
from factstore.cli.common import HOW_TO_LEARN, PARTLY_DONE, Call, command, say
from factstore.cli.paging import Page, paged
from factstore.errors import FactStoreError, NotFoundError
from factstore.records import Outcome, StoreStatus
from factstore.storage.database import exists


@command("changes", "changes --since yesterday")
@click.option(
    "--since", metavar="WHEN", default="7d", show_default=True, help="Such as today, 30d, 2026-03-01 or all."
)
@paged
def changes(call: Call, page: Page, since: str) -> None:
    """Show what was added, replaced, archived and held, session by session."""
    found = call.open().changes(since, **page.arguments)
    further = "" if since.lower() == "all" else "`--since all` looks further back. "
    page.show(call, found, f"Nothing has changed. {further}{HOW_TO_LEARN}")
    if not call.json and any(change.kind == "held" for change in found):
        say("`factstore review` settles what is held.")


@command("episodes", "episodes UnicodeDecodeError --outcome succeeded")
@click.argument("query", required=False)
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="Only the sessions that ended so.")
@paged
def episodes(call: Call, page: Page, query: str | None, outcome: Outcome | None) -> None:
    """Tell what happened in each session, newest first, or in those that match a query."""
    empty = f"No episodes. {HOW_TO_LEARN}"
    if query or outcome:
        empty = "No episode matches. `factstore episodes` lists them all."
    page.show(call, call.open().episodes(query, outcome=outcome, **page.arguments), empty)


@command("set-outcome run-17 failed")
@click.argument("session")
@click.argument("outcome", type=click.Choice(get_args(Outcome)))
def set_outcome(call: Call, session: str, outcome: Outcome) -> None:
    """Record how a session ended."""
    call.show(call.open(write=True).set_outcome(session, outcome))


@command("sessions --json")
@paged
def sessions(call: Call, page: Page) -> None:
    """List the stored conversations, newest first."""
    page.show(call, call.open().sessions(**page.arguments), f"No sessions. {HOW_TO_LEARN}")


@command("status", "status --project ~/code/shop --verify", "status --all-projects --check")
@some_projects
@all_projects
@click.option("--check", is_flag=True, help="Exit with 1 if learning is stuck or the last run failed.")
@click.option("--verify", is_flag=True, help="Check the whole store, and exit with 1 if it has faults.")
def status(call: Call, project: tuple[str, ...], all_projects: bool, check: bool, verify: bool) -> None:
    """Show whether memory is working: counts, pending work, the last run, transcripts and the model."""

    def look_at(folder: str | None) -> StoreStatus:
        location = call.location(folder)
        if exists(location):
            call.mention_unused_stores(folder, nearby=False)
        elif verify or check:
            verb = "verify" if verify else "check"
            raise NotFoundError(f"There is no store at {location} to {verb}. Check the path.")
        return replace(call.open(project=folder).status(verify=verify), db=str(location))

    chosen = ChosenProjects(call, project, all_projects)
    if check and not chosen.folders:
        raise NotFoundError(NO_PROJECTS)
    found = list(chosen.each(look_at))
    chosen.show(found)
    failed = chosen.report_errors()
    if damaged := [each.result.db for each in found if each.result.faults]:
        raise FactStoreError(
            f"The store has faults: {', '.join(damaged)}. "
            "Restore a backup, or `export` it and `import` that into a new one."
        )
    if check and (unwell := [each for each in found if each.result.problems]):
        lines = (f"{each.project}: {problem}" for each in unwell for problem in each.result.problems)
        raise FactStoreError("\n".join(["Learning is not working.", *lines]))
    if failed:
        sys.exit(1 if check or verify else PARTLY_DONE)
