"""Any callable as a model."""

import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

from factstore.config import Settings
from factstore.models.awaiting import awaited, callers_loop
from factstore.models.base import (
    TOO_LONG,
    Chat,
    Fault,
    Model,
    ModelError,
    Reply,
    Request,
    Stopped,
    result_in_time,
)
from factstore.text.normalise import shorten

_BAD_REQUEST_STATUSES = (400, 413, 422)

Answerer = Callable[[Chat], str | Awaitable[str]]


class Function(Model):
    def __init__(self, call: Answerer, settings: Settings) -> None:
        super().__init__("python:" + getattr(call, "__name__", type(call).__name__).strip("<>"), settings)
        self.call, self._loop = call, callers_loop.get()

    def complete(self, request: Request) -> Reply:
        """Run the callable in a thread. A late one is cancelled if it is async, and else left to end by itself."""
        outcome: Future[Reply] = Future()
        is_over = threading.Event()

        def run() -> None:
            try:
                outcome.set_result(self._reply(request, is_over))
            except BaseException as error:  # noqa: BLE001 (raised again in the thread that waits)
                outcome.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
        try:
            return result_in_time(outcome, request, self.name)
        finally:
            is_over.set()

    def _reply(self, request: Request, is_over: threading.Event) -> Reply:
        try:
            reply = self.call([dict(message) for message in request.messages])
            text: object = awaited(reply, self._loop, is_over)
        except (ModelError, Stopped):
            raise
        except Exception as error:
            message = f"{self.name} raised {type(error).__name__}: {shorten(str(error), 300)}"
            raise ModelError(message, _fault(error)) from error
        if not isinstance(text, str | None):
            raise ModelError(
                f"{self.name} returned {type(text).__name__}. Return the reply's text.", "refused"
            )
        return Reply(text or "", self.name)


def _fault(error: Exception) -> Fault:
    """Tell an outage from a bad request. SDKs share no base class, so go by class names and status codes."""
    if TOO_LONG.search(str(error)):
        return "too-long"
    names = " ".join(cls.__name__ for cls in type(error).__mro__)
    status = getattr(error, "status_code", None) or getattr(
        getattr(error, "response", None), "status_code", 400
    )
    down = "Connect" in names or "Timeout" in names or status not in _BAD_REQUEST_STATUSES
    return "fatal" if down else "refused"
