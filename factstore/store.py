"""The facade. It only delegates, and imports a heavy feature when that is first used."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self, get_args

from factstore import config
from factstore.errors import FactStoreError
from factstore.ledger import reading
from factstore.ledger.writer import Ledger
from factstore.models.specs import Spec, validate
from factstore.places import Project
from factstore.recall import recall
from factstore.records import (
    Edge,
    Episode,
    Fact,
    Ingested,
    Report,
    Results,
    Session,
    Status,
    StoreStatus,
    Why,
)
from factstore.status import status
from factstore.storage import episodes, facts, runs, sessions
from factstore.storage.database import Database, StoreFile
from factstore.text.redaction import Redactor
from factstore.text.times import parse_since

PathLike = str | os.PathLike[str]


class FactStore:
    """A project's memory. Safe to share between threads, and its file between processes.

    Without a path it is this project's store. `":memory:"` is a store that lasts until it is closed.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        scope: str = "default",
        embedder: object = "auto",
        project: PathLike | None = None,
        sections: Sequence[str] | None = None,
        redact: Sequence[str] | None = None,
        retention_days: int | None = None,
        read_only: bool = False,
    ) -> None:
        self._project = Project(project)
        self._settings = config.load(
            self._project.root,
            db=path and os.fspath(path),
            sections=sections,
            redact=redact,
            retention_days=retention_days,
        )
        redactor = Redactor(self._settings.redact)
        file = StoreFile(self._settings.store(self._project), read_only=read_only)
        self._db = Database(file, scope, redactor)
        self._owns_file = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<FactStore {self._db.file.path} scope={self._db.scope!r}>"

    def close(self) -> None:
        """Closing a `scoped` store leaves the one that it came from open."""
        if self._owns_file:
            self._db.file.close()

    def scoped(self, scope: str) -> Self:
        """Another scope of the same store. Nothing crosses between scopes."""
        other = copy.copy(self)
        other._db, other._owns_file = replace(self._db, scope=scope), False
        return other

    @contextmanager
    def _ledger(self, kind: str, session: str | None = None) -> Iterator[Ledger]:
        with self._db.write() as tx:
            yield Ledger(tx, runs.single(tx, kind), session=session)

    def remember(self, content: str, section: str | None = None, *, session: str | None = None) -> Fact:
        """Store a fact. Saying it again reinforces it."""
        section = self._settings.section(section or self._settings.sections[0])
        with self._ledger("remember", session) as ledger:
            return ledger.state(content, section)

    def supersede(self, id: str, content: str, section: str | None = None) -> Fact:
        """Replace a fact. The old one is kept as its earlier version."""
        with self._ledger("supersede") as ledger:
            section = self._settings.section(section) if section else facts.get(ledger.tx, id).section
            return ledger.supersede(id, content, section)

    def archive(self, id: str) -> Fact:
        """Retire a fact that no longer holds. It is kept, and comes back if it is said again."""
        with self._ledger("archive") as ledger:
            return ledger.archive(id)

    def connect(self, source: str, target: str, relation: str, description: str = "") -> Edge:
        """Relate two active facts. Doing so again reinforces the edge."""
        with self._ledger("connect") as ledger:
            return ledger.connect(source, target, relation, description)

    def get(self, id: str) -> Fact:
        with self._db.read() as tx:
            return facts.get(tx, id)

    def facts(
        self, section: str | None = None, *, status: Status | Literal["all"] = "active"
    ) -> Results[Fact]:
        """Oldest first."""
        if status not in ("all", *get_args(Status)):
            raise FactStoreError(f"There is no status {status!r}. Use active, superseded, archived or all.")
        with self._db.read() as tx:
            statuses = get_args(Status) if status == "all" else [status]
            return facts.listed(tx, statuses, section and self._settings.section(section))

    def why(self, id: str) -> Why:
        """The words that a fact rests on, who said them and when, and its other versions."""
        with self._db.read() as tx:
            return reading.why(tx, id)

    def edges(self, id: str | None = None) -> Results[Edge]:
        """The edges between active facts, or only those of one fact."""
        with self._db.read() as tx:
            return reading.live_edges(tx, id)

    def episodes(self) -> Results[Episode]:
        """Newest first."""
        with self._db.read() as tx:
            return episodes.listed(tx)

    def sessions(self) -> Results[Session]:
        """Newest first."""
        with self._db.read() as tx:
            return sessions.listed(tx)

    def recall(self, query: str, limit: int = 10) -> Results[Fact]:
        """The active facts that bear on a query, best first."""
        with self._db.read() as tx:
            return recall(tx, query, limit)

    def status(self, *, probe: bool = True) -> StoreStatus:
        """Is it working? With `probe` it also looks for the project's transcripts, and tries the model."""
        return status(self._db, self._settings, self._project if probe else None)

    def ingest(
        self, source: PathLike | Iterable[Any], session: str | None = None, *, append: bool = False
    ) -> Ingested:
        """Store a transcript file or a list of messages, and leave what is new pending. Needs no model.

        A list may be the whole history again. With `append`, all of it is taken as new.
        """
        from factstore.ingest.intake import Intake
        from factstore.ingest.reading import read_file, read_list

        if not isinstance(source, str | os.PathLike):
            return read_list(self._db, source, session, append=append)
        if session or append:
            return read_file(self._db, Path(source).expanduser(), session, append=append)
        intake = Intake(self._db)
        intake.read_paths([Path(source).expanduser()])
        return intake.result()

    def extract(
        self,
        model: Spec | Sequence[Spec] | None = None,
        *,
        paths: Iterable[PathLike] = (),
        discover: bool = False,
        since: str | date | None = None,
        context_tokens: int | None = None,
        retry: bool = False,
        progress: Callable[[int, int], object] | None = None,
    ) -> Report:
        """Work off all that is pending. A model's failure does not raise: it is in the report.

        First it ingests `paths` and, with `discover`, the project's sessions from the agents' folders.
        """
        from factstore.extraction.run import extract
        from factstore.ingest.intake import Intake

        settings = replace(self._settings, **config.given({"context_tokens": context_tokens}))
        model = model or settings.model
        specs = [model] if isinstance(model, str) or not isinstance(model, Sequence) else model
        for spec in specs:
            validate(spec)
        intake = Intake(self._db, parse_since(since) if since else None)
        intake.read_paths(Path(path).expanduser() for path in ([paths] if isinstance(paths, str) else paths))
        if discover:
            intake.read_project(self._project)
        return extract(self._db, settings, specs, intake, retry=retry, progress=progress)
