"""Works out which part of the project a statement is for, and keeps the facts of different folders apart.

A general rule that is tied to one folder does more harm than a folder's rule with no path. So the words must
point at the place. That they were said while working there is not enough.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from factstore.errors import BadInputError
from factstore.ledger.writer import Details
from factstore.project.paths import from_root
from factstore.project.root import Project
from factstore.records import Evidence, Fact
from factstore.storage.database import Tx
from factstore.storage.tables import activity, messages, turns
from factstore.text import places
from factstore.text.claims import stems
from factstore.text.paths import common_folder, covers, fixed_part, is_glob, overlap
from factstore.text.shell import steps, working_folders

_MANIFESTS = """package.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle build.gradle.kts
    Gemfile composer.json mix.exs pubspec.yaml Package.swift""".split()


@dataclass(frozen=True)
class Statement:
    """A fact's text, with the words that it comes from. Without a project, it has no place."""

    tx: Tx
    project: Project | None
    content: str
    evidence: Evidence | None

    @cached_property
    def path(self) -> str | None:
        """The path that the words are about, if they leave no doubt."""
        if self.project is None or places.reaches_further(self._words):
            return None
        for text in (self.content, self._quote):
            if named := [path for name in places.places_in(text) if (path := self._find(name))]:
                return common_folder(named)
        return self._called() or self._pointed_at() or self._run_in()

    def details(self, like: Fact | None = None) -> Details:
        """Return the details of a new fact. One that takes the place of `like` has that path, unless it names its own."""
        if like and like.path and (not self.path or (like.given_path and overlap(self.path, like.path))):
            return Details(like.path, like.path_inferred)
        return _inferred(self.path)

    def details_of_repeat(self, fact: Fact) -> Details:
        """Return the details for saying a fact again. Said from within its path, it keeps that."""
        is_within = fact.path and self.session_folder and covers(fact.path, self.session_folder)
        return _inferred(self.path or (fact.path if is_within else None))

    def details_beside(self) -> Details:
        """Return the details of a rival of another folder's fact. On such a topic, where it was said does count."""
        return _inferred(self.path or self.session_folder)

    def is_apart_from(self, fact: Fact) -> bool:
        """Whether the fact is for one part of the project, and this is about another."""
        if not (self.project and fact.path) or overlap(self.path or self.session_folder, fact.path):
            return False
        if places.reaches_further(self._words) or self._mentions(fact.path):
            return False
        has_moved = not os.path.exists(self.project.root / fixed_part(fact.path))
        return not (fact.path_inferred and has_moved)

    def differs_only_in_path(self, fact: Fact) -> bool:
        """Whether the path may be what is said, as in "Fixtures are in tests/data", and not where that holds."""
        old, new = (_without_paths(text) for text in (fact.content, self.content))
        is_named = all(map(places.paths_in, (fact.content, self.content)))
        return fact.path_inferred and is_named and old <= new

    @cached_property
    def session_folder(self) -> str | None:
        """None for the root, and for a folder that is gone, which may have been a worktree."""
        folder = self._inside(self._cwd) if self._cwd else None
        return folder if folder and self._exists(folder) else None

    @cached_property
    def _cwd(self) -> str | None:
        return turns.folder(self.tx, self.evidence.session) if self.evidence else None

    @cached_property
    def _files(self) -> list[str]:
        """The files that were changed in that turn."""
        if not self.evidence:
            return []
        changed = turns.files_changed(self.tx, self.evidence.session, self.evidence.message)
        return [path for file in changed if (path := self._inside(os.path.join(self._cwd or "", file)))]

    @property
    def _quote(self) -> str:
        return self.evidence.quote if self.evidence else ""

    @property
    def _words(self) -> str:
        return f"{self.content}\n{self._quote}"

    def _inside(self, path: str) -> str | None:
        """Return a path from the root. A relative one is taken to start there, wherever this process runs."""
        try:
            return (self.project and from_root(self.project, self.project.root / path)) or None
        except BadInputError:  # a transcript's text that is no path
            return None

    def _exists(self, path: str) -> bool:
        return self.project is not None and os.path.exists(self.project.root / fixed_part(path))

    def _find(self, name: str) -> str | None:
        """Return the path that a name stands for, if the project has it."""
        name = name.replace("\\", "/")
        if "/" not in name and not is_glob(name) and self._exists(name):
            return None  # such as package.json, of which each package has one
        bases = [self.session_folder, "."] if self.session_folder and not name.startswith("*") else ["."]
        paths = (self._inside(os.path.join(base, name)) for base in bases)
        if found := next((path for path in paths if path and self._exists(path)), None):
            return found
        worked_on = [file for file in self._files if file.endswith(f"/{name}")]
        return worked_on[0] if len(worked_on) == 1 else None

    def _mentions(self, path: str) -> bool:
        folder = fixed_part(path)
        named = (self._inside(name) for name in places.paths_in(self._words))
        is_called = folder.rpartition("/")[2].lower() in places.parts_called(self._words)
        return is_called or any(each and covers(path, each) for each in named)

    @property
    def _work_folders(self) -> list[str]:
        """The folder that holds all the turn's work and those above it, deepest first, without the root."""
        parents = (file.rpartition("/")[0] for file in self._files)
        folder = PurePosixPath((common_folder(parents) if self._files else self.session_folder) or "")
        return [str(each) for each in (folder, *folder.parents) if each.name]

    def _called(self) -> str | None:
        """Return the folder that the words call by its name, as in "the web app", if the work was in it."""
        names = places.parts_called(self._words)
        if len(names) != 1:
            return None
        return next((each for each in self._work_folders if each.rpartition("/")[2].lower() in names), None)

    def _run_in(self) -> str | None:
        """A command shows only that it works where it ran. That is the session's folder, until a `cd`."""
        proof = self.evidence
        if not (proof and proof.role == "tool") or activity.last_move(self.tx, proof.session, proof.message):
            return None
        call = messages.text_of(self.tx, proof.message)
        has_moved = working_folders(call) or any(step.folder for step in steps(call))
        return None if has_moved else self.session_folder

    def _pointed_at(self) -> str | None:
        match places.pointed_at(self._words):
            case "file":
                return self._files[0] if len(self._files) == 1 else None
            case "folder":
                return self.session_folder or next(iter(self._work_folders), None)
            case "package":
                has_manifest = (
                    folder
                    for folder in self._work_folders
                    if any(self._exists(f"{folder}/{name}") for name in _MANIFESTS)
                )
                # Below a root that is a package itself, a plain folder is only a part of that.
                is_own = not any(map(self._exists, _MANIFESTS))
                return next(has_manifest, self.session_folder if is_own else None)
        return None


def _inferred(path: str | None) -> Details:
    return Details(path, path_inferred=path is not None)


def _without_paths(text: str) -> set[str]:
    for path in places.paths_in(text):
        text = text.replace(path, " ")
    return stems(text)
