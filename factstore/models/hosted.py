"""What the hosted APIs share: the address, the key, the reply's limit and how a reply can end."""

from abc import abstractmethod

from pydantic import BaseModel

from factstore import environment
from factstore.config import Settings
from factstore.models.base import Model, ModelError, Reply, Request
from factstore.models.http import Endpoint
from factstore.models.usage import Tokens
from factstore.providers import PROVIDERS, url_variable

_THINKING_TOKENS = 6000  # added to a reply's limit at a provider, since reasoning counts against it


class _AnyObject(BaseModel):
    pass


class Hosted(Model):
    """A model at a provider, or at a server that a variable such as OPENAI_BASE_URL names instead."""

    paid = takes_schema = may_reason = True
    models_path: str  # lists the models, and costs nothing
    complete_endings: tuple[str | None, ...]  # the API's reasons for ending a whole reply
    cut_off_endings: tuple[str, ...]

    def __init__(self, spec: str, settings: Settings) -> None:
        super().__init__(spec, settings)
        self.provider, _, self.model = spec.partition(":")
        provider, variables = PROVIDERS[self.provider], environment.variables(settings.env)
        url = (variables.get(url_variable(self.provider)) or provider.url).strip().rstrip("/")
        self._keys = {
            name: key for name in provider.key_variables if (key := variables.get(name, "").strip())
        }
        self.address, self.is_official = url, url == provider.url
        self.endpoint = Endpoint(spec, url, settings.env, self.headers(self._keys), self._keys.values())

    @abstractmethod
    def headers(self, keys: dict[str, str]) -> dict[str, str]:
        """Return every request's headers, given the keys that are set, by their variables."""

    def require_key(self) -> None:
        variables = PROVIDERS[self.provider].key_variables
        if self.is_official and variables and not self._keys:
            raise ModelError(
                f"{self.name} needs a key. Set {variables[0]}, or put it under [env] in your config file."
            )

    def context_tokens(self) -> int:
        self.require_key()
        return super().context_tokens()

    def check(self) -> None:
        self.require_key()
        self.endpoint.call(_AnyObject, self.models_path)

    def reply_limit(self, request: Request) -> int:
        return request.reply_tokens + (_THINKING_TOKENS if self.is_official else 0)

    def reply(self, text: str, ending: str | None, tokens: Tokens, refusal: str | None = None) -> Reply:
        """Build the reply. An unknown ending is a refusal."""
        if not refusal and ending not in self.complete_endings + self.cut_off_endings:
            refusal = f"it ended with {ending}"
        return Reply(text, self.name, ending in self.cut_off_endings, refusal or None, *tokens)
