"""JSON calls to a model's server, and the ModelError that each kind of failure becomes."""

import json
import re
import time
from collections.abc import Collection, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from socksio import SOCKSError

from factstore.environment import Variables
from factstore.models import connections
from factstore.models.base import TOO_LONG, Fault, ModelError, Request, result_in_time
from factstore.text.normalise import shorten

Body = TypeVar("Body", bound=BaseModel)

_LARGEST_ANSWER = 64_000_000  # bytes
_NO_QUOTA = re.compile(r"insufficient_quota|credit.balance|spend_limit|usage.limit|PerDay", re.IGNORECASE)
_BLOCKED = re.compile(r"content_(?:filter|policy)|invalid_prompt|moderation|flagged")
_REMEDIES = {401: "Check its key.", 403: "Check its key.", 404: "Check the model's name."}
_RETRY_STATUSES = (402, 408, 409, 429)  # and all from 500


class Endpoint:
    """One server. `keys` are removed from every error message."""

    def __init__(
        self,
        name: str,
        url: str,
        env: Variables,
        headers: Mapping[str, str] | None = None,
        keys: Collection[str] = (),
    ) -> None:
        self.name, self.url, self._headers, self._keys = name, url.rstrip("/"), headers or {}, keys
        self._env = env

    def call(self, shape: type[Body], path: str, body: Any = None, request: Request | None = None) -> Body:
        """POST `body` as JSON, or GET if there is none, and return the answer parsed as `shape`."""
        response, content = self._exchange(request or Request.lookup(), path, body)
        text = content.decode("utf-8", "replace")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            value = None
        value = value[0] if isinstance(value, list) and value else value  # Google wraps errors in a list
        problem = value.get("error") if isinstance(value, dict) else None
        if problem or not response.is_success:  # a 200 can be an error too
            raise self._failure(response, problem, text)
        try:
            return shape.model_validate(value)
        except ValidationError:
            raise self._error(f"The answer of {self.name} cannot be read: {text}", "transient") from None

    def _exchange(self, request: Request, path: str, body: Any) -> tuple[httpx.Response, bytes]:
        """Return the response and its body. The deadline or a cancellation ends even a read under way."""

        async def send(client: httpx.AsyncClient) -> tuple[httpx.Response, bytes]:
            method, content = "GET" if body is None else "POST", bytearray()
            async with client.stream(method, self.url + path, json=body, headers=self._headers) as response:
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > _LARGEST_ANSWER:
                        raise ModelError(f"{self.name} sent far more than was asked for.")
            return response, bytes(content)

        try:
            sending = connections.submit(self.url, self._env, send)
            try:
                return result_in_time(sending, request, self.name)
            finally:
                sending.cancel()
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError):
            # The cause is dropped, since it would quote the header with the key.
            raise ModelError(
                f"The address or the key of {self.name} is malformed. Check its variables."
            ) from None
        except SOCKSError as error:
            raise ModelError(
                f"The proxy for {self.name} does not speak SOCKS5. Check its variables."
            ) from error
        except httpx.HTTPError as error:
            origin, cause = httpx.URL(self.url).netloc.decode(), str(error) or type(error).__name__
            raise self._error(f"Cannot reach {self.name} at {origin} ({cause}).", "transient") from error

    def _failure(self, response: httpx.Response, problem: Any, text: str) -> ModelError:
        details = problem if isinstance(problem, dict) else {"message": problem}
        status, wait = response.status_code, _retry_after(response.headers, text)
        if response.is_success:
            status = details["code"] if isinstance(details.get("code"), int) else 500
        fault: Fault = "fatal"
        remedy = _REMEDIES.get(status, "")
        may_retry = response.headers.get("x-should-retry") != "false"
        if _NO_QUOTA.search(text) or (status == 402 and wait is None):
            remedy = "Its quota or credit is used up."
        elif status == 413 or (status != 429 and TOO_LONG.search(text)):
            fault = "too-long"
        elif status in (400, 403) and _BLOCKED.search(text):
            fault, remedy = "refused", ""
        elif may_retry and (status in _RETRY_STATUSES or status >= 500):
            fault = "transient"
        said = self._error(str(details.get("message") or text), fault)
        error = ModelError(f"{self.name} answered {status}: {str(said).rstrip('.')}. {remedy}".strip(), fault)
        error.status, error.retry_after, error.details = status, wait, self._without_keys(text)
        return error

    def _error(self, message: str, fault: Fault) -> ModelError:
        return ModelError(shorten(self._without_keys(message), 300), fault)

    def _without_keys(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(key, "[REDACTED]")
        return text


def _retry_after(headers: httpx.Headers, text: str) -> float | None:
    """Return how many seconds the server asks us to wait, if it says."""
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(header, "")):
            return float(headers[header]) * unit
    if date := parsedate_tz(headers.get("retry-after", "")):
        return max(0.0, mktime_tz(date) - time.time())
    delay = re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', text)
    return float(delay[1]) if delay else None
