"""Whether the files that a fact names are still in the project."""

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
_MOST_FOLDERS = 5000  # to search for a path that is given only by its end
_FEW_FOLDERS = 100
_KEPT_FOR = 60  # seconds

_large: dict[Path, tuple[float, str | None]] = {}  # `None` for a project too large to tell


class ProjectFiles:
    def __init__(self, project: Project | None) -> None:
        self._project = project

    def missing(self, content: str) -> list[str]:
        paths = _PATH.findall(content) if "/" in content else []
        return [path for path in dict.fromkeys(paths) if self._is_gone(path)]

    def _is_gone(self, path: str) -> bool:
        if self._project is None:
            return False
        root = self._project.root
        if os.path.exists(root / path) or path.startswith(".git/"):
            return False
        # In a folder that is not known to be the project, only a file's own folder vouches for it.
        if not (self._project.is_certain or os.path.isdir(root / path.partition("/")[0])):
            return False
        return self._files is not None and f"/{path}\n" not in self._files

    @cached_property
    def _files(self) -> str | None:
        """A large project is listed only now and then, since that would be most of the time that `context` takes."""
        if self._project is None:
            return None
        root = self._project.root
        listed_at, files = _large.get(root, (-inf, None))
        if time.monotonic() > listed_at + _KEPT_FOR:
            folders = list(islice(_source_folders(root), _MOST_FOLDERS + 1))
            files = "".join(folders).replace(os.sep, "/") if len(folders) <= _MOST_FOLDERS else None
            if len(folders) > _FEW_FOLDERS:
                _large[root] = time.monotonic(), files
        return files


def _source_folders(root: Path) -> Iterator[str]:
    """The files of each, a line a file."""
    for parent, folders, names in os.walk(root):
        folders[:] = [] if "pyvenv.cfg" in names else set(folders) - _NOT_SOURCE
        yield "".join(f"{parent}/{name}\n" for name in names)
