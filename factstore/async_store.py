"""FactStore for asyncio. Each call is the plain one, run in a thread."""

import asyncio
import copy
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future
from datetime import date
from typing import Any, Concatenate, ParamSpec, Required, Self, TypedDict, TypeVar, Unpack

from factstore.config import RunSettings, StoreSettings
from factstore.models.embedders import Embed
from factstore.project.locations import PathLike
from factstore.records import Answer, Compacted, Report
from factstore.store import FactStore
from factstore.store.learning import TaskState

P = ParamSpec("P")
T = TypeVar("T")
Reply = str | Awaitable[str]
Model = str | Callable[[list[dict[str, str]]], Reply]
Models = Model | Sequence[Model] | None


class _ExtractOptions(RunSettings, total=False):
    paths: PathLike | Iterable[PathLike]
    discover: bool
    since: str | date | None
    retry: bool
    dry_run: bool
    episode_model: Models
    judge: Models
    cancel: threading.Event | None
    progress: Callable[[int, int], object] | None


class _AskOptions(TypedDict, total=False):
    budget: int
    cancel: threading.Event | None


class _CompactOptions(TypedDict, total=False):
    budget: Required[int]
    session: str | None
    fork: Callable[[list[dict[str, Any]]], Reply] | None
    keep_recent: int
    tasks: Mapping[str, TaskState] | None
    tools: object
    cancel: threading.Event | None


def _in_a_thread(
    method: Callable[Concatenate[FactStore, P], T],
) -> Callable[Concatenate["AsyncFactStore", P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: "AsyncFactStore", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await asyncio.to_thread(lambda: method(self.blocking, *arguments, **options))

    return call


class AsyncFactStore:
    """Open a memory for asyncio, at its first call. Each method is FactStore's, run in a thread.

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
        self._open: Callable[[], FactStore] = lambda: FactStore(
            db, scope=scope, embedder=embedder, project=project, read_only=read_only, **settings
        )
        self._store: FactStore | None = None
        self._opening = threading.Lock()

    @property
    def blocking(self) -> FactStore:
        """The FactStore behind this one, which also has the rarer methods."""
        with self._opening:
            self._store = self._store or self._open()
            return self._store

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(lambda: self.blocking)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def scoped(self, scope: str) -> Self:
        """Switch to another scope, as `FactStore.scoped` does."""
        other = copy.copy(self)
        other._open = lambda: self.blocking.scoped(scope)
        other._store, other._opening = None, threading.Lock()
        return other

    close = _in_a_thread(FactStore.close)
    remember = _in_a_thread(FactStore.remember)
    supersede = _in_a_thread(FactStore.supersede)
    archive = _in_a_thread(FactStore.archive)
    connect = _in_a_thread(FactStore.connect)
    forget = _in_a_thread(FactStore.forget)
    undo = _in_a_thread(FactStore.undo)
    get = _in_a_thread(FactStore.get)
    facts = _in_a_thread(FactStore.facts)
    why = _in_a_thread(FactStore.why)
    episodes = _in_a_thread(FactStore.episodes)
    recall = _in_a_thread(FactStore.recall)
    search = _in_a_thread(FactStore.search)
    read = _in_a_thread(FactStore.read)
    context = _in_a_thread(FactStore.context)
    ingest = _in_a_thread(FactStore.ingest)
    offload = _in_a_thread(FactStore.offload)
    handoff = _in_a_thread(FactStore.handoff)
    note = _in_a_thread(FactStore.note)
    set_outcome = _in_a_thread(FactStore.set_outcome)
    sessions = _in_a_thread(FactStore.sessions)
    status = _in_a_thread(FactStore.status)

    async def extract(self, model: Models = None, **options: Unpack[_ExtractOptions]) -> Report:
        """Learn from all that is pending, as `FactStore.extract` does. A model may be an async function.

        Cancelling the task ends the call in flight, and keeps what was committed.
        """
        return await self._with_models(FactStore.extract, model=model, **options)

    async def ask(self, question: str, model: Models = None, **options: Unpack[_AskOptions]) -> Answer:
        """Answer a question from memory, as `FactStore.ask` does. A model may be an async function."""
        return await self._with_models(FactStore.ask, question=question, model=model, **options)

    async def compact(
        self, messages: Iterable[Any], model: Models = None, **options: Unpack[_CompactOptions]
    ) -> Compacted:
        """Shorten a live conversation, as `FactStore.compact` does. `model` and `fork` may be async functions."""
        return await self._with_models(FactStore.compact, messages=messages, model=model, **options)

    async def _with_models(self, method: Callable[..., T], **options: Any) -> T:
        """Run the method in a thread, and its async models on this event loop."""
        loop = asyncio.get_running_loop()
        cancel = options["cancel"] = options.get("cancel") or threading.Event()
        in_flight: set[Future[Any]] = set()

        def bridged(model: Any) -> Any:
            if isinstance(model, list | tuple):
                return list(map(bridged, model))
            if not callable(model):
                return model

            def call(messages: Any) -> Any:
                if not inspect.isawaitable(reply := model(messages)):
                    return reply
                in_flight.add(future := asyncio.run_coroutine_threadsafe(_awaited(reply), loop))
                future.add_done_callback(in_flight.discard)
                return future.result()

            call.__name__ = getattr(model, "__name__", type(model).__name__)
            return call

        options |= {
            name: bridged(options[name])
            for name in ("model", "episode_model", "judge", "fork")
            if name in options
        }
        running = asyncio.ensure_future(asyncio.to_thread(lambda: method(self.blocking, **options)))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            cancel.set()
            # Give the run a moment to see the cancellation, before its model's call fails.
            await asyncio.wait([running], timeout=0.2)
            raise
        finally:
            for future in list(in_flight):
                future.cancel()
            await asyncio.wait([running])  # its claim is given back before the task ends


async def _awaited(reply: Awaitable[T]) -> T:
    return await reply
