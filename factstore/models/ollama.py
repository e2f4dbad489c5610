"""Ollama, over its own API: the only one that can be told never to truncate a prompt."""

import threading
import time
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from factstore.models.base import Fault, ModelError, Reply, Request
from factstore.models.hosts import START_OLLAMA, ollama_address
from factstore.models.http import exchange
from factstore.text.normalise import shorten

_LAPTOP_BYTES = 10e9  # the largest model that `auto` prefers
_LOOKUP_SECONDS = 10

Body = TypeVar("Body", bound=BaseModel)


class _Listed(BaseModel):
    name: str
    size: int = 0
    remote_host: str | None = None


class _Listing(BaseModel):
    models: list[_Listed] | None = None


class _Details(BaseModel):
    capabilities: list[str] = ["completion"]
    model_info: dict[str, Any] | None = None
    remote_host: str | None = None


class _Message(BaseModel):
    content: str = ""


class _Chat(BaseModel):
    message: _Message
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0


def _call(shape: type[Body], path: str, body: Any = None, request: Request | None = None) -> Body:
    request = request or Request([], 0, time.monotonic() + _LOOKUP_SECONDS, threading.Event())
    try:
        response = exchange(request, "Ollama", ollama_address() + path, body)
    except ModelError as error:
        if error.fault != "passing":
            raise
        raise ModelError(f"{error} {START_OLLAMA}", "passing") from error
    said = shorten(response.text, 200)
    if response.status_code == 404 and body:
        raise ModelError(f"Ollama has no model {body['model']!r}. Get it with `ollama pull {body['model']}`.")
    if not response.is_success:
        fault: Fault = (
            "passing" if response.status_code in (408, 429) or response.is_server_error else "fatal"
        )
        if "context" in said and ("exceed" in said or "longer" in said):
            fault = "too-long"
        raise ModelError(f"Ollama answered {response.status_code}: {said}", fault)
    try:
        return shape.model_validate_json(response.content)
    except ValidationError as error:
        raise ModelError(f"Ollama's answer cannot be read: {said}", "passing") from error


class Ollama:
    def __init__(self, model: str, context: int) -> None:
        self.name = f"ollama:{model}"
        self._model, self._wanted = model, context
        self._context: int | None = None

    def context_tokens(self) -> int:
        if self._context is None:
            info = _call(_Details, "/api/show", {"model": self._model}).model_info or {}
            limits = [n for key, n in info.items() if key.endswith(".context_length") and isinstance(n, int)]
            self._context = min([self._wanted, *limits])
        return self._context

    def check(self) -> None:
        self.context_tokens()

    def complete(self, request: Request) -> Reply:
        body = {
            "model": self._model,
            "messages": request.messages,
            "stream": False,
            "think": "low" if "gpt-oss" in self._model else False,  # that family cannot be told not to
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self.context_tokens(),
                "num_predict": request.reply_tokens,
                "temperature": 0.2,
            },
        }
        chat = _call(_Chat, "/api/chat", body, request)
        cut_off = chat.done_reason != "stop"
        return Reply(chat.message.content, self.name, cut_off, chat.prompt_eval_count, chat.eval_count)


def is_local_chat_model(name: str) -> bool:
    if name.endswith((":cloud", "-cloud")):
        return False
    details = _call(_Details, "/api/show", {"model": name})
    return "completion" in details.capabilities and not details.remote_host


def pick(used_before: str | None) -> str:
    """A chat model that runs on this machine: the one used before, else a loaded one, else a sensible one."""
    installed = _call(_Listing, "/api/tags").models or []
    loaded = {model.name for model in _call(_Listing, "/api/ps").models or []}

    def preference(model: _Listed) -> tuple[bool, bool, float]:
        used = used_before in (f"ollama:{model.name}", f"ollama:{model.name.removesuffix(':latest')}")
        return used, model.name in loaded, model.size if model.size <= _LAPTOP_BYTES else -model.size

    for model in sorted(installed, key=preference, reverse=True):
        if not model.remote_host and is_local_chat_model(model.name):
            return model.name
    raise ModelError("Ollama has no local chat model. Get one, such as with `ollama pull qwen3:8b`.")
