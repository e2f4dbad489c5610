"""Each agent's MCP entry and hooks, in the user's own settings: they hold absolute paths."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit

from factstore.errors import FactStoreError
from factstore.project.edits import Edit, read
from factstore.project.places import PROGRAM, from_environment

Document = MutableMapping[str, Any]
Change = Callable[[Document, bool], None]  # the flag is whether to install

_SERVER = {"command": PROGRAM[0], "args": [*PROGRAM[1:], "mcp"]}
_OURS = re.compile(r"\bfactstore['\"]? hook [\w-]+$")


def edits(agent: str, *, install: bool) -> list[Edit]:
    """All are worked out before any is written, so that a file which cannot be parsed changes nothing."""
    return [_edit(path, changes, install) for path, changes in _files(agent).items()]


def _files(agent: str) -> dict[Path, list[Change]]:
    home = Path.home()

    if agent == "claude-code":
        return {
            from_environment("CLAUDE_CONFIG_DIR", home) / ".claude.json": [
                _server("mcpServers", {"type": "stdio", **_SERVER})
            ],
            from_environment("CLAUDE_CONFIG_DIR", home / ".claude") / "settings.json": [
                _hooks("UserPromptSubmit", "Stop", 1)
            ],
        }
    if agent == "codex":
        codex = from_environment("CODEX_HOME", home / ".codex")
        return {
            codex / "config.toml": [_server("mcp_servers", _SERVER)],
            codex / "hooks.json": [_hooks("UserPromptSubmit", "Stop", 1)],
        }
    if agent == "gemini":
        settings = from_environment("GEMINI_CLI_HOME", home) / ".gemini/settings.json"
        return {settings: [_server("mcpServers", _SERVER), _hooks("BeforeAgent", "AfterAgent", 1000)]}
    settings = from_environment("XDG_CONFIG_HOME", home / ".config") / "opencode/opencode.json"
    return {settings: [_server("mcp", {"type": "local", "command": [*PROGRAM, "mcp"]})]}


def _server(key: str, entry: dict[str, Any]) -> Change:
    def change(document: Document, install: bool) -> None:
        if install:
            if key not in document:
                document[key] = tomlkit.table(True) if isinstance(document, tomlkit.TOMLDocument) else {}
            if "factstore" not in document[key]:
                document[key]["factstore"] = {}
            document[key]["factstore"].update(entry)  # what the user added to it, such as `env`, stays
        elif document.get(key, {}).pop("factstore", None) is not None and not document[key]:
            del document[key]

    return change


def _hooks(prompt: str, turn_end: str, per_second: int) -> Change:
    events = {
        "SessionStart": ("session-start", 15),
        prompt: ("prompt", 10),
        turn_end: ("stop", 15),
        "SessionEnd": ("stop", 3),
    }

    def change(document: Document, install: bool) -> None:
        hooks = document.get("hooks", {})
        for event, (name, seconds) in events.items():
            command = shlex.join([*PROGRAM, "hook", name])
            groups = hooks.get(event, [])
            ours = [
                (group, hook)
                for group in groups
                for hook in group.get("hooks", [])
                if _OURS.search(hook.get("command", ""))
            ]
            if install and not ours:
                hooks[event] = [
                    *groups,
                    {"hooks": [{"type": "command", "command": command, "timeout": seconds * per_second}]},
                ]
                document["hooks"] = hooks
            for group, hook in ours:
                hook["command"] = command
                if not install:
                    group["hooks"].remove(hook)
            if ours and not install:  # and what that has left empty
                hooks[event] = [group for group in groups if group.get("hooks") != []]
                if not hooks[event]:
                    del hooks[event]
                if not hooks:
                    del document["hooks"]

    return change


def _edit(path: Path, changes: list[Change], install: bool) -> Edit:
    old = read(path)
    try:
        text = old.decode("utf-8-sig")
        document = tomlkit.parse(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
        before = deepcopy(document)
        for change in changes:
            change(document, install)
    except (ValueError, TypeError, AttributeError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        raise FactStoreError(
            f"{path} is not settings that can be parsed ({error}), so nothing was changed. Mend it first."
        ) from error
    if document == before:
        return Edit(path, old, old)
    if path.suffix == ".toml":
        # Beside dotted keys a new table can swallow the settings after it, so read back what would be written.
        if tomllib.loads(written := tomlkit.dumps(document)) != document.unwrap():
            raise FactStoreError(
                f"{path} has dotted keys that cannot be edited safely. Write them as [mcp_servers.NAME] tables."
            )
        return Edit(path, old, written.encode())
    indent = re.search(r"\n([ \t]+)", text)
    new = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii="\\ud" in text) + "\n"
    return Edit(path, old, new.replace("\n", "\r\n" if "\r\n" in text else "\n").encode())
