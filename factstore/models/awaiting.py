"""Lets a thread wait for the reply of a user's async function."""

import inspect
import os
import threading
from collections.abc import Awaitable
from concurrent.futures import wait
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from factstore.models.base import POLL_SECONDS, Stopped

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

# AsyncFactStore sets it, since the function's client may work only on the loop that made it.
callers_loop: "ContextVar[AbstractEventLoop | None]" = ContextVar("callers_loop", default=None)

_own_loops: "dict[int, AbstractEventLoop]" = {}  # by process, since a loop's thread does not survive a fork


def awaited(reply: T | Awaitable[T], loop: "AbstractEventLoop | None", give_up: threading.Event) -> T:
    """Return the reply, having awaited it if need be. If `give_up` is set first, cancel it and raise Stopped."""
    if not inspect.isawaitable(reply):
        return reply
    import asyncio

    async def result() -> T:
        return await reply

    future = asyncio.run_coroutine_threadsafe(result(), loop or _own_loop())
    while not wait([future], timeout=POLL_SECONDS).done:
        if give_up.is_set():
            future.cancel()
            raise Stopped("Cancelled.")
    return future.result()


def _own_loop() -> "AbstractEventLoop":
    """Return one loop for all calls, so that a client can keep its connections between them."""
    import asyncio

    if os.getpid() not in _own_loops:
        loop = asyncio.new_event_loop()
        if _own_loops.setdefault(os.getpid(), loop) is loop:
            threading.Thread(target=loop.run_forever, name="factstore models", daemon=True).start()
        else:
            loop.close()
    return _own_loops[os.getpid()]
