"""The models that this machine could use. Looking for them runs no program, and sends nothing off the machine."""

import shlex
import shutil
from urllib.parse import urlsplit

from factstore import environment
from factstore.config import Settings
from factstore.models.base import ModelError
from factstore.models.hosts import is_loopback, ollama_address
from factstore.models.specs import is_named, resolve
from factstore.providers import OLLAMA, PROVIDERS, is_local, provider_of, url_variable
from factstore.records import ModelChoice

ANY_MODEL = "NAME"  # stands where the user must fill in a model's name
_SENT = "your conversations and facts, with secrets redacted,"


def has_model(settings: Settings) -> bool:
    """Whether the user has named a model, or `auto` finds one."""
    return any(is_named(spec) or _found(spec, settings) for spec in settings.model)


def choices(settings: Settings) -> list[ModelChoice]:
    """Return a local model, each agent that is installed, and each provider that has a key or an address."""
    variables = environment.variables(settings.env)
    local = None if "none" in settings.model else _found("auto", settings)
    specs = [local] if local else []
    for name, provider in PROVIDERS.items():
        if provider.program and shutil.which(provider.program, path=variables.get("PATH")):
            specs.append(f"{name}:{provider.example_model}")
        elif provider.url and any(map(variables.get, (*provider.key_variables, url_variable(name)))):
            specs.append(f"{name}:{ANY_MODEL}")
    found = [choice(spec, settings) for spec in specs]
    if not local:
        pulled = choice(f"ollama:{OLLAMA.example_model}", settings)
        command = f"ollama pull {OLLAMA.example_model} && {pulled.command}"
        found.append(ModelChoice(pulled.model, command, f"{pulled.sends} It needs https://ollama.com."))
    return found


def choice(spec: str, settings: Settings) -> ModelChoice:
    place = _destination(spec, settings)
    sends = f"Sends {_SENT} to {place}." if place else "Nothing leaves this machine."
    return ModelChoice(spec, f"factstore use {shlex.quote(spec)}", sends)


def is_placeholder(spec: str) -> bool:
    """Whether the spec is as it was offered, with the model's name still to fill in."""
    name = spec.partition(":")[2]
    return name.isupper() and name in (ANY_MODEL, provider_of(spec).example_model)


def _found(spec: str, settings: Settings) -> str | None:
    try:
        model = resolve(spec, settings, None)
    except ModelError:
        return None
    return model.name if model else None


def _destination(spec: str, settings: Settings) -> str | None:
    """Say where a model's requests go, or return None if they stay on this machine."""
    provider = provider_of(spec)
    if not is_named(spec):
        return None
    if provider.program:
        return f"{provider.service}, on your `{provider.program}` login"
    if provider.runs_program:
        return "that program"
    if provider is not OLLAMA:
        variable = url_variable(spec.partition(":")[0])
        return _host(environment.variables(settings.env).get(variable) or provider.url) or variable
    if not is_local(spec):
        return "Ollama's cloud"
    try:
        address = ollama_address(settings.env)
    except ModelError:
        return "OLLAMA_HOST"
    return None if is_loopback(address) else _host(address)


def _host(url: str) -> str:
    """Return the host and port without any login. Empty if the address is malformed."""
    try:
        return urlsplit(url.strip()).netloc.rpartition("@")[2]
    except ValueError:
        return ""
