"""One HTTP exchange that ends at its deadline or when it is cancelled, and what its failures mean."""

import asyncio
import json
import re
import ssl
import threading
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx
from pydantic import BaseModel, ValidationError

from factstore import environment
from factstore.environment import Variables
from factstore.models.base import TOO_LONG, Fault, ModelError, Request, in_time
from factstore.models.hosts import is_loopback
from factstore.text.normalise import shorten

Body = TypeVar("Body", bound=BaseModel)

_LARGEST_ANSWER = 64_000_000  # bytes
_NO_QUOTA = re.compile(r"insufficient_quota|credit.balance|spend_limit|usage.limit|PerDay", re.IGNORECASE)
_BLOCKED = re.compile(r"content_(?:filter|policy)|invalid_prompt|moderation|flagged")


@cache
def _tls(file: str | None, folder: str | None) -> ssl.SSLContext:
    if not (file or folder):
        return httpx.create_ssl_context(trust_env=False)
    try:
        return ssl.create_default_context(cafile=file or None, capath=folder or None)
    except OSError as error:
        raise ModelError(f"Cannot read the certificates in {file or folder}. Check SSL_CERT_FILE.") from error


def _proxy(url: str, env: Variables) -> str | None:
    """The proxy for a URL. Loopback traffic never takes one."""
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
    return proxy if "://" in proxy else f"http://{proxy}"


class Endpoint:
    """A server, and the key that must appear in nothing that is said about it."""

    def __init__(
        self, name: str, url: str, env: Variables, headers: Mapping[str, str] | None = None, key: str = ""
    ) -> None:
        self.name, self.url, self._headers, self._key = name, url.rstrip("/"), headers or {}, key
        self._env = env

    def call(self, shape: type[Body], path: str, body: Any = None, request: Request | None = None) -> Body:
        """POST `body` as JSON, or GET without one."""
        response, content = self._exchange(request or Request.lookup(), path, body)
        text = content.decode("utf-8", "replace")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            value = None
        value = value[0] if isinstance(value, list) and value else value  # as Google wraps its errors
        problem = value.get("error") if isinstance(value, dict) else None
        if problem or not response.is_success:  # a 200 can be an error too
            raise self._failure(response, problem, text)
        try:
            return shape.model_validate(value)
        except ValidationError:
            raise self._error(f"The answer of {self.name} cannot be read: {text}", "transient") from None

    def _exchange(self, request: Request, path: str, body: Any) -> tuple[httpx.Response, bytes]:
        """Async inside, since only a task can be stopped in the middle of a read."""
        abandoned = threading.Event()

        async def fetch() -> tuple[httpx.Response, bytes]:
            variables = environment.variables(self._env)
            tls = _tls(variables.get("SSL_CERT_FILE"), variables.get("SSL_CERT_DIR"))
            proxy = _proxy(self.url, self._env)
            client = httpx.AsyncClient(
                transport=httpx.AsyncHTTPTransport(verify=tls, proxy=httpx.Proxy(proxy) if proxy else None),
                trust_env=False,  # it would miss [env]
                timeout=httpx.Timeout(None, connect=10),
            )
            method, content = "GET" if body is None else "POST", bytearray()
            async with (
                client,
                client.stream(method, self.url + path, json=body, headers=self._headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > _LARGEST_ANSWER:
                        raise ModelError(f"{self.name} sent far more than was asked for.")
            return response, bytes(content)

        async def watch() -> tuple[httpx.Response, bytes]:
            task = asyncio.ensure_future(fetch())
            while not (await asyncio.wait([task], timeout=0.1))[0]:
                if abandoned.is_set():
                    task.cancel()
            return task.result()

        try:
            return in_time(request, self.name, lambda: asyncio.run(watch()))
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
            # Without its cause, which would quote the header.
            raise ModelError(
                f"The address or the key of {self.name} is malformed. Check its variables."
            ) from None
        except httpx.HTTPError as error:
            origin, cause = httpx.URL(self.url).netloc.decode(), str(error) or type(error).__name__
            raise self._error(f"Cannot reach {self.name} at {origin} ({cause}).", "transient") from error
        finally:
            abandoned.set()

    def _failure(self, response: httpx.Response, problem: Any, text: str) -> ModelError:
        details = problem if isinstance(problem, dict) else {"message": problem}
        status, wait = response.status_code, _retry_after(response.headers, text)
        if response.is_success:
            status = details["code"] if isinstance(details.get("code"), int) else 500
        fault: Fault = "fatal"
        remedy = {401: "Check its key.", 403: "Check its key.", 404: "Check the model's name."}.get(
            status, ""
        )
        if _NO_QUOTA.search(text) or (status == 402 and wait is None):
            remedy = "Its quota or credit is used up."
        elif status == 413 or (status != 429 and TOO_LONG.search(text)):
            fault = "too-long"
        elif status in (400, 403) and _BLOCKED.search(text):
            fault, remedy = "refused", ""
        elif (status in (402, 408, 409, 429) or status >= 500) and response.headers.get(
            "x-should-retry"
        ) != "false":
            fault = "transient"
        said = self._error(str(details.get("message") or text), fault)
        error = ModelError(f"{self.name} answered {status}: {str(said).rstrip('.')}. {remedy}".strip(), fault)
        error.status, error.retry_after = status, wait
        return error

    def _error(self, message: str, fault: Fault) -> ModelError:
        return ModelError(
            shorten(message.replace(self._key, "[REDACTED]") if self._key else message, 300), fault
        )


def _retry_after(headers: httpx.Headers, text: str) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(header, "")):
            return float(headers[header]) * unit
    if date := parsedate_tz(headers.get("retry-after", "")):
        return max(0.0, mktime_tz(date) - time.time())
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', text)
    return float(delay[1]) if delay else None
