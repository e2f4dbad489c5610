"""The list of this user's projects: a file for each, so that processes need no lock to add theirs."""

import json
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from factstore.errors import BadInputError, FactStoreError
from factstore.project.edits import Deletion, Edit, read
from factstore.project.root import Project, is_within
from factstore.text.normalise import digest

_GONE = (
    ".gone"  # ends the file of a project that was reported as gone. It may return, as on a removable disk.
)


class Known(NamedTuple):
    root: Path
    file: Path

    def note_served(self) -> None:
        """Send the project to the end of the list, so that its backlog cannot use up the limits of every run."""
        with _changing(self.file):
            os.utime(self.file)

    def note_reported(self) -> None:
        with _changing(self.file):
            self.file.replace(self.file.with_suffix(_GONE))


@contextmanager
def _changing(file: Path) -> Iterator[None]:
    """A list that cannot be changed stops no run."""
    try:
        yield
    except FileNotFoundError:
        return  # another run has changed it first
    except OSError as error:
        warnings.warn(f"Cannot update {file} in the list of projects: {error.strerror}.", stacklevel=1)


def _folder() -> Path:
    return user_data_path("factstore") / "projects"


def _file(project: Project) -> Path:
    return _folder() / f"{digest(project.store)}.json"


def add(project: Project) -> None:
    """Put the project on the list, unless it is a temporary one."""
    for temporary in (Path(tempfile.gettempdir()).resolve(), Path("/tmp").resolve()):
        if is_within(project.root, temporary) and not is_within(_folder().resolve(), temporary):
            return
    # The main clone goes first, since it outlasts the other worktrees.
    roots = sorted(project.worktrees(), key=lambda root: (root / ".git" != project.git, root))
    file = _file(project)
    try:
        Edit(file, read(file), json.dumps(list(map(str, roots))).encode()).apply()
        Deletion(file.with_suffix(_GONE), b"").apply()
    except FactStoreError as error:
        if not os.path.exists(file):  # else another process has just added it
            warnings.warn(f"`--all-projects` will miss this project. {error}", stacklevel=1)


def remove(project: Project) -> None:
    if os.path.exists(file := _file(project)):
        Deletion(file, b"").apply()


def listed() -> tuple[list[Known], list[Known]]:
    """Return the projects, the longest unserved first, and those that are gone and were not yet reported."""
    present: dict[Path, Known] = {}
    gone = []
    for file, roots in _entries():
        if found := next(filter(None, map(_with_store, roots)), None):
            root, store = found
            if file.suffix == _GONE:
                with _changing(file):
                    file.replace(file.with_suffix(".json"))
            present.setdefault(store, Known(root, file.with_suffix(".json")))
        elif file.suffix != _GONE:
            gone.append(Known(roots[0], file))
    return list(present.values()), gone


def _entries() -> list[tuple[Path, list[Path]]]:
    entries = []
    for file in [*_folder().glob("*.json"), *_folder().glob(f"*{_GONE}")]:
        try:
            first, *others = map(Path, json.loads(file.read_bytes()))
            entries.append((file.stat().st_mtime_ns, file, [first, *others]))
        except FileNotFoundError:
            continue  # another run has just renamed it
        except (OSError, ValueError, TypeError) as error:
            warnings.warn(f"Cannot read {file} of the list of projects ({error}). Delete it.", stacklevel=1)
    return [(file, roots) for _, file, roots in sorted(entries)]


def _with_store(root: Path) -> tuple[Path, Path] | None:
    """Return the root and its store, if it is still a project that has one."""
    try:
        project = Project(root)
    except BadInputError:
        return None
    except FactStoreError:  # it may not be read, which opening it will report
        return root, root
    has_store = project.root == project.start and not project.is_cut_off and os.path.exists(project.store)
    return (project.root, project.store) if has_store else None
