"""Reads the small files that an agent keeps beside a transcript, and that say where its session ran."""

import json
from pathlib import Path
from typing import Any

from factstore.transcripts.entry import as_record, as_string


def json_at(path: Path) -> Any:
    """Return None if it is missing or broken: the transcript can be read without it."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def workspace_folder(storage: Path) -> str | None:
    """Return the folder that VS Code or Cursor had open, given one folder of its `workspaceStorage`."""
    workspace = as_record(json_at(storage / "workspace.json"))
    if file := path_of(workspace.get("workspace")):  # it has several folders, listed in this file
        return str(Path(file).parent)
    return path_of(workspace.get("folder"))


def path_of(uri: Any) -> str | None:
    """Return the path in a URI, as VS Code writes it: a string, or an object."""
    from urllib.request import url2pathname  # slow to import

    if isinstance(uri, dict):
        return as_string(uri.get("fsPath") or uri.get("path")) or None
    is_uri = as_string(uri).startswith(("file:///", "vscode-remote://"))
    return url2pathname("/" + uri.partition("://")[2].partition("/")[2]) if is_uri else None
