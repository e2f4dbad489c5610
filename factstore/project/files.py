"""Checks whether the files that a fact names are still in the project."""

import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from math import inf
from pathlib import Path

from factstore.project.root import Project

_PATH = re.compile(r"(?<![\w/:.~$*{}<>@-])(?:\./)?((?:\.?[\w-]+/)+[\w.-]*\w\.[A-Za-z]\w{0,7})(?![\w/*])")
_NOT_SOURCE = {".git", "node_modules", "__pycache__", "target"}
_MOST_FOLDERS = 5000  # a larger project is not searched for a file
_FEW_FOLDERS = 100  # a larger project's listing is cached
_CACHE_SECONDS = 60

_listings: dict[Path, tuple[float, str | None]] = {}  # by project root: when it was listed, and its files


class ProjectFiles:
    def __init__(self, project: Project | None) -> None:
        self._project = project

    def missing(self, content: str) -> list[str]:
        """Return the paths named in `content` that the project does not have."""
        paths = _PATH.findall(content) if "/" in content else []
        return [path for path in dict.fromkeys(paths) if self._is_gone(path)]

    def _is_gone(self, path: str) -> bool:
        if self._project is None:
            return False
        root = self._project.root
        if os.path.exists(root / path) or path.startswith(".git/"):
            return False
        # This folder may not be the project. Then a file counts as gone only if its top folder is here.
        if not (self._project.is_certain or os.path.isdir(root / path.partition("/")[0])):
            return False
        return self._files is not None and f"/{path}\n" not in self._files

    @cached_property
    def _files(self) -> str | None:
        """List the project's files, one a line, or return None if there are too many.

        Listing a large project would take most of the time of `context`, so the result is cached.
        """
        if self._project is None:
            return None
        root = self._project.root
        listed_at, files = _listings.get(root, (-inf, None))
        if time.monotonic() > listed_at + _CACHE_SECONDS:
            folders = list(islice(_source_folders(root), _MOST_FOLDERS + 1))
            files = "".join(folders).replace(os.sep, "/") if len(folders) <= _MOST_FOLDERS else None
            if len(folders) > _FEW_FOLDERS:
                _listings[root] = time.monotonic(), files
        return files


def _source_folders(root: Path) -> Iterator[str]:
    """Yield each source folder's files as one text, with a path on each line."""
    for parent, folders, names in os.walk(root):
        folders[:] = [] if "pyvenv.cfg" in names else set(folders) - _NOT_SOURCE
        yield "".join(f"{parent}/{name}\n" for name in names)
