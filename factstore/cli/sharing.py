"""Commands that export, import and copy memory."""

from pathlib import Path
from typing import Any, Literal

import click

from factstore.cli.common import Call, command, say
from factstore.project.places import TEAM_MEMORY
from factstore.store import FactStore, runtime_of


@command("export memory.jsonl", "export --format markdown", "export --scope user-42 --messages")
@click.argument("file", required=False)
@click.option("--format", type=click.Choice(["jsonl", "markdown"]), default="jsonl")
@click.option("--chat/--no-chat", default=True, help="Whether to include quotes and episodes.")
@click.option("--messages", is_flag=True, help="Include the conversations, notes and frameworks' values.")
@click.option("--all-scopes", is_flag=True, help="Export every scope.")
def export(call: Call, file: str | None, **arguments: Any) -> None:
    """Write the facts, pins, edges, episodes and their history."""
    text = call.open().exchange.export(None if file == "-" else file, **arguments)
    if file in (None, "-"):
        click.echo(text.encode(), nl=False)
    else:
        call.show({"file": file}, text="")


@command(
    "import memory.jsonl",
    "import AGENTS.md",
    "import .cursor/rules/api.mdc",
    "import mem0.json --db people.db",
)
@click.argument("file")
@click.option(
    "--profile",
    type=click.Choice(["project", "person"]),
    help="What the store is about. Default: person, if --db names an empty store and the file is about people.",
)
def import_(call: Call, file: str, profile: Literal["project", "person"] | None) -> None:
    """Merge an export, rules such as AGENTS.md, or the memory of mem0, Claude Code, the MCP memory server or omegon."""
    is_the_teams = Path(file).absolute().match(TEAM_MEMORY)
    store = call.open(create=True, merges=is_the_teams, profile=profile)
    if _is_for_people(store, file):
        say("The file is about people, so this is now a store of people.")
        store = call.open(create=True, profile="person")
    call.show(store.exchange.import_(file))


def _is_for_people(store: FactStore, file: str) -> bool:
    """The file decides only for an empty store that was named, and whose profile nobody has chosen."""
    from factstore.exchange.any_file import is_of_people

    runtime = runtime_of(store)
    is_undecided = runtime.settings.db and not (runtime.settings.profile or runtime.db.backend.is_global)
    return bool(is_undecided) and not store.scopes.list() and is_of_people(Path(file).expanduser())


@command("sync")
@click.option(
    "--chat", is_flag=True, help="Add your quotes and episodes, for all who can read the repository."
)
def sync(call: Call, chat: bool) -> None:
    """Merge with the team's .factstore/memory.jsonl, and update that file for you to commit."""
    call.show(call.open(create=True, merges=True).exchange.sync(chat=chat))


@command("copy .git/factstore/memory.db ~/backups/shop.db", "copy memory.db postgresql://app@db.example/shop")
@click.argument("source")
@click.argument("target")
def copy(call: Call, source: str, target: str) -> None:
    """Copy a store whole, to a file or to PostgreSQL, while others write. It never overwrites."""
    if call.scope != "default":
        raise click.UsageError("A copy has every scope. For one, use `export --scope`.")
    with FactStore(source, embedder="none", read_only=True) as store:
        call.show(store.exchange.copy(target))


@command("report memory.html")
@click.argument("file")
def report(call: Call, file: str) -> None:
    """Write one HTML page of the facts, their evidence, the episodes and the runs."""
    call.show({"file": call.open().explore.report(file)}, text=file)
