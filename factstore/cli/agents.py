"""Commands that agents run."""

import json
import os
import sys
import threading
from contextlib import ExitStack
from typing import Any, get_args

import click

from factstore.cli.common import Call, command, say
from factstore.project.locations import Location
from factstore.project.places import INSIDE_MODEL
from factstore.records import NoteKind
from factstore.storage.database import exists
from factstore.storage.maintenance import hook_errors
from factstore.store import FactStore, runtime_of

_EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit"}
_HOOK_SECONDS = 8  # under the shortest timeout that `install` writes for a hook that answers
_LOCK_SECONDS = 1.5


@command("handoff")
def handoff(call: Call) -> None:
    """Show where work left off: the task, the changed files and the open failures."""
    call.show(call.open().handoff(), empty="There is nothing to hand off.")


@command('note next "Run the migration on staging"', 'note resolved "the export test"')
@click.argument("kind", type=click.Choice(get_args(NoteKind)))
@click.argument("text")
def note(call: Call, kind: NoteKind, text: str) -> None:
    """Add a line to the handoff. A decision or a constraint is stored as a fact."""
    call.show(call.open(create=True).note(kind, text))


@command("mcp", "mcp --read-only")
@click.option("--read-only", is_flag=True, help="Leave out the tools that write.")
def mcp(call: Call, read_only: bool) -> None:
    """Serve the memory as MCP tools, on standard input and output."""
    from factstore.integrations.mcp import serve
    from factstore.integrations.tools import Tools

    location, lock = call.location(), threading.Lock()
    stores: dict[bool, FactStore] = {}

    def store(write: bool) -> FactStore:
        """Open the store once. Until the project has one, an empty one in memory stands in."""
        real = write or True in stores or exists(location)
        with lock:
            if real not in stores:
                opened = FactStore(
                    call.db if real else ":memory:", scope=call.scope, read_only=real and read_only
                )
                stores[real] = stack.enter_context(opened)
            return stores[real]

    with ExitStack() as stack:
        serve(Tools(store), read_only=read_only)


class _NeverFails(click.Command):
    """click exits with 2 on bad usage, and to an agent that means "block the prompt"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            say(error.format_message())
            ctx.exit(0)


@command("hook session-start < payload.json", cls=_NeverFails)
@click.argument("name", type=click.Choice(["session-start", "prompt", "stop", "extract"]))
def hook(call: Call, name: str) -> None:
    """Run one of an agent's hooks. It reads JSON from standard input, and always exits with 0.

    `extract` is the detached process that the others start.
    """
    if os.environ.get(INSIDE_MODEL):
        return
    location: Location | None = None

    def report(error: object) -> None:
        say(f"factstore hook {name}: {error}")
        hook_errors.record(location, name, str(error))

    def give_up() -> None:
        report(f"it took over {_HOOK_SECONDS} s")
        os._exit(0)

    watchdog = threading.Timer(_HOOK_SECONDS, give_up)
    try:
        if name != "extract":
            watchdog.start()
        location = call.location()  # for an error in the payload
        payload = json.loads(sys.stdin.buffer.read().strip() or b"{}")
        if not isinstance(payload, dict):
            raise ValueError("its input is not a JSON object")
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or payload.get("cwd")
        folder = folder if isinstance(folder, str) and os.path.isdir(folder) else None
        if exists(location := call.location(folder)):
            _run_hook(call, name, folder, payload)
    except Exception as error:  # noqa: BLE001 (the edge: an agent must go on, and `status` shows it)
        report(error)
    finally:
        watchdog.cancel()


def _run_hook(call: Call, name: str, folder: str | None, payload: dict[str, Any]) -> None:
    from factstore.agent.hooks import HOOKS

    def emit(context: str) -> None:
        if context:
            event = payload.get("hook_event_name") or _EVENTS[name]
            click.echo(
                json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
            )

    embedder = "none" if name in ("session-start", "stop") else None
    lock_timeout = None if name == "extract" else _LOCK_SECONDS
    with FactStore(
        call.db, scope=call.scope, project=folder, embedder=embedder, lock_timeout=lock_timeout
    ) as store:
        runtime_of(store).vectors.catches_up = name == "extract"
        HOOKS[name](runtime_of(store), payload, emit)
