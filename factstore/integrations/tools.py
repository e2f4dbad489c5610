"""factstore as an agent's tools: plain typed functions, for the MCP server and the frameworks."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from factstore.apply import direct
from factstore.config import SECTIONS
from factstore.errors import BadInputError, FactStoreError, NotFoundError
from factstore.ledger import reading
from factstore.project.paths import for_a_fact
from factstore.recall.shared import global_twin
from factstore.records import AGENT, GLOBAL_STORE, NoteKind, Results, Role, SearchMode, Table, Why
from factstore.records.json_form import as_json, with_total
from factstore.records.text_form import as_text
from factstore.runtime import Runtime
from factstore.storage.backends.sqlite import SQLite
from factstore.storage.tables import facts
from factstore.store import FactStore, runtime_of
from factstore.text.budget import characters, fit
from factstore.text.escaping import printable
from factstore.text.ids import new_id
from factstore.text.normalise import shorten
from factstore.text.sameness import sameness

READERS = ("recall", "context", "ask", "why", "search", "read", "sql", "handoff", "status")
WRITERS = ("remember", "supersede", "archive", "connect", "note")
RETIRERS = ("supersede", "archive")  # the other writers only add

_LONGEST = 12_000  # characters of a result
_BESIDE_ITEMS = 500  # characters, for a total and a note


def _bounded(result: object) -> str:
    """Return the result as JSON, cut to the limit at a whole item where possible."""
    if isinstance(result, list):
        result = fit(result, _LONGEST, as_json, characters) or result[:1]
    text = as_json(result)
    return text if len(text) <= _LONGEST + 100 else printable(as_text(result))[:_LONGEST] + "\n[cut short]"


def _matches(found: Results[Any], store: FactStore) -> str:
    """Return a search's result as an array, or as an object if it has a total or a note."""
    if found.total is None and not found.note:
        return _bounded(found)
    if found.note and not runtime_of(store).working_tree:  # its cause can name the host's servers
        found.note = found.note.partition(":")[0] + "."
    found[:] = fit(found, _LONGEST - _BESIDE_ITEMS, as_json, characters) or found[:1]
    return _bounded(with_total(found))


def _why_global(runtime: Runtime, id: str) -> Why | None:
    """Return the history of a global fact. It names no other project, since an agent sees only its own."""

    def read(other: Runtime) -> Why | None:
        with other.db.read() as tx, suppress(NotFoundError):
            why = reading.why(tx, id)
            events = [replace(event, session=None, evidence=None) for event in why.events]
            return replace(why, fact=replace(why.fact, via=GLOBAL_STORE), events=events, projects=[])
        return None

    return runtime.from_global(read, None)


class Tools:
    """The tools of one store. `store(write)` opens it, so that a server creates none until a tool writes.

    What the agent repeats within `session` counts once. Without one, these tools are a session of their own.
    `on_server` says that the store will be on PostgreSQL, even if one in memory stands in for now.
    """

    def __init__(
        self, store: Callable[[bool], FactStore], session: str | None = None, *, on_server: bool = False
    ) -> None:
        self._store, self._on_server = store, on_server
        self._session = session or f"agent-{new_id()}"

    def functions(self, *, read_only: bool = False) -> list[Callable[..., str]]:
        """Return the tools that can work on this store, described with its own sections."""
        sections: Sequence[str] = SECTIONS
        has_sql = not self._on_server
        with suppress(FactStoreError):  # a server must still start, and each call then reports the error
            runtime = runtime_of(self._store(False))
            sections = runtime.settings.sections
            has_sql &= isinstance(runtime.db.backend, SQLite)
        names = READERS if read_only else READERS + WRITERS
        tools = {name: self._guarded(getattr(self, name)) for name in names if has_sql or name != "sql"}
        if remember := tools.get("remember"):
            lasting = [section for section in sections if section != "Recent Work"]
            remember.__doc__ = f"{remember.__doc__} The sections: {', '.join(lasting or sections)}."
        return list(tools.values())

    def _guarded(self, tool: Callable[..., str]) -> Callable[..., str]:
        """Keep secrets out of a tool's result, and the store's path out of the errors that other users see."""

        @functools.wraps(tool)
        def call(*arguments: Any, **options: Any) -> str:
            try:
                result = tool(*arguments, **options)
            except FactStoreError as error:
                runtime = runtime_of(self._store(False))
                if runtime.working_tree:
                    raise
                raise type(error)(str(error).replace(str(runtime.db.backend.location), "memory")) from error
            return runtime_of(self._store(False)).db.redact.mask(result)

        return call

    def _as_agent(self, *ids: str) -> Runtime:
        """Return the runtime for a write to these facts, which is recorded as the agent's."""
        runtime = replace(runtime_of(self._store(True)), author=AGENT)
        for id in ids:
            with runtime.db.read() as tx, suppress(NotFoundError):
                facts.get(tx, id, hidden=True)
                continue
            if _why_global(runtime, id):
                raise BadInputError(
                    f"{id} is a global fact. Only the user can change it, with `factstore` and `--global`."
                )
        return runtime

    def _only_adding(self, content: str, path: str | None = None) -> Runtime:
        """Return the runtime for a new fact. Refuse an old version, which would retire the current one."""
        runtime = self._as_agent()
        with runtime.db.read() as tx:
            known = facts.with_key(tx, sameness(tx.redact(content), for_a_fact(runtime.working_tree, path)))
            if known and known.superseded_by and (now := facts.current(tx, known)).status == "active":
                raise BadInputError(
                    f"That was replaced by {now.id}: {shorten(now.content, 200)!r}. "
                    "If it holds again, use `supersede`."
                )
        if not known and (
            twin := global_twin(runtime, content, ["same"])
        ):  # a copy would reach the team's files
            raise BadInputError(f"That is the global fact {twin.id}, which holds here already.")
        return runtime

    def recall(
        self,
        query: str,
        limit: int = 10,
        section: str | None = None,
        mode: SearchMode = "both",
        offset: int = 0,
        total: bool = False,
        path: str = ".",
    ) -> str:
        """Find remembered facts. Use it before you decide something that may have been decided already. `total` counts all matches. `path` is the file or folder that you are working on."""
        store = self._store(False)
        found = store.recall(
            query,
            min(limit, 50),
            section=section,
            include_global=runtime_of(store).sees_global,
            mode=mode,
            offset=offset,
            total=total,
            path=path,
        )
        return _matches(found, store)

    def context(
        self, query: str = "", budget: int = 1000, exclude_session: str | None = None, path: str = "."
    ) -> str:
        """Get what is remembered about a task, in `budget` tokens. Use it when you start one. No query gives a briefing. If you know your session's id, give it as `exclude_session`, so that you are not quoted back. `path` is the file or folder that you are working on."""
        found = self._store(False).context(
            query, min(budget, _LONGEST // 4), exclude_session=exclude_session, path=path
        )
        return str(found) or "Nothing relevant is remembered, or the budget is too small for it."

    def ask(self, question: str) -> str:
        """Get a short answer from memory, with its sources. Use it for a question that one search does not settle."""
        store = self._store(False)
        answer = store.ask(question)
        if not runtime_of(store).working_tree:  # they can name the host's servers and commands
            answer = replace(answer, errors=[], notes=[])
        return _bounded(answer)

    def why(self, id: str) -> str:
        """Show who said a fact, when and in what words. Use it when you doubt one."""
        store = self._store(False)
        try:
            why = store.why(id)
        except NotFoundError:
            if not (found := _why_global(runtime_of(store), id)):
                raise
            why = found
        return _bounded(replace(why, events=why.events[-10:], versions=why.versions[-5:]))

    def search(
        self,
        query: str,
        limit: int = 10,
        regex: bool = False,
        role: Role | None = None,
        session: str | None = None,
        dropped: bool = False,
        mode: SearchMode = "both",
        offset: int = 0,
        total: bool = False,
    ) -> str:
        """Search past conversations and tool output. Use it for details that are not facts; `dropped` keeps to what has left your context."""
        hits = self._store(False).search(
            query,
            min(limit, 30),
            regex=regex,
            role=role,
            session=session,
            dropped=dropped,
            mode=mode,
            offset=offset,
            total=total,
        )
        hits[:] = [replace(hit, text=hit.excerpt, excerpt="") for hit in hits]
        return _matches(hits, self._store(False))

    def read(self, id: int | str, page: int = 1) -> str:
        """Read a long message or tool result whole. Use it with the id of a search hit or of a pointer."""
        return printable(as_text(self._store(False).read(id, page)))

    def sql(self, query: str) -> str:
        """Run one SQLite SELECT over facts, events, evidence, edges, episodes, sessions, messages, runs, proposals. Use it to count or filter."""
        table = self._store(False).sql(query, limit=1000)
        cut: list[list[object]] = [
            [shorten(v, 500) if isinstance(v, str) else v for v in row] for row in table.rows
        ]
        rows = fit(cut, _LONGEST // 2, as_json, characters)
        return _bounded(Table(table.columns, rows, table.cut_short or len(rows) < len(cut)))

    def handoff(self) -> str:
        """Get the state of the work: task, files, open failures, to-dos. Use it to pick up where a session left off."""
        return _bounded(self._store(False).handoff())

    def status(self) -> str:
        """Count what is remembered and pending. Use it when memory seems empty or stale."""
        store = self._store(False)
        status = store.status(probe=False)
        if not runtime_of(store).working_tree:
            status = replace(status, db="", hook_error=None, last_run=None, troubles=[])
        return _bounded(status)

    def remember(
        self, content: str, section: str | None = None, path: str | None = None, expires: str | None = None
    ) -> str:
        """Store one lasting, self-contained fact. Use it for a rule, a decision or a root cause, not for progress. Give `path` if it holds only for a file, folder or glob, and `expires` (YYYY-MM-DD) if it has a last day."""
        return _bounded(
            direct.remember(
                self._only_adding(content, path), content, section, self._session, path, expires=expires
            )
        )

    def supersede(
        self,
        id: str,
        content: str,
        section: str | None = None,
        path: str | None = None,
        expires: str | None = None,
    ) -> str:
        """Replace a fact. Use it when what it says has changed. It keeps its last day unless you give `expires`, a date or "never". The user's own constraint or pinned fact stays in force beside yours, as a conflict, until they decide."""
        return _bounded(direct.supersede(self._as_agent(id), id, content, section, path, expires=expires))

    def archive(self, id: str) -> str:
        """Retire a fact. Use it when it no longer holds and nothing replaces it. The user's own constraint or pinned fact stays in force, as `disputed`, until they decide."""
        return _bounded(direct.mark(self._as_agent(id), "archive", id))

    def connect(self, source: str, target: str, relation: str, description: str = "") -> str:
        """Relate two facts by id. Use it when one depends on, causes or limits the other."""
        return _bounded(direct.connect(self._as_agent(source, target), source, target, relation, description))

    def note(
        self,
        kind: NoteKind,
        text: str,
    ) -> str:
        """Add to the handoff. Use it for what the next session must know; `resolved` closes a failure or to-do that it names."""
        runtime = self._only_adding(text) if kind in ("decision", "constraint") else self._as_agent()
        return _bounded(direct.note(runtime, kind, text, self._session))
