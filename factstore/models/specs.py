"""From what a user names to a model."""

import shutil
from collections.abc import Callable
from typing import Any

from factstore.config import LOCAL, Settings
from factstore.errors import FactStoreError
from factstore.models.base import Chat, Model, ModelError
from factstore.models.function import Function
from factstore.models.hosts import require_local_ollama
from factstore.providers import PROVIDERS, provider_of

Spec = str | Callable[[Chat], str]

_SUGGESTIONS = {"claude": "claude-cli:haiku", "codex": "codex-cli:MODEL", "pi": "pi-cli:PROVIDER/MODEL"}


def listed(model: object) -> list[Spec]:
    """One spec or a chain of them, as a list."""
    specs: list[Any] = list(model) if isinstance(model, list | tuple) else [model]
    for spec in specs:
        bare = isinstance(spec, str) and spec.rstrip(": ") not in ("", *PROVIDERS)
        if not callable(spec) and not bare:
            raise FactStoreError(
                f"{spec!r} is not a model. Name one such as ollama:qwen3:8b, or pass a callable."
            )
    return specs


def is_named(spec: Spec) -> bool:
    """Whether the user chose this very model, and so must hear if it is not to be had."""
    return callable(spec) or not (spec in ("auto", "none") or spec.startswith(LOCAL))


def resolve(spec: Spec, settings: Settings, used_before: str | None) -> Model | None:
    """`None` for "none". Each back end is imported only when it is named."""
    if callable(spec):
        return Function(spec, settings)
    provider = spec.partition(":")[0]
    if spec == "none":
        return None
    if provider_of(spec).runs_program:
        from factstore.models import programs

        return programs.PROGRAMS[provider](spec, settings)
    if provider_of(spec).url:
        from factstore.models import anthropic, openai

        return (anthropic.Anthropic if provider == "anthropic" else openai.OpenAI)(spec, settings)
    if not is_named(spec):
        require_local_ollama(settings.env)
    from factstore.models import ollama

    name = (
        ollama.pick(used_before, settings.env)
        if spec == "auto"
        else spec.removeprefix(LOCAL).removeprefix("ollama:")
    )
    if spec.startswith(LOCAL) and not ollama.is_local_chat_model(name, settings.env):
        raise ModelError(f"The project's settings name {name!r}, which is not a chat model on this machine.")
    return ollama.Ollama(f"ollama:{name}", settings)


def suggestions() -> list[str]:
    """Specs for the agents that are installed, for people with a subscription and no key."""
    return [spec for program, spec in _SUGGESTIONS.items() if shutil.which(program)]
