"""The model interface: a request goes in, and a reply or a ModelError comes out."""

import re
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from factstore.config import Settings
from factstore.errors import FactStoreError
from factstore.text.normalise import digest

T = TypeVar("T")
Chat = list[dict[str, str]]
Fault = Literal[
    "transient",  # the model cannot be reached now, and a retry may work
    "fatal",  # it will not answer until the user fixes something
    "notice",  # its reply is only a notice of a usage limit
    "too-long",  # this request does not fit its context
    "late",  # it did not answer by the deadline
    "refused",  # it works, but gave no usable reply to this request
]

POLL_SECONDS = 0.05  # between checks for a cancellation

TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|(?:prompt|input) is too long|too many tokens|token count.{0,40}exceeds",
    re.IGNORECASE,
)


class ModelError(FactStoreError):
    """A model call failed. `fault` says how, and so whether to retry, split the request or give up."""

    def __init__(self, message: str, fault: Fault = "fatal") -> None:
        super().__init__(message)
        self.fault = fault
        self.status: int | None = None
        self.retry_after: float | None = None
        self.details = ""  # all that the server or the program said; never shown

    def objects_to(self, subject: re.Pattern[str]) -> bool:
        """Whether the request was turned down, in words that name the subject. An outage is no objection."""
        is_turned_down = self.fault == "fatal" and (self.status or 0) < 500
        return is_turned_down and bool(subject.search(self.details))

    @property
    def is_of_the_request(self) -> bool:
        """Whether this request caused the error. If not, the job that sent it is not counted as failed."""
        return self.fault in ("refused", "too-long")


class Stopped(Exception):
    """The run was cancelled, or has reached one of its limits."""

    def __init__(self, message: str, *, by_limit: bool = False) -> None:
        super().__init__(message)
        self.by_limit = by_limit


@dataclass(frozen=True, slots=True)
class Form:
    """How to ask a model whose server can hold its reply to a JSON schema."""

    schema: dict[str, Any]
    instructions: str  # in place of those that ask for JSON lines
    data: str = ""  # in place of the request's data, if given


@dataclass(frozen=True, slots=True)
class Request:
    messages: Chat  # the instructions as the system's, then the data as the user's
    reply_tokens: int
    deadline: float  # on the monotonic clock
    cancel: threading.Event
    schema: dict[str, Any] | None = None  # given only to a model that `takes_schema`
    wants_odds: bool = False  # see `Reply.odds`

    @classmethod
    def lookup(cls, seconds: float = 10) -> "Request":
        """Make a request with only a deadline, for calls such as listing models or embedding."""
        return cls([], 0, time.monotonic() + seconds, threading.Event())

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    model: str
    cut_off: bool = False
    refusal: str | None = None
    input_tokens: int = 0
    cached_tokens: int = 0  # included in input_tokens
    output_tokens: int = 0
    odds: dict[str, float] | None = None  # the likeliest first tokens, with their probabilities
    missed_schema: bool = False  # the provider enforces schemas, and says that it could not this time


class Model(ABC):
    """A chat model. Each back end implements `complete`."""

    paid = False
    takes_schema = False
    may_reason = False  # and so spend `Request.reply_tokens` before it answers
    address = ""  # of its server, or its command line. It may hold a key, so it is never shown or stored

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self.settings = name, settings

    @property
    def identity(self) -> str:
        """What tells this model from one of the same name on another server."""
        return digest(self.name, self.address)

    def context_tokens(self) -> int:
        """Return how many tokens a request and its reply may have together."""
        return self.settings.context_tokens

    def check(self) -> None:
        """Raise ModelError if the model cannot be reached. No prompt is sent."""
        self.context_tokens()

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...


def result_in_time(future: Future[T], request: Request, name: str) -> T:
    """Wait for the future's result. Raise Stopped on a cancellation, and ModelError at the deadline."""
    while not wait([future], timeout=POLL_SECONDS).done:
        if request.cancel.is_set():
            raise Stopped("Cancelled.")
        if request.seconds_left() <= 0:
            raise ModelError(
                f"{name} did not answer in time. Use a faster model or a smaller context.", "late"
            )
    return future.result()
