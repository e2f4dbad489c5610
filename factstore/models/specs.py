"""From what a user names to a model."""

from collections.abc import Callable

from factstore.config import LOCAL, Settings
from factstore.errors import FactStoreError
from factstore.models.base import Chat, Model, ModelError
from factstore.models.function import Function
from factstore.models.hosts import require_local_ollama

Spec = str | Callable[[Chat], str]


def validate(spec: object) -> None:
    if not callable(spec) and not (isinstance(spec, str) and spec.strip() and not spec.endswith(":")):
        raise FactStoreError(
            f"{spec!r} is not a model. Name one such as ollama:qwen3:8b, or pass a callable."
        )


def resolve(spec: Spec, settings: Settings, used_before: str | None) -> Model | None:
    """`None` for "none". Raises ModelError where a model that the user did not name is not to be had."""
    if callable(spec):
        return Function(spec, settings.context_tokens)
    if spec == "none":
        return None
    if spec == "auto" or spec.startswith(LOCAL):
        require_local_ollama()
    from factstore.models import ollama
    from factstore.models.wrappers import Retried

    name = ollama.pick(used_before) if spec == "auto" else spec.removeprefix(LOCAL).removeprefix("ollama:")
    if spec.startswith(LOCAL) and not ollama.is_local_chat_model(name):
        raise ModelError(f"The project's settings name {name!r}, which is not a chat model on this machine.")
    return Retried(ollama.Ollama(name, settings.context_tokens))
