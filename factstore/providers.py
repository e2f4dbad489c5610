"""The table of model providers. To add one that speaks OpenAI's protocol, add a row."""

from typing import NamedTuple


class Provider(NamedTuple):
    """What comes before the colon in a model spec such as `mistral:NAME`."""

    back_end: str = "openai:OpenAI"  # MODULE:CLASS in factstore.models, imported on first use
    url: str = ""  # of a hosted API; the variable PROVIDER_BASE_URL overrides it
    key_variables: tuple[str, ...] = ()  # any of them can hold the key
    priced_as: str = ""  # the provider's id in genai-prices
    model_prefix: str = ""  # of its models' names, to suggest it when a spec has no provider
    embeds: bool = False  # whether it can be the `embedder`
    runs_program: bool = False
    program: str = ""  # an agent's command
    example_model: str = ""  # suggested to a user who has no model
    service: str = ""  # where an agent sends its requests


OLLAMA = Provider(back_end="ollama:Ollama", embeds=True, example_model="qwen3:8b")

PROVIDERS = {
    "ollama": OLLAMA,
    "openai": Provider(
        url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
        priced_as="openai",
        model_prefix="gpt-",
        embeds=True,
    ),
    "anthropic": Provider(
        back_end="anthropic:Anthropic",
        url="https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        priced_as="anthropic",
        model_prefix="claude-",
    ),
    "gemini": Provider(
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        priced_as="google",
        model_prefix="gemini-",
    ),
    "mistral": Provider(
        url="https://api.mistral.ai/v1", key_variables=("MISTRAL_API_KEY",), priced_as="mistral"
    ),
    "cohere": Provider(
        back_end="openai:Cohere",
        url="https://api.cohere.ai/compatibility/v1",
        key_variables=("CO_API_KEY", "COHERE_API_KEY"),
        priced_as="cohere",
    ),
    "openrouter": Provider(
        back_end="openai:OpenRouter",
        url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        priced_as="openrouter",
    ),
    "claude-cli": Provider(
        "agent_clis:Claude",
        runs_program=True,
        program="claude",
        example_model="haiku",
        service="Anthropic (or the service that Claude Code is set up for)",
    ),
    "codex-cli": Provider(
        "agent_clis:Codex", runs_program=True, program="codex", example_model="MODEL", service="OpenAI"
    ),
    "pi-cli": Provider(
        "agent_clis:Pi",
        runs_program=True,
        program="pi",
        example_model="PROVIDER/MODEL",
        service="the provider that you name",
    ),
    "command": Provider("command:Command", runs_program=True),
}


def provider_of(spec: str) -> Provider:
    """Return the provider that a spec names. A bare name is an Ollama model."""
    return PROVIDERS.get(spec.partition(":")[0], OLLAMA)


def is_local(spec: str) -> bool:
    """Return whether a spec names an Ollama model that is not one of Ollama's cloud models."""
    return provider_of(spec) is OLLAMA and not spec.endswith("cloud")


def url_variable(provider: str) -> str:
    """Return the variable that sends a provider's requests to another server, such as OPENAI_BASE_URL."""
    return f"{provider.upper().replace('-', '_')}_BASE_URL"
