"""The commands that connect factstore to an agent and a model: install, uninstall, use and instructions."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from factstore import config, environment
from factstore.agents import AGENTS
from factstore.cli.chosen_projects import all_projects, one_project, require_own_stores, some_projects
from factstore.cli.common import Call, command, say
from factstore.errors import BadInputError, how_to_install
from factstore.integrations import cron
from factstore.models import choices, specs
from factstore.project.edits import Edit, read
from factstore.project.root import Project
from factstore.providers import provider_of
from factstore.records.status import describe_choices
from factstore.store import runtime_of

_INSTALLABLE = [name for name, agent in AGENTS.items() if agent.mcp or agent.hooks]
dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")


def _change_settings(call: Call, agent: str, project: str | None, *, install: bool, dry_run: bool) -> None:
    from factstore.integrations.installers import edits

    root = Project(project).root
    variables = environment.variables(config.load(root).env)  # [env] may name the agent's folder
    changed = [edit for edit in edits(agent, variables, root, install=install) if edit.old != edit.new]
    if not dry_run:
        for edit in changed:
            edit.apply()
    text = "\n".join(
        edit.diff() if dry_run else f"{'Updated' if edit.new else 'Deleted'} {edit.path}" for edit in changed
    )
    call.show(list(map(_as_json, changed)), text=text, empty="The settings need no change.")


def _as_json(edit: Edit) -> dict[str, str]:
    return {"file": str(edit.path), "diff": edit.diff()}


@command(
    "install claude-code",
    "install codex --dry-run",
    "install cron --all-projects",
    "install cron --model ollama:qwen3:8b --since 2026-01-01",
)
@click.argument("agent", type=click.Choice([*_INSTALLABLE, "cron"]))
@dry_run
@some_projects
@all_projects
@click.option("--model", multiple=True, metavar="SPEC", help="With cron: the model that extracts facts.")
@click.option("--since", metavar="DATE", help="With cron: skip sessions from before this date.")
def install(
    call: Call, agent: str, dry_run: bool, project: tuple[str, ...], all_projects: bool, **flags: Any
) -> None:
    """Add factstore's hooks, MCP server and rules to an agent. For cron, print the crontab line to add."""
    if agent == "cron":
        _print_cron_line(call, project, all_projects, **flags)
        return
    if all_projects or project[1:]:
        raise click.UsageError("Several projects are for cron. For an agent, run `install` in each project.")
    folder = project[0] if project else None
    if any(flags.values()) or call.db or call.scope != "default":
        raise click.UsageError(
            "An agent's hooks serve every project, so set the model and the store in your config file."
        )
    _change_settings(call, agent, folder, install=True, dry_run=dry_run)
    if not dry_run:
        call.open(create=True, project=folder)
        say(
            f"This project's memory is {call.location(folder)}. `factstore extract` reads its earlier sessions."
        )
    if to_do := AGENTS[agent].after_install:
        say(to_do)
    if not find_spec("mcp"):
        say(f"The hooks work, but the MCP server needs a missing package. {how_to_install('mcp')}")
    _offer_models(Project(folder).root, ())


def _print_cron_line(call: Call, folders: tuple[str, ...], every: bool, **flags: Any) -> None:
    if every:
        require_own_stores(call, folders)
    roots = [] if every else [Project(folder).root for folder in folders or [None]]
    line = cron.line(roots, db=call.db, scope=call.scope, **flags)
    call.show({"line": line.text}, text=line.text)
    check = "status --check --all-projects" if every else "status --check"
    say(f"Add that line with `crontab -e`. It prints only errors. Check on it with `factstore {check}`.")
    if every:
        say(
            "It serves each project that `factstore projects` lists. `factstore extract` in a project adds it."
        )
    elif not (call.db or folders):
        say("It serves this project. For one line that serves all, add --all-projects.")
    for step in line.to_do:
        say(step)
    _offer_models(roots[0] if len(roots) == 1 else None, flags["model"])


def _offer_models(root: Path | None, named: tuple[str, ...]) -> None:
    settings = config.load(root, model=named or None)
    if not choices.has_model(settings):
        say(describe_choices(choices.choices(settings)))


@command("use claude-cli:haiku", "use ollama:qwen3:8b openai:gpt-5-mini    with a fallback", "use auto")
@click.argument("models", nargs=-1, required=True, metavar="SPEC...")
@dry_run
def use(call: Call, models: tuple[str, ...], dry_run: bool) -> None:
    """Choose the model that reads your conversations, in every project, and from hooks and cron too."""
    import tomlkit

    specs.listed(models)
    for spec in filter(choices.is_placeholder, models):
        raise BadInputError(f"In {spec}, put the name of a model in place of the capitals.")
    root, file = Project().root, config.user_file()
    settings = config.load(root)  # it refuses a broken file
    old = read(file)
    document = tomlkit.parse(old.decode(json.detect_encoding(old)))
    document["model"] = list(models) if models[1:] else models[0]
    edit = Edit(file, old, tomlkit.dumps(document).encode())
    if not dry_run:
        edit.apply()
    call.show(_as_json(edit), text=edit.diff() if dry_run else f"Updated {file}, for every project.")
    for spec in models:
        say(f"{spec.split()[0]}: {choices.choice(spec, settings).sends}")
        keys = provider_of(spec).key_variables
        if keys and not any(map(settings.env.get, keys)):
            say(f"If it needs a key, put {keys[0]} under [env] in that file, where hooks and cron find it.")
    if not dry_run and config.load(root).model != models:
        say(
            "Here, FACTSTORE_MODEL or the project's .factstore/config.toml overrides it. Remove that setting."
        )


@command("uninstall claude-code")
@click.argument("agent", type=click.Choice(_INSTALLABLE))
@dry_run
@one_project
def uninstall(call: Call, agent: str, dry_run: bool, project: str | None) -> None:
    """Remove factstore's hooks, MCP server and rules from an agent. No memory is deleted."""
    _change_settings(call, agent, project, install=False, dry_run=dry_run)


@command("instructions", "instructions CLAUDE.md --budget 500 --apply")
@click.argument("file", required=False)
@click.option(
    "--budget",
    type=click.IntRange(100),
    default=800,
    show_default=True,
    help="The most tokens that the block may have.",
)
@click.option("--apply", is_flag=True, help="Write the change. Without this it is only shown.")
def instructions(call: Call, **arguments: Any) -> None:
    """Put the most lasting facts into a marked block of AGENTS.md, CLAUDE.md or GEMINI.md."""
    from factstore.agent.instructions import update

    edit = update(runtime_of(call.open(write=arguments["apply"])), **arguments)
    call.show(_as_json(edit), text=edit.diff(), empty="The file needs no change.")
