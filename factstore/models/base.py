"""The model interface: a request goes in, and a reply or a ModelError comes out."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from factstore.errors import FactStoreError

T = TypeVar("T")
Chat = list[dict[str, str]]
Fault = Literal[
    "passing",  # the model is out of reach, and may be back in a moment
    "fatal",  # it will not answer until someone acts
    "notice",  # it answers, with a notice of a usage limit
    "too-long",  # this request does not fit
    "late",  # no answer by the deadline
    "refused",  # it answers, but not this request
]


class ModelError(FactStoreError):
    def __init__(self, message: str, fault: Fault = "fatal") -> None:
        super().__init__(message)
        self.fault = fault


class Cancelled(Exception):
    """The run was told to stop."""


@dataclass(frozen=True, slots=True)
class Request:
    messages: Chat
    reply_tokens: int
    deadline: float  # on the monotonic clock
    cancel: threading.Event

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    model: str
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def context_tokens(self) -> int:
        """How much a request and its reply may take together."""

    def check(self) -> None:
        """Raises ModelError if it cannot be reached. Sends no prompt."""

    def complete(self, request: Request) -> Reply: ...


def in_time(request: Request, name: str, call: Callable[[], T]) -> T:
    """Wait for `call` until the deadline or a cancellation. Its thread is then left to end by itself."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:  # noqa: BLE001 (raised again in the thread that waits)
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    while not wait([outcome], timeout=0.05).done:
        if request.cancel.is_set():
            raise Cancelled
        if request.seconds_left() <= 0:
            raise ModelError(
                f"{name} did not answer in time. Use a faster model or a smaller context.", "late"
            )
    return outcome.result()
