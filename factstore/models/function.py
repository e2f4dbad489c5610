"""Any callable as a model."""

from collections.abc import Callable

from factstore.config import Settings
from factstore.models.base import TOO_LONG, Chat, Fault, Model, ModelError, Reply, Request, in_time
from factstore.text.normalise import shorten


class Function(Model):
    def __init__(self, call: Callable[[Chat], str], settings: Settings) -> None:
        super().__init__("python:" + getattr(call, "__name__", type(call).__name__).strip("<>"), settings)
        self.call = call

    def complete(self, request: Request) -> Reply:
        return in_time(request, self.name, lambda: self._reply(request))

    def _reply(self, request: Request) -> Reply:
        try:
            text: object = self.call([dict(message) for message in request.messages])
        except ModelError:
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
    """An outage must not count against a window. SDKs share no base class, so go by what they do share."""
    if TOO_LONG.search(str(error)):
        return "too-long"
    names = " ".join(cls.__name__ for cls in type(error).__mro__)
    status = getattr(error, "status_code", None) or getattr(
        getattr(error, "response", None), "status_code", 400
    )
    down = "Connect" in names or "Timeout" in names or status not in (400, 413, 422)
    return "fatal" if down else "refused"
