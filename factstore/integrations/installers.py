"""Add factstore's MCP server and hooks to an agent's settings, or remove them.

They go into the user's settings and not the project's, since they hold absolute paths.
"""

import json
import re
import shlex
import tomllib
from collections import defaultdict
from collections.abc import Callable, MutableMapping
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from factstore.agents import AGENTS, HookSettings, McpSettings
from factstore.environment import Variables
from factstore.errors import BadInputError
from factstore.project.edits import Edit, read
from factstore.project.places import PROGRAM

Document = MutableMapping[str, Any]
Change = Callable[[Document], None]

_OUR_HOOK = re.compile(r"\bfactstore['\"]? hook [\w-]+$")


def edits(name: str, variables: Variables, *, install: bool) -> list[Edit]:
    """Return the edits that install or uninstall factstore. Nothing is written yet.

    Raises BadInputError if a settings file cannot be parsed.
    """
    agent = AGENTS[name]
    changes: dict[Path, list[Change]] = defaultdict(list)
    if agent.mcp:
        change_server = _add_server if install else _remove_server
        changes[agent.mcp.file.path(variables)].append(partial(change_server, agent.mcp))
    if agent.hooks:
        change_hooks = _add_hooks if install else _remove_hooks
        changes[agent.hooks.file.path(variables)].append(partial(change_hooks, agent.hooks))
    return [_edit(path, of_file) for path, of_file in changes.items()]


def _add_server(mcp: McpSettings, document: Document) -> None:
    argv = [*PROGRAM, "mcp"]
    entry: dict[str, Any] = {"type": mcp.type} if mcp.type else {}
    entry |= {"command": argv[0], "args": argv[1:]} if mcp.separate_args else {"command": argv}
    if mcp.key not in document:
        document[mcp.key] = tomlkit.table(True) if isinstance(document, tomlkit.TOMLDocument) else {}
    if "factstore" not in document[mcp.key]:
        document[mcp.key]["factstore"] = {}
    document[mcp.key]["factstore"].update(entry)  # what the user added to it, such as `env`, stays


def _remove_server(mcp: McpSettings, document: Document) -> None:
    if document.get(mcp.key, {}).pop("factstore", None) is not None and not document[mcp.key]:
        del document[mcp.key]


def _events(settings: HookSettings) -> dict[str, tuple[str, int]]:
    """Return, for each of the agent's events, the `factstore hook` to run and its timeout in seconds."""
    return {
        "SessionStart": ("session-start", 15),
        settings.prompt_event: ("prompt", 10),
        settings.turn_end_event: ("stop", 15),
        "SessionEnd": ("stop", 3),
    }


def _our_hooks(groups: list[Document]) -> list[tuple[Document, Document]]:
    """Return factstore's hooks, each with the group that holds it."""
    return [
        (group, hook)
        for group in groups
        for hook in group.get("hooks", [])
        if _OUR_HOOK.search(hook.get("command", ""))
    ]


def _add_hooks(settings: HookSettings, document: Document) -> None:
    hooks = document.setdefault("hooks", {})
    for event, (name, seconds) in _events(settings).items():
        command, groups = shlex.join([*PROGRAM, "hook", name]), hooks.get(event, [])
        ours = _our_hooks(groups)
        for _, hook in ours:
            hook["command"] = command
        if not ours:
            timeout = seconds * settings.timeout_units_per_second
            hooks[event] = [*groups, {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}]


def _remove_hooks(settings: HookSettings, document: Document) -> None:
    """Remove factstore's hooks, and the lists and tables that this leaves empty."""
    hooks = document.get("hooks", {})
    for event in _events(settings):
        if not (ours := _our_hooks(hooks.get(event, []))):
            continue
        for group, hook in ours:
            group["hooks"].remove(hook)
        hooks[event] = [group for group in hooks[event] if group.get("hooks") != []]
        if not hooks[event]:
            del hooks[event]
        if not hooks:
            del document["hooks"]


def _edit(path: Path, changes: list[Change]) -> Edit:
    """Apply the changes to a JSON or TOML file's content, keeping its layout."""
    old = read(path)
    try:
        text = old.decode("utf-8-sig")
        document = tomlkit.parse(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
        before = deepcopy(document)
        for change in changes:
            change(document)
    except (ValueError, TypeError, AttributeError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        raise BadInputError(
            f"Cannot parse the settings in {path} ({error}), so nothing was changed. Fix the file first."
        ) from error
    if document == before:
        return Edit(path, old, old)
    if path.suffix == ".toml":
        # Next to dotted keys, a new table can swallow the settings after it. Parse the result to be sure.
        if tomllib.loads(written := tomlkit.dumps(document)) != document.unwrap():
            raise BadInputError(
                f"{path} has dotted keys that cannot be edited safely. Write them as [mcp_servers.NAME] tables."
            )
        return Edit(path, old, written.encode())
    indent = re.search(r"\n([ \t]+)", text)
    new = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii="\\ud" in text) + "\n"
    return Edit(path, old, new.replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
