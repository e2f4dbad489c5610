"""Builds the JSON schema for a reply, and tells whether a server held the reply to it."""

import json
import re
from typing import Any, Protocol

from factstore.models.base import ModelError, Reply

# OpenRouter says only that no endpoint can handle "the requested parameters".
_ABOUT_THE_SCHEMA = re.compile(
    r"schema|(?<![a-z])format|json.mode|output_config|structured.output|grammar|requested parameters",
    re.IGNORECASE,
)


class Schemaless(Protocol):
    """The models that are known to refuse or ignore a schema, by `Model.identity`. A `set` will do."""

    def __contains__(self, identity: str, /) -> bool: ...

    def add(self, identity: str, /) -> None: ...

    def discard(self, identity: str, /) -> None: ...


def object_of(**keys: Any) -> dict[str, Any]:
    """Return an object's schema as every provider can enforce it: all keys required, and no others."""
    return {"type": "object", "properties": keys, "required": list(keys), "additionalProperties": False}


def refuses_schema(error: ModelError) -> bool:
    return error.objects_to(_ABOUT_THE_SCHEMA)


def ignores_schema(reply: Reply, schema: dict[str, Any]) -> bool:
    """Only a finished reply can show it."""
    is_finished = reply.text.strip() and not reply.cut_off
    return bool(is_finished) and not is_document(reply.text, schema)


def is_document(text: str, schema: dict[str, Any]) -> bool:
    """Return whether the text is one JSON object, with the keys that the schema requires."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and all(key in value for key in schema.get("required", ()))
