"""Reads a Markdown file's YAML front matter, and from that, which files a rule file is for."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from factstore.errors import BadInputError

# Of Claude Code and Cline; Cursor, Windsurf and Continue; Copilot; Kiro.
_GLOB_KEYS = ("paths", "globs", "applyTo", "fileMatchPattern")
# With these, the agent ignores the globs: Cursor and Continue; Windsurf; Kiro.
_ALWAYS = {"alwaysApply": "true", "trigger": "always_on", "inclusion": "always"}

_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*+(?:[\w-]+[ \t]*:(?s:.*?))?)^---[ \t]*$", re.MULTILINE
)
_BARE_VALUE = re.compile(r"^([\w-]+[ \t]*:[ \t]*+|[ \t]*-[ \t]++)([^|>#\n].*)", re.MULTILINE)
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")  # a comma within braces parts no globs


def split(file: Path, text: str) -> tuple[list[str], str]:
    """Return the globs that the front matter gives, and the text after it."""
    if not (found := _FRONT_MATTER.match(text)):
        return [], text
    fields, body = _fields(file, found[1]), text[found.end() :]
    if any(str(fields.get(key)).lower() == value for key, value in _ALWAYS.items()):
        return [], body
    return [glob for key in _GLOB_KEYS for glob in _globs(file, key, fields.get(key, ""))], body


def fields_of(file: Path, text: str) -> dict[str, Any]:
    found = _FRONT_MATTER.match(text)
    return _fields(file, found[1]) if found else {}


def _fields(file: Path, text: str) -> dict[str, Any]:
    """Cursor writes values such as `*.ts` without quotes, which YAML refuses. So a second try quotes them."""
    quoted = _BARE_VALUE.sub(
        lambda line: f"{line[1].rstrip()} {json.dumps(line[2], ensure_ascii=False)}", text
    )
    for attempt in (text, quoted):
        try:
            fields = yaml.load(attempt, yaml.BaseLoader) or {}  # makes only text, lists and dicts
        except (yaml.YAMLError, RecursionError):
            continue
        if isinstance(fields, dict):
            return fields
    raise BadInputError(f"The front matter of {file} is not YAML. Mend it, and import the file again.")


def _globs(file: Path, key: str, value: object) -> Iterator[str]:
    """Yield the globs of a list, or of a text with commas."""
    for part in value if isinstance(value, list) else [value]:
        if not isinstance(part, str):
            raise BadInputError(f"In {file}, `{key}` is not a glob or a list of globs. Put each in quotes.")
        listed = part.partition(" #")[0].strip()
        listed = listed[1:-1] if listed[:1] + listed[-1:] == "[]" else listed
        globs = (glob.strip(" \t\"'") for glob in _GLOB.findall(listed))
        yield from (glob for glob in globs if glob not in ("", "null", "~"))
