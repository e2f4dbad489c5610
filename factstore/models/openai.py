"""OpenAI's chat and embedding APIs, for every server that offers them."""

import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from factstore.config import Settings
from factstore.models.base import ModelError, Reply, Request
from factstore.models.hosted import Hosted
from factstore.models.odds import Token, odds_of_first
from factstore.models.schemas import is_document
from factstore.models.usage import openai_tokens

_REASONING_MODELS = ("gpt-5", "gpt-6", "o1", "o3", "o4")
_LIKELIEST = 5  # tokens whose probability is asked for; Azure allows no more
_NOT_AT_COHERE = ("additionalProperties", "minItems", "maxItems")
_NEWER_LIMIT = re.compile(r"use\W+max_completion_tokens", re.IGNORECASE)
_ODDS = re.compile("logprobs|requested parameters", re.IGNORECASE)  # the second is all that OpenRouter says


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.get("text", "")) for part in self.content if part.get("type") == "text")
        return self.content or ""


class _Odds(BaseModel):
    content: list[Token] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    logprobs: _Odds | None = None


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
    complete_endings = ("stop", "eos", "eos_token", None)
    cut_off_endings = ("length", "model_length")

    def __init__(self, spec: str, settings: Settings) -> None:
        super().__init__(spec, settings)
        self._is_openais = self.provider == "openai" and (
            self.is_official or self.model.startswith(_REASONING_MODELS)
        )
        # Other servers silently ignore the limit's newer name, and OpenAI's reasoning models refuse the older.
        self._limit_name = "max_completion_tokens" if self._is_openais else "max_tokens"
        self._gives_odds = True

    def headers(self, keys: dict[str, str]) -> dict[str, str]:
        return {"authorization": f"Bearer {next(iter(keys.values()))}"} if keys else {}

    def schema_fields(self, schema: dict[str, Any]) -> dict[str, Any]:
        named = {"name": "reply", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def complete(self, request: Request) -> Reply:
        completion = self._send(request, with_odds=request.wants_odds and self._gives_odds)
        choice, tokens = completion.choices[0], openai_tokens(completion.usage)
        message, ending = choice.message, choice.finish_reason or None
        if ending == "error":
            raise ModelError(f"{self.name} failed while it was answering.", "transient")
        text, reasoning = message.text(), str(message.reasoning_content or message.reasoning or "")
        if request.schema and not text and is_document(reasoning, request.schema):
            text = reasoning  # where LM Studio puts a reasoning model's document
        if ending is None:
            is_left_open = request.schema and text.lstrip().startswith("{") and text.rstrip()[-1] != "}"
            ending = "length" if is_left_open or tokens[2] >= self.reply_limit(request) else None
        odds = odds_of_first(choice.logprobs.content) if choice.logprobs and not reasoning else None
        return replace(self.reply(text, ending, tokens, message.refusal), odds=odds)

    def _send(self, request: Request, *, with_odds: bool) -> _Completion:
        """Send the request. If the server objects to a field that can be renamed or left out, do so from now on."""
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        body[self._limit_name] = self.reply_limit(request)
        if self._is_openais:
            body["store"] = False
        if request.schema:
            body |= self.schema_fields(request.schema)
        if with_odds:
            body |= {"logprobs": True, "top_logprobs": _LIKELIEST}
        try:
            return self.endpoint.call(_Completion, "/chat/completions", body, request)
        except ModelError as error:
            if with_odds and error.objects_to(_ODDS):
                completion = self._send(request, with_odds=False)
                self._gives_odds = False
                return completion
            if "max_tokens" in body and error.objects_to(_NEWER_LIMIT):
                self._limit_name = "max_completion_tokens"
                return self._send(request, with_odds=with_odds)
            raise

    def embed(self, texts: list[str], request: Request) -> list[list[float]]:
        self.require_key()
        found = self.endpoint.call(_Embeddings, "/embeddings", {"model": self.model, "input": texts}, request)
        return [item.embedding for item in sorted(found.data, key=lambda item: item.index)]


class OpenRouter(OpenAI):
    def schema_fields(self, schema: dict[str, Any]) -> dict[str, Any]:
        """Keep the request from going to a provider that would drop the schema."""
        return super().schema_fields(schema) | {"provider": {"require_parameters": True}}


class Cohere(OpenAI):
    def schema_fields(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {"response_format": {"type": "json_object", "schema": _for_cohere(schema)}}


def _for_cohere(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _for_cohere(value) for key, value in schema.items() if key not in _NOT_AT_COHERE}
