"""Anthropic's Messages API."""

from typing import Any

from pydantic import BaseModel

from factstore.models.base import Reply, Request
from factstore.models.hosted import Hosted
from factstore.models.usage import anthropic_tokens

_VERSION = "2026-10-21"


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


class Anthropic(Hosted):
    models_path = "/v1/models"
    complete_endings = ("end_turn", "stop_sequence")
    cut_off_endings = ("max_tokens", "model_context_window_exceeded")

    def headers(self, keys: dict[str, str]) -> dict[str, str]:
        headers = {"anthropic-version": _VERSION}
        if key := keys.get("ANTHROPIC_API_KEY"):
            headers["x-api-key"] = key
        if token := keys.get("ANTHROPIC_AUTH_TOKEN"):
            headers["authorization"] = f"Bearer {token}"
        return headers

    def complete(self, request: Request) -> Reply:
        system, *messages = request.messages
        body: dict[str, Any] = {
            "model": self.model,
            "max_tokens": self.reply_limit(request),
            "system": [{"type": "text", "text": system["content"], "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
        }
        if request.schema:
            body["output_config"] = {
                "format": {"type": "json_schema", "schema": _with_one_item_at_least(request.schema)}
            }
        message = self.endpoint.call(_Message, "/v1/messages", body, request)
        tokens = anthropic_tokens(message.usage)
        if message.stop_reason == "schema_enforcement_failed":
            return Reply("", self.name, False, None, *tokens, missed_schema=True)
        text = "".join(block.text for block in message.content if block.type == "text")
        return self.reply(text, message.stop_reason, tokens)


def _with_one_item_at_least(schema: Any) -> Any:
    """Anthropic refuses a `minItems` above 1."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: min(value, 1) if key == "minItems" else _with_one_item_at_least(value)
        for key, value in schema.items()
    }
