"""The models of one run, tried in order."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from factstore.models.base import Cancelled, Chat, Model, ModelError, Reply, Request

T = TypeVar("T")


class Chain:
    """A model that is down is not asked again."""

    def __init__(self, models: Sequence[Model], call_timeout: float, cancel: threading.Event) -> None:
        self.models = models
        self.down: dict[Model, ModelError] = {}
        self.calls = 0
        self.answered: str | None = None  # the model of the last usable reply
        self._call_timeout, self._cancel = call_timeout, cancel

    @property
    def live(self) -> list[Model]:
        return [model for model in self.models if model not in self.down]

    @property
    def longest_wait(self) -> float:
        return self._call_timeout * len(self.models)

    def context_tokens(self) -> int:
        """What fits every model that is up; 0 if none is."""
        sizes = []
        for model in self.live:
            try:
                sizes.append(model.context_tokens())
            except ModelError as error:
                self.down[model] = error
        return min(sizes, default=0)

    def ask(self, messages: Chat, reply_tokens: int, read: Callable[[Reply], T]) -> T:
        """The first reply that `read` can use. It refuses one by raising ModelError."""
        failure = ModelError("No model is left to ask.")
        for model in self.live:
            if self._cancel.is_set():
                raise Cancelled
            self.calls += 1
            try:
                deadline = time.monotonic() + self._call_timeout
                result = read(model.complete(Request(messages, reply_tokens, deadline, self._cancel)))
            except ModelError as error:
                if error.fault not in ("refused", "too-long"):
                    self.down[model] = error
                if failure.fault not in ("refused", "too-long"):
                    failure = error
            else:
                self.answered = model.name
                return result
        raise failure
