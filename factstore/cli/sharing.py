"""Commands that export, import and copy memory."""

from pathlib import Path
from typing import Any

import click

from factstore.cli.common import Call, command
from factstore.project.places import TEAM_MEMORY
from factstore.store import FactStore


@command("export memory.jsonl", "export --format markdown", "export --scope user-42 --messages")
@click.argument("file", required=False)
@click.option("--format", type=click.Choice(["jsonl", "markdown"]), default="jsonl")
@click.option("--chat/--no-chat", default=True, help="Whether to include quotes and episodes.")
@click.option("--messages", is_flag=True, help="Include the conversations.")
@click.option("--all-scopes", is_flag=True, help="Export every scope.")
def export(call: Call, file: str | None, **arguments: Any) -> None:
    """Write the facts, pins, edges, episodes and their history."""
    text = call.open().exchange.export(None if file == "-" else file, **arguments)
    if file in (None, "-"):
        click.echo(text.encode(), nl=False)
    else:
        call.show({"file": file}, text="")


@command("import memory.jsonl", "import AGENTS.md", "import .cursor/rules/api.mdc", "import mem0.json")
@click.argument("file")
def import_(call: Call, file: str) -> None:
    """Merge an export, rules such as AGENTS.md, or the memory of mem0, Claude Code, the MCP memory server or omegon."""
    is_the_teams = Path(file).absolute().match(TEAM_MEMORY)
    call.show(call.open(create=True, merges=is_the_teams).exchange.import_(file))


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
