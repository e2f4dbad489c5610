"""The one value that features are given: a scope of an open store, with its settings and surroundings."""

import os
import threading
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from factstore import config
from factstore.clock import Clock
from factstore.config import Settings
from factstore.environment import Variables, variables
from factstore.errors import BadInputError, FactStoreError
from factstore.models import embedders
from factstore.project import earlier_stores, known, territory
from factstore.project.files import ProjectFiles
from factstore.project.locations import PathLike
from factstore.project.places import global_store
from factstore.project.root import Project
from factstore.storage.backends.base import Backend
from factstore.storage.backends.sqlite_file import file_status
from factstore.storage.database import Database, open_backend
from factstore.storage.maintenance import moving
from factstore.storage.tables import profile
from factstore.text.redaction import Redactor
from factstore.vectors.index import VectorIndex

T = TypeVar("T")

_GLOBAL_WAIT = 0.2  # seconds for a lock on the global store, which must not hold up a hook


class GlobalStore:
    """The user's global store, for reading only. It is opened on first use, and again if its file is replaced."""

    def __init__(self) -> None:
        self._opened: tuple[os.stat_result, Backend, VectorIndex] | None = None
        self._lock = threading.Lock()

    def open(self, vectors: VectorIndex) -> tuple[Backend, VectorIndex] | None:
        """Return None if the user has none. `vectors` lends its embedder."""
        found = file_status(path := global_store())
        with self._lock:
            if self._opened and not (found and os.path.samestat(found, self._opened[0])):
                self.close()
            if not self._opened and found and found.st_size:
                backend = open_backend(path, read_only=True, wait=_GLOBAL_WAIT)
                self._opened = found, backend, vectors.for_another_store()
            return self._opened and self._opened[1:]

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            opened[1].close()


@dataclass(frozen=True, slots=True)
class Runtime:
    db: Database
    settings: Settings
    project: Project
    vectors: VectorIndex
    author: str | None = None  # of direct writes: "agent" for a tool's, and None for the user's
    global_store: GlobalStore = field(default_factory=GlobalStore)
    facts_like: dict[Hashable, list[int]] = field(
        default_factory=dict
    )  # searches that recall/shared.py keeps

    @property
    def clock(self) -> Clock:
        return self.db.clock

    @property
    def environment(self) -> Variables:
        """The process's variables, with those under `[env]`."""
        return variables(self.settings.env)

    @property
    def working_tree(self) -> Project | None:
        """The project, for the default scope alone. Any other scope is somebody who must not see its files."""
        return None if self.settings.personal or self.db.scope != "default" else self.project

    def project_files(self) -> ProjectFiles:
        """A global fact is about no one project, so nothing that it names can be gone."""
        return ProjectFiles(None if self.db.backend.is_global else self.working_tree)

    @property
    def sees_global(self) -> bool:
        """Whether it gets global facts without asking. They are the developer's, and so not for other people."""
        return self.settings.read_global and bool(self.working_tree) and not self.db.backend.is_global

    def from_global(self, read: Callable[["Runtime"], T], default: T, *, asked: bool = False) -> T:
        """Return what `read` finds in the global store, or `default` if there is none to see.

        One that is damaged or locked costs a warning. `asked` says that the caller wants it in any scope.
        """
        if self.db.backend.is_global or not (asked or self.sees_global):
            return default
        try:
            if not (opened := self.global_store.open(self.vectors)):
                return default
            db = Database(opened[0], "default", self.db.redact, clock=self.clock)
            return read(replace(self, db=db, vectors=opened[1]))
        except FactStoreError as error:
            warnings.warn(f"Global memory is left out. {error}", stacklevel=2)
            return default

    def close(self) -> None:
        self.global_store.close()
        self.db.backend.close()

    def scoped(self, scope: str) -> "Runtime":
        return replace(self, db=replace(self.db, scope=scope))

    def for_one_run(self, changes: Mapping[str, Any]) -> "Runtime":
        """Return a runtime with the settings that were given to `extract`."""
        settings = config.for_one_run(self.settings, changes)
        return replace(self, settings=settings, db=replace(self.db, redact=Redactor(settings.redact)))


def open_runtime(
    db: PathLike | None,
    *,
    scope: str,
    embedder: str | embedders.Embed | None,
    folder: PathLike | None,
    read_only: bool,
    given: Mapping[str, Any],
) -> Runtime:
    """Load the settings and open the store. The caller closes the runtime."""
    project, given = Project(folder), {**given, "db": db and os.fspath(db)}
    settings = config.load(project.root, **given)
    vectors = VectorIndex(embedders.resolve(embedder or settings.embedder, settings))
    redactor = Redactor(settings.redact)
    backend = _open(settings, project, read_only=read_only)
    try:
        database = Database(backend, scope, redactor)
        if _is_for_people(database, settings.profile) and not settings.personal:
            settings = config.load(project.root, **given | {"profile": "person"})
        if backend.may_write and not settings.db:
            (known.remove if settings.personal else known.add)(project)
    except BaseException:
        backend.close()
        raise
    return Runtime(replace(database, decays=not settings.personal), settings, project, vectors)


def _open(settings: Settings, project: Project, *, read_only: bool) -> Backend:
    if settings.db:
        return open_backend(settings.store(project), read_only=read_only, wait=settings.lock_timeout)
    is_new = not os.path.exists(project.store)
    with moving.settled(project, read_only=read_only):
        backend = open_backend(project.store, read_only=read_only, wait=settings.lock_timeout)
    if is_new and not project.git:
        earlier_stores.keep_out_of_git(project.store)
    if backend.may_write:
        territory.remember(project)
    for unused in earlier_stores.unused_nearby(project):
        warnings.warn(earlier_stores.describe(unused), stacklevel=4)
    return backend


def _is_for_people(db: Database, wanted: str | None) -> bool:
    """A store that was once opened with profile="person" stays one."""
    with db.read() as tx:
        stored, coding = profile.is_personal(tx), wanted == "person" and profile.has_coding_sessions(tx)
    if stored and wanted == "project":
        raise BadInputError(
            f"{db.backend.location} is a store of people. Leave out `profile`, or name another store."
        )
    if stored or wanted != "person":
        return stored
    if coding:
        raise BadInputError(
            f"{db.backend.location} holds a project's coding sessions. Name another store for people."
        )
    if db.backend.may_write:
        with db.write() as tx:
            profile.make_personal(tx)
    return True
