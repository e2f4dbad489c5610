"""One HTTP exchange that ends at its deadline, or when it is cancelled."""

import asyncio
import threading
from functools import cache
from typing import Any

import httpx

from factstore.models.base import ModelError, Request, in_time
from factstore.models.hosts import is_loopback

_tls = cache(httpx.create_ssl_context)


def exchange(request: Request, name: str, url: str, body: Any = None) -> httpx.Response:
    """POST `body` as JSON, or GET without one. Async inside, since only a task can be stopped mid-read."""
    abandoned = threading.Event()

    async def send() -> httpx.Response:
        # httpx would send even loopback traffic through a proxy that the environment names.
        timeout = httpx.Timeout(None, connect=10)
        async with httpx.AsyncClient(
            trust_env=not is_loopback(url), timeout=timeout, verify=_tls()
        ) as client:
            task = asyncio.ensure_future(client.request("GET" if body is None else "POST", url, json=body))
            while not task.done():
                if abandoned.is_set():
                    task.cancel()
                await asyncio.wait([task], timeout=0.1)
            return task.result()

    try:
        return in_time(request, name, lambda: asyncio.run(send()))
    except httpx.HTTPError as error:
        origin = httpx.URL(url).netloc.decode()
        raise ModelError(
            f"Cannot reach {name} at {origin} ({error or type(error).__name__}).", "passing"
        ) from error
    finally:
        abandoned.set()
