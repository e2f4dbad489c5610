"""The process's HTTP connections, which are reused from one request to the next.

Only an asyncio task can be stopped in the middle of a read, so requests run on one background event loop.
"""

import asyncio
import os
import ssl
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx

from factstore import environment
from factstore.environment import Variables
from factstore.models.base import ModelError
from factstore.models.hosts import is_loopback

T = TypeVar("T")

_CONNECT_SECONDS = 10
_IDLE_SECONDS = 4  # many servers close a connection after 5, which would race with reusing it
# httpx always lets a SOCKS5 proxy look up the host, which is what socks5h asks for.
_PROXY_KINDS = {"": "http", "http": "http", "https": "https"} | dict.fromkeys(
    ("socks", "socks5", "socks5h"), "socks5"
)


class _Route(NamedTuple):
    """The settings that are fixed when a client is made."""

    proxy: str | None
    certificate_file: str | None
    certificate_folder: str | None


class _Pool:
    """An event loop that starts on first use, and one client for each route."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: dict[_Route, httpx.AsyncClient] = {}

    def get(self, route: _Route) -> tuple[asyncio.AbstractEventLoop, httpx.AsyncClient]:
        with self._lock:
            if self._loop is None:
                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name="factstore-http", daemon=True).start()
                self._loop = loop
            if route not in self._clients:
                self._clients[route] = _new_client(route)
            return self._loop, self._clients[route]


# The last is this process's. A forked child keeps its parent's pool and never touches it:
# even garbage-collecting it could shut down sockets that the parent still uses.
_pools = [_Pool()]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _pools.append(_Pool()))


def submit(url: str, env: Variables, send: Callable[[httpx.AsyncClient], Awaitable[T]]) -> Future[T]:
    """Start `send` with the client for `url`. Cancelling the returned future closes its connection."""
    variables = environment.variables(env)
    route = _Route(_proxy(url, env), variables.get("SSL_CERT_FILE"), variables.get("SSL_CERT_DIR"))
    loop, client = _pools[-1].get(route)

    async def run() -> T:
        return await send(client)

    return asyncio.run_coroutine_threadsafe(run(), loop)


def _new_client(route: _Route) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        transport=httpx.AsyncHTTPTransport(
            verify=_tls(route.certificate_file, route.certificate_folder),
            proxy=httpx.Proxy(route.proxy) if route.proxy else None,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS),
        ),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # none: different accounts share a client
        trust_env=False,  # httpx would miss the variables under [env]
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
    )


def _tls(file: str | None, folder: str | None) -> ssl.SSLContext:
    if not (file or folder):
        return httpx.create_ssl_context(trust_env=False)
    try:
        return ssl.create_default_context(cafile=file or None, capath=folder or None)
    except OSError as error:
        raise ModelError(f"Cannot read the certificates in {file or folder}. Check SSL_CERT_FILE.") from error


def _proxy(url: str, env: Variables) -> str | None:
    """Return the proxy for a URL, if any. Loopback traffic never goes through one."""
    proxies = getproxies() | {
        name.lower().removesuffix("_proxy"): value
        for name, value in environment.added_by(env).items()
        if name.lower().endswith("_proxy")
    }
    parts = urlsplit(url)
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(url):
        return None
    host = parts.hostname or ""
    for entry in proxies.get("no", "").lower().split(","):
        exempt = entry.strip().removeprefix(f"{parts.scheme}://").lstrip("*.")
        names = (f".{host}", f".{host}:{parts.port}")
        if entry.strip() == "*" or (exempt and any(name.endswith(f".{exempt}") for name in names)):
            return None
    kind, _, address = proxy.rpartition("://")
    if kind.lower() not in _PROXY_KINDS:
        raise ModelError(f"A {kind} proxy cannot be used. Name an http or socks5 one, or set NO_PROXY.")
    return f"{_PROXY_KINDS[kind.lower()]}://{address}"
