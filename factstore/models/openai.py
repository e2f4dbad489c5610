"""OpenAI's chat completions, and every server that speaks them."""

from typing import Any

from pydantic import BaseModel, Field

from factstore.config import Settings
from factstore.models.base import ModelError, Reply, Request
from factstore.models.http import Endpoint
from factstore.models.providers import Account, Hosted


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: dict[str, Any] | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def endpoint(name: str, account: Account) -> Endpoint:
    return Endpoint(
        name,
        account.url,
        account.env,
        {"authorization": f"Bearer {account.key}"} if account.key else {},
        account.key,
    )


class OpenAI(Hosted):
    def __init__(self, spec: str, settings: Settings) -> None:
        super().__init__(spec, settings)
        self._endpoint = endpoint(spec, self.account)

    def check(self) -> None:
        self.context_tokens()
        self._endpoint.call(_Usage, "/models")

    def complete(self, request: Request) -> Reply:
        limit = self.reply_limit(request)
        body: dict[str, Any] = {"model": self.model, "messages": request.messages}
        # Other servers silently ignore the newer name of the limit, and OpenAI's reasoning models refuse the older.
        if self.provider == "openai" and (
            self.account.official or self.model.startswith(("gpt-5", "gpt-6", "o1", "o3", "o4"))
        ):
            body |= {"max_completion_tokens": limit, "store": False}
        else:
            body["max_tokens"] = limit
        completion = self._endpoint.call(_Completion, "/chat/completions", body, request)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        if choice.finish_reason == "error":
            raise ModelError(f"{self.name} failed while it was answering.", "transient")
        content = choice.message.content or ""
        if isinstance(content, list):
            content = "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")
        cached = (usage.prompt_tokens_details or {}).get("cached_tokens")
        return Reply(
            content,
            self.name,
            cut_off=choice.finish_reason in ("length", "model_length"),
            refusal=choice.message.refusal or _odd_end(choice.finish_reason),
            input_tokens=usage.prompt_tokens,
            cached_tokens=cached if isinstance(cached, int) else 0,
            output_tokens=usage.completion_tokens,
        )


def _odd_end(reason: str | None) -> str | None:
    return None if reason in ("stop", "length", "model_length") else f"it ended with {reason}"


class _Embedding(BaseModel):
    index: int = 0
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Embedding]


def embed(model: str, texts: list[str], request: Request, settings: Settings) -> list[list[float]]:
    account = Account("openai", settings.env)
    account.require_key(f"openai:{model}")
    found = endpoint(f"openai:{model}", account).call(
        _Embeddings, "/embeddings", {"model": model, "input": texts}, request
    )
    return [item.embedding for item in sorted(found.data, key=lambda item: item.index)]
