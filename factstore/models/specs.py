"""From what a user names to a model."""

from collections.abc import Callable

from factstore.errors import FactStoreError
from factstore.models.base import Chat, Model
from factstore.models.function import Function

Spec = str | Callable[[Chat], str]


def resolve(spec: Spec, context: int, used_before: str | None) -> Model | None:
    """`None` for "none". Raises ModelError where "auto" finds no model."""
    if callable(spec):
        return Function(spec, context)
    if not isinstance(spec, str) or not spec.removeprefix("ollama:").strip():
        raise FactStoreError(
            f"{spec!r} is not a model. Name one such as ollama:qwen3:8b, or pass a callable."
        )
    if spec == "none":
        return None
    from factstore.models import ollama
    from factstore.models.wrappers import Retried

    name = ollama.pick(used_before) if spec == "auto" else spec.removeprefix("ollama:")
    return Retried(ollama.Ollama(name, context))
