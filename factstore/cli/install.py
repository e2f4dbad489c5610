"""Commands that wire factstore in."""

from importlib.util import find_spec
from typing import Any

import click

from factstore import config, environment
from factstore.cli.common import Call, command, say
from factstore.errors import how_to_install
from factstore.integrations import cron
from factstore.project.edits import Edit
from factstore.project.root import Project
from factstore.store import runtime_of

AGENTS = ["claude-code", "codex", "gemini", "opencode"]
_AFTERWARDS = {
    "codex": "Codex runs a hook only once you have trusted it: review them with /hooks.",
    "opencode": "opencode has no hooks, so add `factstore install cron` to keep its memory current.",
}
dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")


def _change_settings(call: Call, agent: str, *, install: bool, dry_run: bool) -> None:
    from factstore.integrations.installers import edits

    with environment.applied(config.load(Project().root).env):  # it may name the agent's folder
        changed = [edit for edit in edits(agent, install=install) if edit.old != edit.new]
    for edit in changed if not dry_run else ():
        edit.apply()
    text = "\n".join(edit.diff() if dry_run else f"Updated {edit.path}" for edit in changed)
    call.show(list(map(_described, changed)), text=text, empty="The settings need no change.")


def _described(edit: Edit) -> dict[str, str]:
    return {"file": str(edit.path), "diff": edit.diff()}


@command(
    "install claude-code",
    "install codex --dry-run",
    "install cron --model ollama:qwen3:8b --since 2026-01-01",
)
@click.argument("agent", type=click.Choice([*AGENTS, "cron"]))
@dry_run
@click.option("--project", metavar="DIR", help="Default: the project around the working folder.")
@click.option("--model", multiple=True, metavar="SPEC", help="For the cron line.")
@click.option("--since", metavar="DATE", help="For the cron line.")
def install(call: Call, agent: str, dry_run: bool, project: str | None, **flags: Any) -> None:
    """Give an agent this project's memory, by hooks and MCP. For cron, print the line to add."""
    if agent == "cron":
        line = cron.line(Project(project), db=call.db, scope=call.scope, **flags)
        call.show({"line": line.text}, text=line.text)
        say(
            "Add that line with `crontab -e`. It prints only trouble, and `factstore status` shows how it is going."
        )
        for step in line.to_do:
            say(step)
        return
    if any(flags.values()) or call.db or call.scope != "default":
        raise click.UsageError(
            "An agent's hooks serve every project, so set the model and the store in your config file."
        )
    _change_settings(call, agent, install=True, dry_run=dry_run)
    if not dry_run:
        call.open(create=True, project=project)
        say(
            f"This project's memory is {call.location(project)}. `factstore extract` reads its earlier sessions."
        )
    if agent in _AFTERWARDS:
        say(_AFTERWARDS[agent])
    if not find_spec("mcp"):
        say(f"The hooks work, and the MCP server does not yet. {how_to_install('mcp')}")


@command("uninstall claude-code")
@click.argument("agent", type=click.Choice(AGENTS))
@dry_run
def uninstall(call: Call, agent: str, dry_run: bool) -> None:
    """Take factstore out of an agent's settings. The stores stay."""
    _change_settings(call, agent, install=False, dry_run=dry_run)


@command("instructions", "instructions CLAUDE.md --budget 500 --apply")
@click.argument("file", required=False)
@click.option("--budget", type=click.IntRange(100), default=800, show_default=True, help="In tokens.")
@click.option("--apply", is_flag=True, help="Write the change.")
def instructions(call: Call, **arguments: Any) -> None:
    """Keep the most durable facts in a block of AGENTS.md, CLAUDE.md or GEMINI.md. Shows the diff."""
    from factstore.agent.instructions import update

    edit = update(runtime_of(call.open(write=arguments["apply"])), **arguments)
    call.show(_described(edit), text=edit.diff(), empty="The file needs no change.")
