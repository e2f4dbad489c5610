"""OpenAI's chat and embedding APIs, for every server that offers them."""

from typing import Any

from pydantic import BaseModel, Field

from factstore.models.base import ModelError, Reply, Request
from factstore.models.hosted import Hosted
from factstore.models.usage import openai_tokens

_REASONING_MODELS = ("gpt-5", "gpt-6", "o1", "o3", "o4")


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: dict[str, Any] | None = None


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


class OpenAI(Hosted):
    models_path = "/models"
    complete_endings = ("stop",)
    cut_off_endings = ("length", "model_length")

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def complete(self, request: Request) -> Reply:
        limit = self.reply_limit(request)
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        # Other servers silently ignore the limit's newer name, and OpenAI's reasoning models refuse the older.
        if self.provider == "openai" and (self.is_official or self.model.startswith(_REASONING_MODELS)):
            body |= {"max_completion_tokens": limit, "store": False}
        else:
            body["max_tokens"] = limit
        completion = self.endpoint.call(_Completion, "/chat/completions", body, request)
        choice = completion.choices[0]
        if choice.finish_reason == "error":
            raise ModelError(f"{self.name} failed while it was answering.", "transient")
        content = choice.message.content or ""
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")
        return self.reply(
            content, choice.finish_reason, openai_tokens(completion.usage), choice.message.refusal
        )

    def embed(self, texts: list[str], request: Request) -> list[list[float]]:
        self.require_key()
        found = self.endpoint.call(_Embeddings, "/embeddings", {"model": self.model, "input": texts}, request)
        return [item.embedding for item in sorted(found.data, key=lambda item: item.index)]
