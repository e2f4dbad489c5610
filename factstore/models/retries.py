"""Asks a model again when it was out of reach for a moment."""

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from factstore.models.base import Model, ModelError, Reply, Request, Stopped

_ATTEMPTS = 3
_LONGEST_WAIT = 90  # seconds; a server that asks for more is down for this run
_USUAL_WAIT = 2  # seconds; about the most that the backoff takes
_backoff = wait_exponential(0.5) + wait_random(0, 0.25)


def complete_with_retries(model: Model, request: Request) -> Reply:
    """Return the model's reply. After a transient error, wait as long as the server asks, and try again."""

    def worth_retrying(error: BaseException) -> bool:
        if not isinstance(error, ModelError) or error.fault != "transient":
            return False
        return (error.retry_after or _USUAL_WAIT) < min(_LONGEST_WAIT, request.seconds_left())

    def wait(state: RetryCallState) -> float:
        asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
        return _backoff(state) if asked is None else asked

    def sleep(seconds: float) -> None:
        if request.cancel.wait(seconds):
            raise Stopped("Cancelled.")

    retrying = Retrying(
        sleep, stop_after_attempt(_ATTEMPTS), wait, retry_if_exception(worth_retrying), reraise=True
    )
    return retrying(model.complete, request)
