"""The facade. It only delegates, and imports a heavy feature when that is first used."""

import copy
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from factstore import config
from factstore.curation.runs import Runs
from factstore.errors import FactStoreError
from factstore.extraction.leases import is_extracting
from factstore.extraction.worker import Worker
from factstore.ledger import reading
from factstore.ledger.writer import Ledger
from factstore.locations import PathLike
from factstore.models import embedders, specs
from factstore.models.specs import Spec
from factstore.places import Project
from factstore.project_files import ProjectFiles
from factstore.recall import messages as said
from factstore.recall.context import context
from factstore.recall.facts import Filter, rank, with_global
from factstore.recall.semantic import Semantic
from factstore.records import (
    Briefing,
    Compacted,
    Edge,
    Episode,
    Fact,
    Forgotten,
    Handoff,
    Hit,
    Ingested,
    Note,
    Page,
    Report,
    Results,
    Scrubbed,
    Session,
    StoreStatus,
    Table,
    Undone,
    Why,
)
from factstore.status import status
from factstore.storage import episodes, facts, notes, profile, runs, sessions
from factstore.storage.database import Database, open_backend
from factstore.storage.lookup import Where
from factstore.text.normalise import one_line, session_name
from factstore.text.redaction import Redactor
from factstore.text.times import parse_range, parse_since, parse_until

if TYPE_CHECKING:
    from factstore.curation.review import Review
    from factstore.curation.scopes import Scopes
    from factstore.exchange import Exchange
    from factstore.explore.explorer import Explorer


def _is_for_people(db: Database, wanted: str | None) -> bool:
    """A store that was once opened with profile="person" stays one."""
    with db.read() as tx:
        stored, coding = profile.is_personal(tx), wanted == "person" and profile.has_coding_sessions(tx)
    if stored and wanted == "project":
        raise FactStoreError(
            f"{db.backend.location} is a store of people. Leave out `profile`, or name another store."
        )
    if stored or wanted != "person":
        return stored
    if coding:
        raise FactStoreError(
            f"{db.backend.location} holds a project's coding sessions. Name another store for people."
        )
    if db.backend.may_write:
        with db.write() as tx:
            profile.make_personal(tx)
    return True


class FactStore:
    """A project's memory. Safe to share between threads, and its database between processes.

    `db` is a file or a `postgresql://` URL, and without one it is this project's store. `":memory:"` is a store that lasts until it is closed, and
    `":global:"` is the user's global one. `settings` are the keys of the config file, such as `sections`.
    """

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        scope: str = "default",
        embedder: str | embedders.Embed | None = None,
        project: PathLike | None = None,
        read_only: bool = False,
        **settings: Any,
    ) -> None:
        self._project = Project(project)
        settings["db"] = db and os.fspath(db)
        self._settings = config.load(self._project.root, **settings)
        self._semantic = Semantic(embedders.resolve(embedder or self._settings.embedder, self._settings))
        redactor = Redactor(self._settings.redact)
        backend = open_backend(
            self._settings.store(self._project), read_only=read_only, wait=self._settings.lock_timeout
        )
        try:
            database = Database(backend, scope, redactor)
            if _is_for_people(database, self._settings.profile) and not self._settings.personal:
                self._settings = config.load(self._project.root, **settings | {"profile": "person"})
        except BaseException:
            backend.close()
            raise
        self._db = replace(database, decays=not self._settings.personal)
        self._owns_backend = True
        self._author: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<FactStore {self._db.backend.location} scope={self._db.scope!r}>"

    def _repr_html_(self) -> str:
        return self.status(probe=False)._repr_html_()

    def close(self) -> None:
        """Closing a `scoped` store leaves the one that it came from open."""
        if self._owns_backend:
            self._db.backend.close()

    def scoped(self, scope: str) -> Self:
        """Another scope of the same store. Nothing crosses between scopes."""
        other = copy.copy(self)
        other._db, other._owns_backend = replace(self._db, scope=scope), False
        return other

    @property
    def _working_tree(self) -> Project | None:
        """The project's files and branch are the default scope's alone: any other scope is somebody else."""
        return None if self._settings.personal or self._db.scope != "default" else self._project

    def _by(self, author: str) -> Self:
        """The same store, with its writes recorded as someone's."""
        other = self.scoped(self._db.scope)
        other._author = author
        return other

    @contextmanager
    def _ledger(self, kind: str, session: str | None = None, content: str = "") -> Iterator[Ledger]:
        """`content` is embedded first, so that a new fact and its vector take one commit."""
        wanted = self._semantic.is_on and isinstance(content, str) and content.strip()
        vectors = self._semantic.embed([one_line(self._db.redact(content))]) if wanted else None
        with self._db.write() as tx:
            ledger = Ledger(tx, runs.single(tx, kind), self._author, session and session_name(session))
            yield ledger
            if vectors is not None and ledger.added:
                self._semantic.keep(tx, ledger.added[0], vectors[0])

    def remember(self, content: str, section: str | None = None, *, session: str | None = None) -> Fact:
        """Store a fact. Saying it again reinforces it."""
        section = self._settings.section(section or self._settings.sections[0])
        with self._ledger("remember", session, content) as ledger:
            return ledger.state(content, section)

    def supersede(self, id: str, content: str, section: str | None = None) -> Fact:
        """Replace a fact. The old one is kept as its earlier version."""
        with self._ledger("supersede", content=content) as ledger:
            section = self._settings.section(section) if section else facts.get(ledger.tx, id).section
            return ledger.supersede(id, content, section)

    def archive(self, id: str) -> Fact:
        """Retire a fact that no longer holds. It is kept, and comes back if it is said again."""
        with self._ledger("archive") as ledger:
            return ledger.mark("archive", id)

    def unarchive(self, id: str) -> Fact:
        with self._ledger("unarchive") as ledger:
            return ledger.mark("unarchive", id)

    def pin(self, id: str) -> Fact:
        """A pinned fact does not decay, is always in the context, and no model retires it."""
        with self._ledger("pin") as ledger:
            return ledger.mark("pin", id)

    def unpin(self, id: str) -> Fact:
        with self._ledger("unpin") as ledger:
            return ledger.mark("unpin", id)

    def undo(self, run: str | None = None, *, session: str | None = None, redo: bool = False) -> Undone:
        """Revert a run, or all that a session taught. With `redo`, its windows are pending again."""
        from factstore.curation.undo import undo

        return undo(self._db, run, session, redo=redo)

    def forget(
        self, id: str | None = None, *, session: str | None = None, versions: bool = False
    ) -> Forgotten:
        """Remove a fact's text, or a whole session, for good. With `versions`, the fact's other versions go too."""
        from factstore.curation.forget import forget

        return forget(self._db, self._project, id, session, versions=versions)

    def scrub(self, *, dry_run: bool = False) -> Scrubbed:
        """Blank the secrets that any scope of the store holds, and nothing else. This cannot be undone."""
        from factstore.curation.scrub import scrub

        return scrub(self._db, self._project, dry_run=dry_run)

    @property
    def review(self) -> "Review":
        """What waits for a person: `list`, `accept` and `reject`."""
        from factstore.curation.review import Review

        return Review(self._db, self._settings, self._working_tree)

    @property
    def scopes(self) -> "Scopes":
        """All scopes of the store: `list` and `erase`."""
        from factstore.curation.scopes import Scopes

        return Scopes(self._db, self._project)

    @property
    def exchange(self) -> "Exchange":
        """`export`, `import_`, `sync` and `copy`."""
        from factstore.exchange import Exchange

        return Exchange(self._db, self._settings, self._project)

    @property
    def explore(self) -> "Explorer":
        """`graph`, `growth`, `to_networkx` and `report`."""
        from factstore.explore.explorer import Explorer

        return Explorer(self._db, self._settings, self._project)

    @property
    def runs(self) -> Runs:
        """The writes so far: `list` and `show`."""
        return Runs(self._db)

    def connect(self, source: str, target: str, relation: str, description: str = "") -> Edge:
        """Relate two active facts. Doing so again reinforces the edge."""
        with self._ledger("connect") as ledger:
            return ledger.connect(source, target, relation, description or "")

    def get(self, id: str) -> Fact:
        with self._db.read() as tx:
            return facts.get(tx, id)

    def facts(
        self, section: str | None = None, *, status: str = "active", as_of: str | date | None = None
    ) -> Results[Fact]:
        """Oldest first. `status` may be "all". With `as_of`, what was believed at that date."""
        statuses, section = facts.statuses(status), section and self._settings.section(section)
        with self._db.read() as tx:
            if as_of is None:
                return facts.listed(tx, statuses, section)
            believed = reading.as_of(tx, parse_until(as_of))
            return Results(f for f in believed if f.status in statuses and section in (None, f.section))

    def why(self, id: str) -> Why:
        """The words that a fact rests on, who said them and when, and its other versions."""
        with self._db.read() as tx:
            return reading.why(tx, id)

    def edges(self, id: str | None = None) -> Results[Edge]:
        """The edges between active facts, or only those of one fact."""
        with self._db.read() as tx:
            return reading.live_edges(tx, id)

    def neighbours(self, id: str, depth: int = 1) -> Results[Fact]:
        """The facts within `depth` edges of one, nearest first."""
        with self._db.read() as tx:
            return reading.neighbours(tx, id, depth)

    def episodes(self, query: str | None = None) -> Results[Episode]:
        """Newest first, or those that match a query, best first."""
        with self._db.read() as tx:
            return said.search_episodes(tx, query) if query else episodes.listed(tx)

    def sessions(self) -> Results[Session]:
        """Newest first."""
        with self._db.read() as tx:
            return sessions.listed(tx)

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        section: str | None = None,
        status: str = "active",
        since: str | date | None = None,
        until: str | date | None = None,
        connected: bool = False,
        include_global: bool = False,
    ) -> Results[Fact]:
        """The facts that bear on a query, best first. Those from an edge or the global store say so in `via`."""
        wanted = Filter(
            facts.statuses(status), section and self._settings.section(section), *parse_range(since, until)
        )
        hits = rank(self._db, self._semantic, query, limit, wanted)
        if include_global:
            hits = with_global(self._db, self._semantic, query, limit, wanted, hits)
        if connected:
            with self._db.read() as tx:
                hits = reading.with_neighbours(tx, hits, limit)
        return hits

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        regex: bool = False,
        role: str | None = None,
        session: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        dropped: bool = False,
        around: int = 0,
    ) -> Results[Hit]:
        """Messages of any role, best first, each with `around` neighbours on both sides."""
        where = Where(role, session, *parse_range(since, until), dropped)
        if regex:
            return said.search_regex(self._db, query, limit, where, around)
        return said.search(self._db, self._semantic, query, limit, where, around)

    def read(self, id: int | str, page: int = 1) -> Page:
        """A message whole, 8,000 characters a page. `id` is a hit's."""
        return said.read(self._db, id, page)

    def context(self, query: str | None = None, budget: int = 1000) -> Briefing:
        """What goes into a prompt, within `budget` tokens of 4 characters. With no query, the project's briefing."""
        return context(
            self._db,
            self._semantic,
            ProjectFiles(self._working_tree),
            query or "",
            budget,
            self._settings.sections,
        )

    def handoff(self) -> Handoff:
        """The working state for the next agent, from the messages, the notes and git."""
        from factstore.handoff.state import handoff

        return handoff(self._db, self._working_tree)

    def note(self, kind: str, text: str) -> Note:
        """Add a task, failure, todo, next or resolved to the handoff. A decision or a constraint is simply a fact."""
        if kind in ("decision", "constraint"):
            fact = self.remember(text, self._settings.find_section(f"{kind}s"))
            return Note(kind, fact.content, fact.said_at, fact.id)
        with self._ledger("note") as ledger:
            return notes.add(ledger.tx, ledger.run, kind, text)

    def sql(self, query: str, *, limit: int | None = None) -> Table:
        """Run one SELECT over views of this scope. If `limit` leaves rows out, the table is `cut_short`."""
        from factstore.storage import user_sql

        return user_sql.query(self._db, query, limit)

    def status(self, *, probe: bool = True, verify: bool = False) -> StoreStatus:
        """Is it working? `probe` looks for the project's transcripts and tries the model. `verify` checks all of the store."""
        return status(self._db, self._settings, self._project if probe else None, verify=verify)

    def ingest(
        self, source: os.PathLike[str] | Iterable[Any], session: str | None = None, *, append: bool = False
    ) -> Ingested:
        """Store a transcript file or a list of messages, and leave what is new pending. Needs no model.

        A list may be the whole history again. With `append`, all of it is taken as new.
        """
        from factstore.ingest.intake import ingest

        ingested = ingest(self._db, source, session, append=append)
        self._semantic.catch_up(self._db, "messages")
        return ingested

    def extract(
        self,
        model: Spec | Sequence[Spec] | None = None,
        *,
        paths: Iterable[PathLike] = (),
        discover: bool = False,
        since: str | date | None = None,
        retry: bool = False,
        dry_run: bool = False,
        episode_model: Spec | Sequence[Spec] | None = None,
        cancel: threading.Event | None = None,
        progress: Callable[[int, int], object] | None = None,
        **settings: Any,
    ) -> Report:
        """Work off all that is pending. A model's failure does not raise: it is in the report.

        First it ingests `paths` and, with `discover`, the project's sessions from the agents' folders.
        Setting `cancel` ends it from another thread. `settings`, such as `max_cost`, hold for this run.
        """
        from factstore.extraction.run import Order, extract

        order = Order(
            models=specs.listed(model or self._settings.model),
            episode_models=specs.listed(episode_model or self._settings.episode_model),
            paths=[Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)],
            project=self._project,
            discover=discover,
            since=parse_since(since) if since else None,
            retry=retry,
            dry_run=dry_run,
            progress=progress,
        )
        for_this_run = config.for_one_run(self._settings, settings)
        db = replace(self._db, redact=Redactor(for_this_run.redact))
        return extract(db, for_this_run, self._semantic, order, cancel)

    @property
    def extracting(self) -> bool:
        """Whether an extraction is running on this scope, in any process."""
        with self._db.read() as tx:
            return is_extracting(tx)

    def prune(
        self,
        section: str | None = None,
        ceiling: int | None = None,
        *,
        model: Spec | Sequence[Spec] | None = None,
    ) -> Report:
        """Bring sections back to their ceilings: those of the settings, or the one given. With no model it only suggests."""
        from factstore.extraction.pruning import prune

        return prune(self._db, self._settings, specs.listed(model or self._settings.model), section, ceiling)

    def worker(self, model: Spec | Sequence[Spec] | None = None, *, idle: float = 60) -> Worker:
        """Start extracting in the background, for all scopes: when enough has gathered, or after `idle` seconds.

        Close it before the store.
        """
        from factstore.extraction.run import Order, extract

        order = Order(
            specs.listed(model or self._settings.model),
            specs.listed(self._settings.episode_model),
            self._project,
        )

        def turn(scope: str, sessions: list[str], cancel: threading.Event) -> Report:
            return extract(
                replace(self._db, scope=scope),
                self._settings,
                self._semantic,
                replace(order, turn=sessions),
                cancel,
            )

        return Worker(self._db, turn, float(idle))

    def offload(self, messages: Iterable[Any], session: str | None = None) -> Compacted:
        """Replace all but the newest three long results of each tool by pointers, which `read` follows."""
        from factstore.compaction.compact import offload

        return offload(self._db, messages, session)

    def compact(
        self,
        messages: Iterable[Any],
        model: Spec | Sequence[Spec] | None = None,
        *,
        budget: int,
        session: str | None = None,
        fork: Callable[[list[dict[str, Any]]], str] | None = None,
        keep_recent: int = 0,
        tasks: Mapping[str, str] | None = None,
        tools: object = None,
        cancel: threading.Event | None = None,
    ) -> Compacted:
        """Shorten OpenAI- or Anthropic-shaped messages to `budget` tokens. What goes is ingested first.

        `fork` calls your own model with its usual system prompt and tools. `tasks` maps the names of background
        tasks to running, pending or waiting. `tools` is all else that the budget must hold.
        """
        from factstore.compaction.compact import compact
        from factstore.extraction.run_context import RunContext

        context, models = (
            RunContext(self._db, self._settings, self._semantic, cancel),
            specs.listed(model or self._settings.model),
        )
        return compact(
            context,
            messages,
            models,
            budget=budget,
            session=session,
            fork=fork,
            keep_recent=keep_recent,
            tasks=tasks or {},
            tools=tools,
        )
