"""Tells a model what was wrong with its call of a tool, in the form that its framework passes on."""

import functools
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from factstore.errors import FactStoreError
from factstore.text.normalise import shorten


def failing_as(exception: Callable[[str], Exception], function: Callable[..., str]) -> Callable[..., str]:
    """Raise our errors as `exception`, since a framework shows the model only its own kind."""

    @functools.wraps(function)
    def call(**arguments: Any) -> str:
        try:
            return function(**arguments)
        except FactStoreError as error:
            raise exception(str(error)) from error

    return call


def unknown_arguments(tool: str, known: Collection[str], given: object) -> str | None:
    """Say which arguments, in a dict or in JSON, the tool does not have. Frameworks drop them, or name no others."""
    try:
        arguments = json.loads(given) if isinstance(given, str | bytes) else given
    except ValueError:
        return None  # the framework reports broken JSON
    unknown = [name for name in arguments if name not in known] if isinstance(arguments, Mapping) else []
    if not unknown:
        return None
    wrong, right = shorten(", ".join(map(repr, unknown)), 200), ", ".join(known) or "none"
    return f"`{tool}` has no argument {wrong}, so nothing was done. Its arguments: {right}."
