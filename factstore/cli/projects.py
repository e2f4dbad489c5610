"""The list of projects, and searches through all of them."""

from collections.abc import Callable, Sequence
from typing import Any

import click
from click.core import ParameterSource

from factstore import config
from factstore.cli.chosen_projects import NO_PROJECTS, ChosenProjects
from factstore.cli.common import Call, command
from factstore.project.places import global_store
from factstore.recall import merging
from factstore.recall.merging import Found, Match
from factstore.recall.query import Paging
from factstore.records import Results, SearchMode
from factstore.records.projects import InProject
from factstore.storage.database import exists
from factstore.store import FactStore, runtime_of


@command("projects", "projects --json")
def projects(call: Call) -> None:
    """List the projects that have a store, with their health. Writing to a project's own store adds it."""
    from factstore.curation.health import health
    from factstore.ingest.discovering import Survey

    chosen, survey = ChosenProjects(call, every=True), Survey()
    chosen.show(list(chosen.each(lambda folder: health(runtime_of(call.open(project=folder)), survey))))
    chosen.finish()


def find(
    call: Call, chosen: ChosenProjects, method: Callable[..., Results[Any]], **arguments: Any
) -> Results[Any]:
    """Call `FactStore.recall` or `search`. For several projects, return one page of all their hits."""
    if chosen.are_several:
        return _find_in_each(call, chosen, method, arguments)
    return method(call.open(embed=True), **arguments)


def _find_in_each(
    call: Call, chosen: ChosenProjects, method: Callable[..., Results[Found]], arguments: dict[str, Any]
) -> Results[InProject[Found]]:
    for name in ("connected", "path"):
        if click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name} is for one project. Leave it out, or --all-projects.")
        arguments.pop(name, None)
    paging = Paging(arguments.pop("limit"), arguments.pop("offset", 0), arguments.get("total", False))
    include_global = arguments.pop("include_global", False)
    pages: list[Results[Found]] = []

    def within(store: FactStore) -> tuple[Sequence[Found], Match]:
        pages.append(hits := method(store, limit=paging.end, **arguments))
        mode: SearchMode = "words" if arguments.get("regex") else arguments["mode"]
        return hits, merging.match(runtime_of(store), arguments["query"], mode, hits)

    stores = list(chosen.each(lambda folder: within(call.open(embed=True, project=folder))))
    if include_global and exists(global_store()):
        stores.append(
            InProject(config.GLOBAL, within(Call(config.GLOBAL, "default", False).open(embed=True)))
        )
    if arguments.get("regex"):
        found = [InProject(store.project, hit) for store in stores for hit in store.result[0]]
        found.sort(key=lambda each: each.result.said_at, reverse=True)
    else:
        found = merging.merged(stores)
    total = sum(page.total or 0 for page in pages) if paging.total else None
    note = next((page.note for page in pages if page.note), None if chosen.folders else NO_PROJECTS)
    return paging.of(found, total, note)
