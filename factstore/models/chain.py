"""The models of one run, tried in order."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from factstore.config import Settings
from factstore.models.base import Chat, Form, Model, ModelError, Reply, Request, Stopped
from factstore.models.meter import Meter
from factstore.text.normalise import shorten
from factstore.text.redaction import Redactor

T = TypeVar("T")

# After so many unusable replies in a row a model counts as down: sooner, if another can take over.
_PATIENCE, _PATIENCE_WITH_A_FALLBACK = 5, 2


@dataclass(frozen=True, slots=True)
class Asked:
    """What is asked, of whichever model answers."""

    instructions: str
    data: str
    reply_tokens: int
    form: Form | None = None
    wants_odds: bool = False


def as_chat(instructions: str, data: str) -> Chat:
    # The instructions come first, so that a provider can cache them.
    return [{"role": "system", "content": instructions}, {"role": "user", "content": data}]


class Chain:
    """Each model is a fallback for the one before it. A model that is down is not asked again."""

    def __init__(self, models: Sequence[Model], settings: Settings, meter: Meter) -> None:
        self.models = models
        self.down: dict[Model, ModelError] = {}
        self.answered: str | None = None  # the model of the last usable reply
        self.longest_wait = settings.chain_timeout or settings.call_timeout * len(models)
        self._settings, self._meter = settings, meter
        self._redact = Redactor(settings.redact).mask  # a redaction rule may be newer than the messages
        self._unusable: Counter[Model] = Counter()
        for model in models:
            meter.admit(model)

    @property
    def live(self) -> list[Model]:
        return [model for model in self.models if model not in self.down]

    def context_tokens(self) -> int:
        """Return the smallest context of the models that are up, or 0 if none is."""
        sizes = []
        for model in self.live:
            try:
                sizes.append(model.context_tokens())
            except ModelError as error:
                self.down[model] = error
        return min(sizes, default=0)

    def ask(self, asked: Asked, read: Callable[[Reply], T], *, first_try: bool) -> T:
        """Ask each model in turn, until `read` takes a reply without raising ModelError.

        Raises the first error that blames the request, or else the last error.
        """
        asked = replace(asked, data=self._redact(asked.data))
        failure, until = ModelError("No model is left to ask."), time.monotonic() + self.longest_wait
        for model in self.live:
            if time.monotonic() >= until:
                break
            try:
                result = read(self._complete(model, asked, until))
            except ModelError as error:
                self._record_failure(model, error, first_try)
                failure = failure if failure.is_of_the_request else error
            else:
                self.answered, self._unusable[model] = model.name, 0
                return result
        raise failure

    def _complete(self, model: Model, asked: Asked, until: float) -> Reply:
        from factstore.models.retries import complete_with_retries

        meter, form = self._meter, asked.form if model.takes_schema else None
        messages = as_chat(form.instructions if form else asked.instructions, asked.data)
        meter.begin_call(model, messages)
        deadline = min(time.monotonic() + self._settings.call_timeout, until, meter.deadline)
        schema = form.schema if form else None
        request = Request(messages, asked.reply_tokens, deadline, meter.cancel, schema, asked.wants_odds)
        try:
            reply = complete_with_retries(model, request)
        except ModelError as error:
            if error.fault == "late" and deadline == meter.deadline:
                raise Stopped(f"Stopped at the limit for `timeout`. {error}", by_limit=True) from error
            raise
        meter.end_call(model, messages, reply)
        if reply.refusal:
            raise ModelError(f"{model.name} gave no answer: {shorten(reply.refusal, 200)}", "refused")
        return reply

    def _record_failure(self, model: Model, error: ModelError, first_try: bool) -> None:
        if not error.is_of_the_request:
            self.down[model] = error
        elif first_try and error.fault == "refused":  # a request that failed before proves nothing
            self._unusable[model] += 1
            if self._unusable[model] >= (_PATIENCE if self.live == [model] else _PATIENCE_WITH_A_FALLBACK):
                message = (
                    f"{model.name} gave {self._unusable[model]} unusable replies in a row. Try another model."
                )
                self.down[model] = ModelError(message, "refused")
