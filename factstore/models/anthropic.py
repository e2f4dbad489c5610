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

    def headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key, "anthropic-version": _VERSION}

    def complete(self, request: Request) -> Reply:
        system, *messages = request.messages
        body = {
            "model": self.model,
            "max_tokens": self.reply_limit(request),
            "system": [{"type": "text", "text": system["content"], "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
        }
        message = self.endpoint.call(_Message, "/v1/messages", body, request)
        text = "".join(block.text for block in message.content if block.type == "text")
        return self.reply(text, message.stop_reason, anthropic_tokens(message.usage))
