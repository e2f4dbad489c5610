"""Turn a model spec, such as `ollama:qwen3:8b` or a callable, into a Model."""

from pkgutil import resolve_name
from typing import Any

from factstore.config import LOCAL, Settings
from factstore.errors import BadInputError
from factstore.models.base import Model, ModelError
from factstore.models.function import Answerer, Function
from factstore.models.hosts import require_local_ollama
from factstore.providers import OLLAMA, PROVIDERS, provider_of

Spec = str | Answerer


def listed(model: object) -> list[Spec]:
    """Return one spec, or a chain of them, as a list. Raise BadInputError for what is no spec."""
    specs: list[Any] = list(model) if isinstance(model, list | tuple) else [model]
    for spec in specs:
        names_a_model = isinstance(spec, str) and spec.rstrip(": ") not in ("", *PROVIDERS)
        if not (callable(spec) or names_a_model):
            raise BadInputError(
                f"{spec!r} is not a model. Name one such as ollama:qwen3:8b, or pass a callable."
            )
    return specs


def is_named(spec: Spec) -> bool:
    """Return whether the user chose this model. If so, it is an error when the model is unavailable."""
    return callable(spec) or not (spec in ("auto", "none") or spec.startswith(LOCAL))


def resolve(spec: Spec, settings: Settings, used_before: str | None) -> Model | None:
    """Return the model for a spec, or None for "none". "auto" prefers the model `used_before`."""
    if callable(spec):
        return Function(spec, settings)
    if spec == "none":
        return None
    if not is_named(spec):
        spec = "ollama:" + _local_model(spec, settings, used_before)
    elif provider_of(spec) is OLLAMA:
        spec = "ollama:" + spec.removeprefix("ollama:")
    model: Model = back_end_of(spec)(spec, settings)
    return model


def back_end_of(spec: str) -> Any:
    """Import and return the Model subclass that serves a spec."""
    return resolve_name(f"factstore.models.{provider_of(spec).back_end}")


def _local_model(spec: str, settings: Settings, used_before: str | None) -> str:
    """Return the Ollama model for "auto" or for a repository's choice, having checked that it is local."""
    require_local_ollama(settings.env)
    from factstore.models import ollama

    if spec == "auto":
        return ollama.pick(used_before, settings.env)
    name = spec.removeprefix(LOCAL).removeprefix("ollama:")
    if not ollama.is_local_chat_model(name, settings.env):
        raise ModelError(f"The project's settings name {name!r}, which is not a chat model on this machine.")
    return name
