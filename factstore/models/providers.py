"""Where each provider is, and how to reach it."""

from typing import NamedTuple

from factstore import environment
from factstore.config import Settings
from factstore.models.base import Model, ModelError, Request


class Provider(NamedTuple):
    url: str
    keys: tuple[str, ...]  # the variables that may hold its key


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", ("OPENAI_API_KEY",)),
    "anthropic": Provider("https://api.anthropic.com", ("ANTHROPIC_API_KEY",)),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ),
    "mistral": Provider("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "cohere": Provider("https://api.cohere.ai/compatibility/v1", ("CO_API_KEY", "COHERE_API_KEY")),
    "openrouter": Provider("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
}
_THINKING_TOKENS = 6000  # added to a reply's limit at a provider, since reasoning counts against it


class Account:
    """A provider, or a server that speaks its protocol and is named by a variable such as OPENAI_BASE_URL."""

    def __init__(self, provider: str, env: environment.Variables) -> None:
        variables = {name: value for name, value in environment.variables(env).items() if value}
        self.env, usual = env, PROVIDERS[provider]
        self.url = variables.get(f"{provider.upper()}_BASE_URL", usual.url).strip().rstrip("/")
        self.key = next((variables[name].strip() for name in usual.keys if name in variables), "")
        self.official = self.url == usual.url
        self._variable = usual.keys[0]

    def require_key(self, model: str) -> None:
        if self.official and not self.key:
            raise ModelError(
                f"{model} needs a key. Set {self._variable}, or put it under [env] in your config file."
            )


class Hosted(Model):
    """A provider's model."""

    paid = True

    def __init__(self, spec: str, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.provider, _, self.model = spec.partition(":")
        self.account = Account(self.provider, settings.env)

    def context_tokens(self) -> int:
        self.account.require_key(self.name)
        return super().context_tokens()

    def reply_limit(self, request: Request) -> int:
        return request.reply_tokens + _THINKING_TOKENS * self.account.official
