"""Models that wrap a model."""

from dataclasses import dataclass

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from factstore.models.base import Cancelled, Model, ModelError, Reply, Request

_ATTEMPTS = 3


@dataclass(frozen=True, slots=True, eq=False)
class Retried:
    """Tries again after a passing fault."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    def context_tokens(self) -> int:
        return self.model.context_tokens()

    def check(self) -> None:
        self.model.check()

    def complete(self, request: Request) -> Reply:
        def sleep(seconds: float) -> None:
            if request.cancel.wait(seconds):
                raise Cancelled

        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, ModelError) and error.fault == "passing"
            ),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(0.5),
            sleep=sleep,
            reraise=True,
        )
        return retrying(self.model.complete, request)
