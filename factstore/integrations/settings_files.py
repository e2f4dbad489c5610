"""Changes an agent's settings file, in JSON or TOML, and keeps its comments and layout."""

import codecs
import json
import tomllib
from collections.abc import Callable, MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomlkit

from factstore.errors import BadInputError
from factstore.project.edits import Edit, read
from factstore.text import jsonc

Document = MutableMapping[str, Any]
Change = Callable[[Document], None]

_WRONG_SHAPE = "the file, its servers or its hooks are not of the type that the agent expects"


def edit(path: Path, changes: list[Change], *, json_comments: bool) -> Edit:
    """Return the edit that applies the changes. Raises BadInputError if the agent could not parse the file."""
    old = read(path)
    try:
        text = old.decode("utf-8-sig")
        if path.suffix == ".toml":
            new = _changed_toml(path, text, changes)
        else:
            new = _changed_json(text, changes, comments=json_comments)
    except (ValueError, TypeError, AttributeError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        cause = _WRONG_SHAPE if isinstance(error, TypeError | AttributeError) else error
        raise BadInputError(
            f"Cannot parse the settings in {path} ({cause}), so nothing was changed. Fix the file first."
        ) from error
    return Edit(path, old, new.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"))


def _changed_json(text: str, changes: list[Change], *, comments: bool) -> str:
    before = jsonc.loads(text)
    if not comments and text.strip() and not _is_plain_json(text):
        raise ValueError("this agent allows no comments or trailing commas there")
    document = deepcopy(before)
    for change in changes:
        change(document)
    if document == before:
        return text
    for key in jsonc.commented_keys(text):  # a table that was left empty stays, for its comments
        document.setdefault(key, {})
    return jsonc.edited(text, document)


def _is_plain_json(text: str) -> bool:
    try:
        json.loads(text)
    except json.JSONDecodeError:
        return False
    return True


def _changed_toml(path: Path, text: str, changes: list[Change]) -> str:
    document = tomlkit.parse(text)
    for change in changes:
        change(document)
    if document.unwrap() == tomllib.loads(text):
        return text
    # Next to dotted keys, a new table can swallow the settings after it. Parse the result to be sure.
    if tomllib.loads(written := tomlkit.dumps(document)) != document.unwrap():
        raise BadInputError(
            f"{path} has dotted keys that cannot be edited safely. Write them as [mcp_servers.NAME] tables."
        )
    return written
