"""Tells, on the standard library and sqlite3 alone, that a hook has nothing to say. Most have not.

It asks what the hook itself would ask first, and ranks nothing. In any doubt the hook runs in full.
"""

import os
import sqlite3
from pathlib import Path
from typing import Any

from factstore.agent.events import Event
from factstore.errors import FactStoreError
from factstore.project.places import global_store, user_file
from factstore.project.refs import Refs
from factstore.project.root import Project
from factstore.storage import hook_queries
from factstore.storage.hook_queries import HookQueries

# The hooks that run again and again. `session-start` runs once, and may speak even where there is no store.
_FREQUENT = ("prompt", "tool", "subagent-start", "stop")


def has_nothing_to_say(hook: str, arguments: list[str], payload: bytes) -> bool:
    """Take the words after `factstore hook`, and the hook's input."""
    try:
        return hook in _FREQUENT and _is_silent(hook, _options(arguments), payload)
    except (FactStoreError, OSError, RuntimeError, TypeError, ValueError, sqlite3.Error):
        return False  # the full path meets the same fault and reports it, or mends it by a migration


def _options(arguments: list[str]) -> dict[str, str]:
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    options = dict(zip(words[::2], words[1::2], strict=True))
    if options.keys() - {"--agent", "--db", "--scope"}:
        raise ValueError("only the command line knows that option")
    return options


def _is_silent(hook: str, options: dict[str, str], payload: bytes) -> bool:
    event = Event.of(payload, options.get("--agent"))
    if not event.takes_answer(hook):
        return True
    project, settings = Project(event.folder), _settings()
    db = options.get("--db") or settings.get("db")
    if db and ":" in os.path.splitdrive(db)[1]:  # a URL, or a name such as :global:
        return False
    scope = options.get("--scope", "default")
    is_wanted = scope == "default" and settings["read_global"] not in (False, "false")
    sees_global = is_wanted and _has_global_store()
    path = Path(db).expanduser().absolute() if db else project.store
    try:
        path.stat()
    except FileNotFoundError:
        return hook != "subagent-start" or not sees_global
    if hook not in ("prompt", "tool"):
        return False
    call = event.tool_call(project) if hook == "tool" else None

    def may_answer(store: HookQueries) -> bool:
        if call:
            return bool(call.facts(store))
        return _may_answer_prompt(event.prompt, store, by_meaning=settings["embedder"] != "none")

    with hook_queries.of_file(path, scope, event.audience) as store:
        if refs := Refs.of(project) if scope == "default" else None:
            if refs.have_moved(store.refs_seen(clone := refs.clone_id())):
                return False
            store = store.on(clone, refs.head)
        if event.needs_briefing(store) or may_answer(store):
            return False
        if not sees_global:
            return True
        is_briefed, given = store.was_given_anything(), store.global_facts_in_context()
    with hook_queries.of_file(global_store(), scope, event.audience) as store:
        store = store.knowing(given)
        return not (may_answer(store) or (not is_briefed and event.needs_global_rules(store)))


def _has_global_store() -> bool:
    try:
        return global_store().stat().st_size > 0
    except FileNotFoundError:
        return False


def _may_answer_prompt(prompt: str, store: HookQueries, *, by_meaning: bool) -> bool:
    from factstore.agent.prompt_match import PromptMatch

    if store.retired():
        return True
    if not store.has_more_to_give():
        return False
    match = PromptMatch.of(prompt, store)
    return bool(store.not_given(match.strong())) or (by_meaning and match.is_short and store.has_vectors())


def _settings() -> dict[str, Any]:
    """Read the settings that matter here as `config.load` does. A project's own file can set none of them."""
    values = {}
    if os.path.exists(file := user_file()):
        import tomllib

        values = tomllib.loads(file.read_text("utf-8-sig"))
    keys = "db", "embedder", "read_global"
    return {key: os.environ.get(f"FACTSTORE_{key.upper()}") or values.get(key, "") for key in keys}
