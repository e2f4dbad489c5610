"""Commands that agents run."""

import json
import os
import sys
import threading
from contextlib import ExitStack
from typing import get_args

import click

from factstore.agent import detached
from factstore.agent.events import HOOK_SECONDS, HOOKS, Event
from factstore.agents import AGENTS
from factstore.cli.chosen_projects import one_project
from factstore.cli.common import HOW_TO_LEARN, Call, UsersStore, command, say
from factstore.errors import BusyError
from factstore.project.edits import read
from factstore.project.locations import Location, Server
from factstore.project.places import INSIDE_MODEL, TEAM_MEMORY, global_store
from factstore.records import NoteKind
from factstore.storage.backends.base import any_is_migrating
from factstore.storage.database import exists
from factstore.storage.maintenance import hook_errors
from factstore.store import FactStore, runtime_of
from factstore.text import jsonc

_LOCK_SECONDS = 1.5
_DETACHED_LOCK_SECONDS = 1800  # enough for the migration of a large store
# Nothing from the file itself: opening a repository is no consent to what it says.
_NOT_LOADED = (
    f"This repository has a team's memory in {TEAM_MEMORY}, which is not loaded yet. "
    "Tell the user that `factstore sync` loads it."
)


@command("handoff")
def handoff(call: Call) -> None:
    """Show where work left off: the task, the changed files and the open failures."""
    call.show(call.open().handoff(), empty=f"There is nothing to hand off. {HOW_TO_LEARN}")


@command('note next "Run the migration on staging"', 'note resolved "the export test"')
@click.argument("kind", type=click.Choice(get_args(NoteKind)))
@click.argument("text")
def note(call: Call, kind: NoteKind, text: str) -> None:
    """Add a line to the handoff. A decision or a constraint is stored as a fact."""
    call.show(call.open(create=True).note(kind, text))


@command("mcp", "mcp --read-only")
@click.option("--read-only", is_flag=True, help="Leave out the tools that write.")
@one_project
def mcp(call: Call, read_only: bool, project: str | None) -> None:
    """Serve the memory as MCP tools, on standard input and output."""
    from factstore.integrations.mcp import server_of
    from factstore.integrations.tools import Tools

    if project and project.startswith("${"):  # an editor with no open folder leaves its variable as it is
        project = None
    location = call.location(project)  # a bad setting stops the server from starting
    lock = threading.Lock()
    stores: dict[bool, FactStore] = {}

    def store(write: bool) -> FactStore:
        """Open the store once. Until the project has one, one in memory stands in."""
        is_there = True in stores or exists(call.location(project))
        real = write or is_there
        with lock:
            if real not in stores:
                opened = UsersStore(
                    call.db if real else ":memory:",
                    scope=call.scope,
                    project=project,
                    read_only=real and read_only,
                )
                if not is_there:
                    call.load_team_memory(opened, project)
                stores[real] = stack.enter_context(opened)
            return stores[real]

    with ExitStack() as stack:
        server_of(Tools(store, on_server=isinstance(location, Server)), read_only=read_only).run()


class _NeverFails(click.Command):
    """click exits with 2 on bad usage, and to an agent that means "block the prompt"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            say(error.format_message())
            ctx.exit(0)


@command("hook session-start < payload.json", cls=_NeverFails)
@click.argument("name", type=click.Choice([*HOOKS, "extract"]))
@click.option(
    "--agent", type=click.Choice(["cursor", "copilot"]), help="The agent in whose own settings this hook is."
)
def hook(call: Call, name: str, agent: str | None) -> None:
    """Run one of an agent's hooks. It reads JSON from standard input, and always exits with 0.

    `extract` is the detached process that the others start.
    """
    if os.environ.get(INSIDE_MODEL):
        return
    location: Location | None = None
    payload, is_awaited = b"", name != "extract" and not os.environ.get(detached.DETACHED)

    def report(error: object) -> None:
        say(f"factstore hook {name}: {error}")
        hook_errors.record(location, name, str(error))

    def hand_over(error: object) -> None:
        """Have a `stop` hook that nobody waits for migrate the store and read the transcript."""
        try:
            options = [f"--scope={call.scope}", *([f"--agent={agent}"] if agent else [])]
            detached.start(["stop", *options], db=call.db, payload=payload)
        except OSError as failure:
            report(f"{error}; and it cannot go on in the background: {failure}")
        else:
            say(f"factstore hook {name}: {error}, so it goes on in the background")

    def give_up() -> None:
        is_unfinished = payload and (name == "stop" or any_is_migrating())
        (hand_over if is_unfinished else report)(f"it took over {HOOK_SECONDS} s")
        os._exit(0)

    watchdog = threading.Timer(HOOK_SECONDS, give_up)
    try:
        if is_awaited:
            watchdog.start()
        location = call.location()  # for an error in the payload
        event = Event.of(payload := sys.stdin.buffer.read(), agent)
        if not event.takes_answer(name) or (not agent and _has_own_hook(event.agent, name)):
            return
        if exists(location := call.location(event.folder)):
            _run_hook(call, name, event, _LOCK_SECONDS if is_awaited else _DETACHED_LOCK_SECONDS)
        elif name in ("session-start", "subagent-start") and (text := _without_a_store(call, name, event)):
            click.echo(json.dumps(event.answer(name, text)))
    except Exception as error:  # noqa: BLE001 (the edge: an agent must go on, and `status` shows it)
        if isinstance(error, BusyError) and name == "stop" and is_awaited:
            hand_over("the store is locked")
        else:
            report(error)
    finally:
        watchdog.cancel()


def _has_own_hook(agent: str | None, hook: str) -> bool:
    """Tell whether `install` gave the agent this hook, so that its run of Claude Code's would be a second one."""
    if not (agent and (settings := AGENTS[agent].hooks)):
        return False
    text = read(settings.file.path(os.environ)).decode(errors="replace")
    return f" hook {hook} --agent {agent}" in jsonc.without_comments(text)


def _without_a_store(call: Call, name: str, event: Event) -> str:
    """Return what an agent is told at its start in a project that has no store. None is created."""
    parts = [_NOT_LOADED] if name == "session-start" and call.has_team_memory(event.folder) else []
    if os.path.exists(global_store()):
        from factstore.agent import hooks

        with UsersStore(":memory:", scope=call.scope, project=event.folder, embedder="none") as empty:
            parts.append(hooks.global_rules(runtime_of(empty)))
    return "\n".join(filter(None, parts))


def _run_hook(call: Call, name: str, event: Event, wait: float) -> None:
    from factstore.agent import hooks

    def emit(context: str) -> None:
        if context:
            click.echo(json.dumps(event.answer(name, context)))

    embedder = None if name in ("prompt", "extract") else "none"
    lock_timeout = None if name == "extract" else wait
    with UsersStore(
        call.db, scope=call.scope, project=event.folder, embedder=embedder, lock_timeout=lock_timeout
    ) as store:
        runtime_of(store).vectors.catches_up = name == "extract"
        hooks.HOOKS[name](runtime_of(store), event, emit)
