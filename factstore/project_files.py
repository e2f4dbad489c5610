"""Whether the files that a fact names are still in the project."""

import os
import re
from functools import cached_property

from factstore.places import Project

_PATH = re.compile(r"(?<![\w/:.~$*{}<>@-])(?:\./)?((?:\.?[\w-]+/)+[\w.-]*\w\.[A-Za-z]\w{0,7})(?![\w/*])")
_NOT_SOURCE = {".git", "node_modules", ".venv", "venv", "__pycache__", "target"}
_MOST_FOLDERS = 5000  # to search for a path that is given only by its end


class ProjectFiles:
    def __init__(self, project: Project) -> None:
        self._project = project

    def missing(self, content: str) -> list[str]:
        paths = _PATH.findall(content) if "/" in content else []
        return [path for path in dict.fromkeys(paths) if self._is_gone(path)]

    def _is_gone(self, path: str) -> bool:
        root = self._project.root
        if os.path.exists(root / path) or path.startswith(".git/"):
            return False
        # In a folder that is not known to be the project, only a file's own folder vouches for it.
        if not (self._project.is_certain or os.path.isdir(root / path.partition("/")[0])):
            return False
        return self._files is not None and f"/{path}\n" not in self._files

    @cached_property
    def _files(self) -> str | None:
        """`None` for a project too large to tell."""
        found = []
        for n, (parent, folders, names) in enumerate(os.walk(self._project.root)):
            if n > _MOST_FOLDERS:
                return None
            folders[:] = set(folders) - _NOT_SOURCE
            found += [f"{parent}/{name}\n" for name in names]
        return "".join(found).replace(os.sep, "/")
