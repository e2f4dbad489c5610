"""FactStore for asyncio. Each call is the plain one, run in a thread.

A new method of FactStore, or of one of its groups, needs one line here, which carries over its signature.
"""

import asyncio
import contextvars
import copy
import functools
import inspect
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from factstore.config import StoreSettings
from factstore.curation.review import Review
from factstore.curation.runs import Runs
from factstore.curation.scopes import Scopes
from factstore.exchange.exchange import Exchange
from factstore.explore.explorer import Explorer
from factstore.extraction.worker import Worker
from factstore.models.awaiting import callers_loop
from factstore.models.embedders import Embed
from factstore.project.locations import PathLike
from factstore.store import FactStore

B = TypeVar("B")
B_co = TypeVar("B_co", covariant=True)  # since FactStore inherits its methods
P = ParamSpec("P")
T = TypeVar("T")


class _Twin(Generic[B_co]):
    """The async face of a blocking object, which `get` gives."""

    def __init__(self, get: Callable[[], B_co]) -> None:
        self._get = get

    @property
    def blocking(self) -> B_co:
        """The plain object behind this one."""
        return self._get()


def _on_this_loop() -> contextvars.Context:
    """Return a context in which async models are run on the caller's event loop."""
    context = contextvars.copy_context()
    context.run(callers_loop.set, asyncio.get_running_loop())
    return context


def _in_a_thread(
    method: Callable[Concatenate[B, P], T],
) -> Callable[Concatenate[_Twin[B], P], Coroutine[Any, Any, T]]:
    """Make the async twin of a method. If that takes `cancel`, cancelling the task sets it."""
    can_be_cancelled = "cancel" in inspect.signature(method).parameters

    @functools.wraps(method)
    async def call(self: _Twin[B], /, *arguments: P.args, **options: P.kwargs) -> T:
        cancel: Any = options.get("cancel") or threading.Event()
        if can_be_cancelled:
            options["cancel"] = cancel
        running = asyncio.get_running_loop().run_in_executor(
            None, _on_this_loop().run, lambda: method(self.blocking, *arguments, **options)
        )
        if not can_be_cancelled:
            return await running
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            cancel.set()
            await asyncio.wait([running])  # its claim is given back before the task ends
            raise

    return call


class AsyncWorker(_Twin[Worker]):
    """What `AsyncFactStore.worker` returns. Close it, or leave its `async with` block, before you close the store."""

    close = _in_a_thread(Worker.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        await self.close(finish=error is None)


def _starting(
    method: Callable[Concatenate[FactStore, P], Worker],
) -> Callable[Concatenate[_Twin[FactStore], P], AsyncWorker]:
    @functools.wraps(method)
    def start(self: _Twin[FactStore], /, *arguments: P.args, **options: P.kwargs) -> AsyncWorker:
        worker = _on_this_loop().run(lambda: method(self.blocking, *arguments, **options))
        return AsyncWorker(lambda: worker)

    return start


class AsyncReview(_Twin[Review]):
    list = _in_a_thread(Review.list)
    accept = _in_a_thread(Review.accept)
    reject = _in_a_thread(Review.reject)
    edit = _in_a_thread(Review.edit)


class AsyncRuns(_Twin[Runs]):
    list = _in_a_thread(Runs.list)
    show = _in_a_thread(Runs.show)


class AsyncScopes(_Twin[Scopes]):
    list = _in_a_thread(Scopes.list)
    status = _in_a_thread(Scopes.status)
    merge = _in_a_thread(Scopes.merge)
    erase = _in_a_thread(Scopes.erase)


class AsyncExchange(_Twin[Exchange]):
    export = _in_a_thread(Exchange.export)
    import_ = _in_a_thread(Exchange.import_)
    sync = _in_a_thread(Exchange.sync)
    copy = _in_a_thread(Exchange.copy)


class AsyncExplorer(_Twin[Explorer]):
    graph = _in_a_thread(Explorer.graph)
    growth = _in_a_thread(Explorer.growth)
    tool_calls = _in_a_thread(Explorer.tool_calls)
    files_changed = _in_a_thread(Explorer.files_changed)
    to_networkx = _in_a_thread(Explorer.to_networkx)
    report = _in_a_thread(Explorer.report)


class AsyncFactStore(_Twin[FactStore]):
    """Open a memory for asyncio, at its first call. Each method is FactStore's, run in a thread.

    An async model runs on the caller's event loop. Cancelling a task ends its model's call, and keeps what was
    committed.

    Args:
        db: As for FactStore, and so are the other arguments.
    """

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        scope: str = "default",
        embedder: str | Embed | None = None,
        project: PathLike | None = None,
        read_only: bool = False,
        **settings: Unpack[StoreSettings],
    ) -> None:
        self._get = _once(
            lambda: FactStore(
                db, scope=scope, embedder=embedder, project=project, read_only=read_only, **settings
            )
        )

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._get)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def scoped(self, scope: str) -> Self:
        """Switch to another scope, as `FactStore.scoped` does."""
        other = copy.copy(self)
        other._get = _once(lambda: self.blocking.scoped(scope))
        return other

    async def extracting(self) -> bool:
        """Tell whether an extraction is running on this scope, in any process."""
        return await asyncio.to_thread(lambda: self.blocking.extracting)

    worker = _starting(FactStore.worker)

    archive = _in_a_thread(FactStore.archive)
    ask = _in_a_thread(FactStore.ask)
    changes = _in_a_thread(FactStore.changes)
    close = _in_a_thread(FactStore.close)
    compact = _in_a_thread(FactStore.compact)
    connect = _in_a_thread(FactStore.connect)
    context = _in_a_thread(FactStore.context)
    edges = _in_a_thread(FactStore.edges)
    episodes = _in_a_thread(FactStore.episodes)
    extract = _in_a_thread(FactStore.extract)
    facts = _in_a_thread(FactStore.facts)
    forget = _in_a_thread(FactStore.forget)
    get = _in_a_thread(FactStore.get)
    handoff = _in_a_thread(FactStore.handoff)
    ingest = _in_a_thread(FactStore.ingest)
    move = _in_a_thread(FactStore.move)
    neighbours = _in_a_thread(FactStore.neighbours)
    note = _in_a_thread(FactStore.note)
    offload = _in_a_thread(FactStore.offload)
    pin = _in_a_thread(FactStore.pin)
    prune = _in_a_thread(FactStore.prune)
    read = _in_a_thread(FactStore.read)
    recall = _in_a_thread(FactStore.recall)
    remember = _in_a_thread(FactStore.remember)
    scrub = _in_a_thread(FactStore.scrub)
    search = _in_a_thread(FactStore.search)
    sessions = _in_a_thread(FactStore.sessions)
    set_outcome = _in_a_thread(FactStore.set_outcome)
    sql = _in_a_thread(FactStore.sql)
    status = _in_a_thread(FactStore.status)
    supersede = _in_a_thread(FactStore.supersede)
    unarchive = _in_a_thread(FactStore.unarchive)
    undo = _in_a_thread(FactStore.undo)
    unpin = _in_a_thread(FactStore.unpin)
    why = _in_a_thread(FactStore.why)

    @property
    def exchange(self) -> AsyncExchange:
        return AsyncExchange(lambda: self.blocking.exchange)

    @property
    def explore(self) -> AsyncExplorer:
        return AsyncExplorer(lambda: self.blocking.explore)

    @property
    def review(self) -> AsyncReview:
        return AsyncReview(lambda: self.blocking.review)

    @property
    def runs(self) -> AsyncRuns:
        return AsyncRuns(lambda: self.blocking.runs)

    @property
    def scopes(self) -> AsyncScopes:
        return AsyncScopes(lambda: self.blocking.scopes)


def _once(open_: Callable[[], FactStore]) -> Callable[[], FactStore]:
    """Return a function that opens the store at its first call, however many threads make that call."""
    lock, opened = threading.Lock(), functools.cache(open_)

    def get() -> FactStore:
        with lock:
            return opened()

    return get
