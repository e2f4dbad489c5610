"""FactStore for asyncio. Each call is the plain one, run in a thread."""

import asyncio
import copy
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from factstore.records import Compacted, Report
from factstore.store import FactStore

P = ParamSpec("P")
T = TypeVar("T")


def _in_a_thread(
    method: Callable[Concatenate[FactStore, P], T],
) -> Callable[Concatenate["AsyncFactStore", P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: "AsyncFactStore", /, *arguments: P.args, **options: P.kwargs) -> T:
        return await asyncio.to_thread(lambda: method(self.blocking, *arguments, **options))

    return call


class AsyncFactStore:
    """Takes the arguments of FactStore, and opens it at the first call. `blocking` has the rarer methods."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._open: Callable[[], FactStore] = lambda: FactStore(*arguments, **options)
        self._store: FactStore | None = None
        self._opening = threading.Lock()

    @property
    def blocking(self) -> FactStore:
        with self._opening:
            self._store = self._store or self._open()
            return self._store

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(lambda: self.blocking)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def scoped(self, scope: str) -> Self:
        other = copy.copy(self)
        other._open, other._store, other._opening = (
            lambda: self.blocking.scoped(scope),
            None,
            threading.Lock(),
        )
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
    sessions = _in_a_thread(FactStore.sessions)
    status = _in_a_thread(FactStore.status)

    async def extract(self, model: Any = None, **options: Any) -> Report:
        """Models may be async. Cancelling the task ends the call in flight, and keeps what was committed."""
        return await self._with_models(FactStore.extract, model=model, **options)

    async def compact(self, messages: Any, model: Any = None, **options: Any) -> Compacted:
        """`model` and `fork` may be async."""
        return await self._with_models(FactStore.compact, messages=messages, model=model, **options)

    async def _with_models(self, method: Callable[..., T], **options: Any) -> T:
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
            name: bridged(options[name]) for name in ("model", "episode_model", "fork") if name in options
        }
        running = asyncio.ensure_future(asyncio.to_thread(lambda: method(self.blocking, **options)))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            cancel.set()
            await asyncio.wait(
                [running], timeout=0.2
            )  # so that the run sees a cancellation, and not a failed model
            raise
        finally:
            for future in list(in_flight):
                future.cancel()
            await asyncio.wait([running])  # its claim is given back before the task ends


async def _awaited(reply: Awaitable[T]) -> T:
    return await reply
