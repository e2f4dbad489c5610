"""Anthropic's Messages API."""

from pydantic import BaseModel

from factstore.config import Settings
from factstore.models.base import Reply, Request
from factstore.models.http import Endpoint
from factstore.models.providers import Hosted

_VERSION = "2026-10-21"
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class _Block(BaseModel):
    type: str
    text: str = ""


class Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None

    def counts(self) -> tuple[int, int, int]:
        """Input, the cached part of it, and output."""
        cached = self.cache_read_input_tokens or 0
        return (
            self.input_tokens + cached + (self.cache_creation_input_tokens or 0),
            cached,
            self.output_tokens,
        )


class _Message(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage = Usage()


class Anthropic(Hosted):
    def __init__(self, spec: str, settings: Settings) -> None:
        super().__init__(spec, settings)
        headers = {"x-api-key": self.account.key, "anthropic-version": _VERSION}
        self._endpoint = Endpoint(spec, self.account.url, settings.env, headers, self.account.key)

    def check(self) -> None:
        self.context_tokens()
        self._endpoint.call(Usage, "/v1/models")

    def complete(self, request: Request) -> Reply:
        system, *messages = request.messages
        body = {
            "model": self.model,
            "max_tokens": self.reply_limit(request),
            "system": [{"type": "text", "text": system["content"], "cache_control": {"type": "ephemeral"}}],
            "messages": messages,
        }
        message = self._endpoint.call(_Message, "/v1/messages", body, request)
        text, reason = "".join(b.text for b in message.content if b.type == "text"), message.stop_reason
        refusal = None if reason in ("end_turn", "stop_sequence", *_CUT_OFF) else f"it ended with {reason}"
        return Reply(text, self.name, reason in _CUT_OFF, refusal, *message.usage.counts())
