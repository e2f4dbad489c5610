"""The projects that one command works on: the one you are in, those of `--project`, or all that are listed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import click

from factstore import config
from factstore.cli.common import PARTLY_DONE, Call, say
from factstore.errors import BadInputError, FactStoreError
from factstore.project import known
from factstore.project.locations import Location
from factstore.project.root import Project
from factstore.records.projects import InProject

T = TypeVar("T")

NO_PROJECTS = "No project is listed yet. `factstore extract` in a project adds it."


def _at_most_one(_: click.Context, __: click.Parameter, folders: tuple[str, ...]) -> str | None:
    if folders[1:]:
        raise click.BadParameter("Give it once. This command works on one project.")
    return folders[0] if folders else None


_HELP = "The project's folder. Default: the project you are in."
one_project = click.option("--project", multiple=True, callback=_at_most_one, metavar="DIR", help=_HELP)
some_projects = click.option("--project", multiple=True, metavar="DIR", help=f"{_HELP} Repeat it for more.")
all_projects = click.option(
    "--all-projects", is_flag=True, help="Every project that `factstore projects` lists."
)


def require_own_stores(call: Call, named: Sequence[str]) -> None:
    """Refuse what cannot go with all projects, each of which has its own store."""
    if named or call.db or call.scope != "default":
        raise click.UsageError("With all projects, leave out --project, --db, --global and --scope.")
    if config.load(None).db:
        raise BadInputError(
            f"FACTSTORE_DB, or `db` in {config.user_file()}, names one store for every project. "
            "Unset it to work on each project's own."
        )


class ChosenProjects:
    """Of several projects, one that fails stops no other."""

    def __init__(self, call: Call, named: Sequence[str] = (), every: bool = False, *, dry_run: bool = False):
        self._call = call
        self._listed: dict[str, known.Known] = {}
        self._errors: dict[str | None, str] = {}
        self._done = 0
        self.are_several = every or len(named) > 1
        self.folders: list[str | None] = list(named) or [None]
        if every:
            require_own_stores(call, named)
            present, gone = known.listed()
            self._listed = {str(project.root): project for project in present}
            self.folders = [*sorted(self._listed)]
            for project in gone:
                say(
                    f"{project.root} is gone, or its store is, and is left out from now on. "
                    "If it has moved, run `factstore extract` in its new folder."
                )
                if not dry_run:
                    project.note_reported()

    def take_turns(self) -> None:
        """Put first the projects for which no model has worked for longest."""
        self.folders = [*self._listed] or self.folders

    def note_served(self, project: str) -> None:
        if project in self._listed:
            self._listed[project].note_served()

    def stores(self) -> set[Location]:
        found = set()
        for folder in self.folders if self.are_several else ():
            with suppress(FactStoreError):  # `each` reports it
                found.add(self._call.location(folder))
        return {store for store in found if store}

    def each(self, work: Callable[[str | None], T]) -> Iterator[InProject[T]]:
        """Call `work` with each folder. What it opens is closed before the next."""
        for folder in self.folders:
            outer = click.get_current_context()
            try:
                with click.Context(outer.command, outer):
                    result = InProject(os.fspath(Project(folder).root), work(folder))
            except FactStoreError as error:
                if not self.are_several:
                    raise
                self._errors[folder] = str(error)
            else:
                self._done += 1
                yield result

    def show(self, results: Sequence[InProject[T]], *, empty: str = NO_PROJECTS) -> None:
        self._call.show(
            results if self.are_several else results[0].result, empty="" if self._errors else empty
        )

    def report_errors(self) -> bool:
        """Say which projects failed, and return whether any did. Exit if all did."""
        if not self._done and len(self._errors) > 1 and len(different := set(self._errors.values())) == 1:
            raise FactStoreError(different.pop())  # it is about the command, and not about a project
        for folder, error in self._errors.items():
            say(f"{folder}: {error}")
        if self._errors and not self._done:
            sys.exit(1)
        return bool(self._errors)

    def finish(self, *, troubled: bool = False) -> None:
        if self.report_errors() or troubled:
            sys.exit(PARTLY_DONE)
