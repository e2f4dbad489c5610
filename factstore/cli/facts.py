"""Commands that write and read facts."""

import os
from typing import Any, get_args

import click

from factstore.cli.common import HOW_TO_LEARN, Call, command, ids_argument, say
from factstore.cli.metadata import metadata, where
from factstore.cli.paging import Page, paged
from factstore.records import StatusFilter
from factstore.store import runtime_of
from factstore.text.paths import fixed_part

section = click.option("--section", help="Such as Decisions or Constraints, in any letter case.")
status = click.option("--status", type=click.Choice(get_args(StatusFilter)), default="active")


@command('remember "Invoices are never deleted" --section constraints')
@click.argument("content", metavar="TEXT")
@section
@click.option(
    "--session", metavar="ID", help="The conversation that it comes from. Each reinforces a fact only once."
)
@click.option("--path", help="The file, folder or glob that it is for. Default: the whole project.")
@click.option(
    "--branch", help="The git branch to confine it to, until that is merged. Default: it holds on all."
)
@click.option("--expires", metavar="WHEN", help="Its last day, such as 2027-01-31, or 30d from now.")
@metadata
def remember(call: Call, **arguments: Any) -> None:
    """Store a fact. Saying it again reinforces it."""
    store = call.open(create=True)
    call.show(fact := store.remember(**arguments))
    project = runtime_of(store).working_tree
    if project and fact.given_path and not os.path.exists(project.root / fixed_part(fact.given_path)):
        say(
            f"The project has no {fixed_part(fact.given_path)} yet. If that is a slip, use `move` with --path."
        )


@command('supersede 7kq2m9xw4d "Deploys are on Thursdays"')
@click.argument("id")
@click.argument("content", metavar="TEXT")
@section
@click.option("--path", help="The file, folder or glob that it is for. Default: that of the old fact.")
@click.option("--branch", help="Replace it only on this git branch, until that is merged.")
@click.option(
    "--expires", metavar="WHEN", help="A date, 30d from now, or never. Default: that of the old fact."
)
@metadata
def supersede(call: Call, **arguments: Any) -> None:
    """Replace a fact. The old one is kept as its earlier version."""
    call.show(call.open(write=True).supersede(**arguments))


@command("move 7kq2m9xw4d --section constraints", "move 7kq2 --path apps/web")
@click.argument("id")
@section
@click.option("--path", help="The file, folder or glob that it is for. The project's root means everywhere.")
def move(call: Call, **arguments: Any) -> None:
    """Correct a fact's section or path. It keeps its id and evidence, and is not reinforced."""
    if arguments["section"] is None and arguments["path"] is None:
        raise click.UsageError("Give --section, --path or both.")
    call.show(call.open(write=True).move(**arguments))


@command("archive 7kq2m9xw4d p3vn")
@ids_argument()
def archive(call: Call, id: str | tuple[str, ...]) -> None:
    """Retire a fact that no longer holds."""
    call.show(call.open(write=True).archive(id))


@command("get 7kq2m9xw4d --json")
@click.argument("id")
def get(call: Call, id: str) -> None:
    """Show one fact."""
    call.show(call.open().get(id))


@command("why 7kq2m9xw4d")
@click.argument("id")
def why(call: Call, id: str) -> None:
    """Show who said a fact, when and in what words, and its other versions."""
    call.show(call.open().why(id))


@command("facts", "facts --section decisions --status all")
@section
@status
@click.option("--as-of", metavar="DATE", help="List the facts as they stood at that date.")
@click.option("--since", metavar="DATE", help="Only those said since then, such as 2026-03-01 or 30d.")
@where
@paged
def facts(call: Call, page: Page, **arguments: Any) -> None:
    """List the facts, oldest first."""
    empty = f'No facts. {HOW_TO_LEARN} `factstore remember "…"` stores one.'
    if any(value and value not in ("active", "all") for value in arguments.values()):
        empty = "No fact matches. `factstore facts --status all` lists every one."
    page.show(call, call.open().facts(**arguments, **page.arguments), empty)


@command('connect 7kq2m9xw4d p3vn8t2bzc depends_on --description "for its order data"')
@click.argument("source")
@click.argument("target")
@click.argument("relation")
@click.option("--description", default="")
def connect(call: Call, **arguments: Any) -> None:
    """Relate two facts."""
    call.show(call.open(write=True).connect(**arguments))


@command("edges", "edges 7kq2m9xw4d")
@click.argument("id", required=False)
@paged
def edges(call: Call, page: Page, id: str | None) -> None:
    """List the edges between facts, or those of one fact."""
    page.show(
        call, call.open().edges(id, **page.arguments), "No edges. `factstore connect` relates two facts."
    )


@command("neighbours 7kq2m9xw4d --depth 2")
@click.argument("id")
@click.option("--depth", type=click.IntRange(1), default=1)
@paged
def neighbours(call: Call, page: Page, **arguments: Any) -> None:
    """List the facts that are connected to one."""
    page.show(
        call,
        call.open().neighbours(**arguments, **page.arguments),
        "No fact is connected to it. `factstore connect` relates two.",
    )
