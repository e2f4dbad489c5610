"""The model interface: a request goes in, and a reply or a ModelError comes out."""

import contextvars
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Literal, TypeVar

from factstore.config import Settings
from factstore.errors import FactStoreError

T = TypeVar("T")
Chat = list[dict[str, str]]
Fault = Literal[
    "transient",  # the model is out of reach, and may be back in a moment
    "fatal",  # it will not answer until someone acts
    "notice",  # it answers, with a notice of a usage limit
    "too-long",  # this request does not fit
    "late",  # no answer by the deadline
    "refused",  # it answers, but not this request
]


TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|(?:prompt|input) is too long|too many tokens|token count.{0,40}exceeds",
    re.IGNORECASE,
)


class ModelError(FactStoreError):
    def __init__(self, message: str, fault: Fault = "fatal") -> None:
        super().__init__(message)
        self.fault = fault
        self.status: int | None = None
        self.retry_after: float | None = None

    @property
    def is_of_the_request(self) -> bool:
        """Any other fault is the model's, and counts against no piece of work."""
        return self.fault in ("refused", "too-long")


class Stopped(Exception):
    """The run was cancelled, or has reached one of its limits."""

    def __init__(self, message: str, *, by_limit: bool = False) -> None:
        super().__init__(message)
        self.by_limit = by_limit


@dataclass(frozen=True, slots=True)
class Request:
    messages: Chat  # the instructions as the system's, then the data as the user's
    reply_tokens: int
    deadline: float  # on the monotonic clock
    cancel: threading.Event

    @classmethod
    def lookup(cls, seconds: float = 10) -> "Request":
        """For a question to a server that is not a chat."""
        return cls([], 0, time.monotonic() + seconds, threading.Event())

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def is_wanted(self) -> bool:
        return not self.cancel.is_set() and self.seconds_left() > 0


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    model: str
    cut_off: bool = False
    refusal: str | None = None
    input_tokens: int = 0
    cached_tokens: int = 0  # of the input
    output_tokens: int = 0


class Model(ABC):
    paid = False

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings

    def context_tokens(self) -> int:
        """How much a request and its reply may take together."""
        return self.settings.context_tokens

    def check(self) -> None:
        """Raises ModelError if it cannot be reached. Sends no prompt."""
        self.context_tokens()

    @abstractmethod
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
            raise Stopped("Cancelled.")
        if request.seconds_left() <= 0:
            raise ModelError(
                f"{name} did not answer in time. Use a faster model or a smaller context.", "late"
            )
    return outcome.result()
