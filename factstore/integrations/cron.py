"""Build the crontab line. Cron sets almost no variables, so the line carries those it needs, except secrets."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from factstore import config, environment
from factstore.agents import AGENTS
from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.models import specs
from factstore.project.locations import Server, locate
from factstore.project.places import PROGRAM
from factstore.providers import PROVIDERS, provider_of, url_variable
from factstore.text.escaping import printable
from factstore.text.redaction import Redactor
from factstore.text.times import parse_range

_LONGEST_COMMAND = 998  # bytes; the limit of cron on Debian and the BSDs
_SHORTEST_KEY = 12  # a shorter value, such as the password `postgres`, is also an ordinary word

_READ_BY_FACTSTORE = re.compile(
    "|".join(
        [
            r"HOME|USER|PATH|TZ|TMPDIR|LANG|LC_(ALL|CTYPE)|XDG_\w+_(HOME|DIRS?)",
            r"PYTHON(PATH|HOME|USERBASE|UTF8)|(DY)?LD_LIBRARY_PATH",
            r"(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|\w+_CA_(BUNDLE|CERTS)",
            r"PG[A-Z]+|PGCONNECT_TIMEOUT|HF_\w+|HUGGINGFACE_HUB_CACHE|OLLAMA_HOST",
            *(url_variable(name) for name, provider in PROVIDERS.items() if provider.url),
            *(name for agent in AGENTS.values() for place in agent.transcripts for name in place.variables()),
            *(name for name in config.VARIABLES if name != "FACTSTORE_DB"),
        ]
    )
)
# Variables that give an agent or a `command:` model its server and its account.
_READ_BY_PROGRAMS = re.compile(
    r"\w+_(BASE_URL|API_BASE|ENDPOINT|REGION)|CLAUDE_CODE_(USE|SKIP|CLIENT|OAUTH)_\w+|VIRTUAL_ENV|CONDA_PREFIX"
    r"|(ANTHROPIC|OPENAI|AZURE_OPENAI|AWS|GOOGLE|VERTEX|OLLAMA|LLM)_\w+"
)
_SECRET_NAME = re.compile(
    r"(^|_)(KEY|TOKEN|SECRET|PASS|PASSPHRASE|HEADERS?)($|_)|PASSWORD|APIKEY", re.IGNORECASE
)
_SECRET_IN_ADDRESS = re.compile(r"://\S*[@?]|^[^/\s]*:[^/\s]*@")  # a login, or a query
_SECRET_ARGUMENT = re.compile(
    r"""(key|token|secret|password|passwd|authorization)["']?[=:\s]+["']?[^\s$"']""", re.IGNORECASE
)
_LITERAL_PATTERN = re.compile(r"(?:[^\\\[+*{]|\\\W)+")  # a `redact` pattern that is the secret itself
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Line(NamedTuple):
    text: str
    to_do: list[str]  # what the user must do before the line can work


def line(
    roots: Sequence[Path], *, db: str | None, scope: str, model: Sequence[str], since: str | None
) -> Line:
    """Return a crontab line that does what `extract` would do in this shell, for these projects or else all.

    Raises BadInputError if it would have to hold a secret or a control character to do so.
    """
    parse_range(since, None)  # a bad date or model must fail now, and not every 15 minutes
    # One project's settings must not decide what the line carries for the others.
    settings = config.load(roots[0] if len(roots) == 1 else None, model=list(model) or None)
    specs.listed(settings.model)
    models = [*settings.model, *settings.episode_model, *settings.judge]
    commands = [spec for spec in models if spec.startswith("command:")]
    if any(map(_holds_a_secret, model)):
        raise BadInputError(
            f"--model seems to hold a secret, which a cron line must not. Set `model` in {config.user_file()}."
        )
    db = db or os.environ.get("FACTSTORE_DB")
    location = locate(db) if db and db != config.GLOBAL else db
    flags = [
        *(("--project", str(root)) for root in roots),
        ("--db", str(location) if location else None),
        ("--scope", None if scope == "default" else scope),
        ("--since", since),
        *(("--model", spec) for spec in model),
    ]
    needed = _needed_variables(models, commands)
    carried = _without_secrets(needed, settings)
    words = ["/usr/bin/env", *(_quoted(f"{name}={value}", name) for name, value in carried.items())]
    words += [*(_quoted(word, "Python's path") for word in PROGRAM), "extract", "--quiet"]
    words += [] if roots else ["--all-projects"]
    words += [f"{flag} {_quoted(value, flag)}" for flag, value in flags if value is not None]
    if commands or any(environment.is_relative_path(*variable) for variable in carried.items()):
        words = ["cd", _quoted(os.getcwd(), "The working folder"), "&&", *words]
    command = " ".join(words)
    to_do = list(_missing_keys(settings, models, needed))
    if isinstance(location, Server) and location.secrets:
        to_do.append(
            "The line has no password. Put it in ~/.pgpass, or make the line again with the URL only in your config file."
        )
    if len(command.encode()) > _LONGEST_COMMAND:
        to_do.append("The line is too long for some crons. Put its command in a script, or shorten PATH.")
    return Line(f"*/15 * * * * {command}", to_do)


def _needed_variables(models: list[str], commands: list[str]) -> dict[str, str]:
    """Return the shell's variables that the run would read."""
    runs_programs = any(provider_of(spec).runs_program for spec in models)
    in_commands = re.findall(r"\$\{?(\w+)", " ".join(commands))
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if value
        and (
            _READ_BY_FACTSTORE.fullmatch(name)
            or name in in_commands
            or (runs_programs and _READ_BY_PROGRAMS.fullmatch(name))
        )
    }


def _without_secrets(needed: dict[str, str], settings: Settings) -> dict[str, str]:
    """Return the variables that the line may carry. Keys are left out.

    Another secret, such as a URL with a login, must also be under `[env]`: without it, the run could send
    conversations to another server.
    """
    if "FACTSTORE_ENV" in needed:
        raise _secret_error("FACTSTORE_ENV")
    if "FACTSTORE_REDACT" in needed and any(map(_LITERAL_PATTERN.fullmatch, settings.redact)):
        raise _secret_error("FACTSTORE_REDACT")
    carried = {}
    for name, value in needed.items():
        if _SECRET_NAME.search(name):
            continue
        if not _holds_a_secret(value):
            carried[name] = value
        elif value not in (settings.env.get(name), settings.env.get(name.swapcase())):
            raise _secret_error(name)
    return carried


def _secret_error(name: str) -> BadInputError:
    remedy = (
        f"Set `{config.VARIABLES[name]}` in {config.user_file()} instead, and unset the variable"
        if name in config.VARIABLES
        else f"Put the same value under [env] in {config.user_file()}"
    )
    return BadInputError(f"{name} seems to hold a secret, which a cron line must not. {remedy}.")


def _holds_a_secret(text: str) -> bool:
    keys = (
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_KEY
    )
    return bool(
        _SECRET_IN_ADDRESS.search(text)
        or ("command:" in text and _SECRET_ARGUMENT.search(text))
        or any(key in text for key in keys if not os.path.isabs(key))
        or (not _CONTROL.search(text) and Redactor()(text) != text)
    )


def _missing_keys(settings: Settings, models: list[str], needed: dict[str, str]) -> Iterator[str]:
    """Yield a warning for each key that the run needs and that only this shell has."""
    prefixes = {spec.partition(":")[0] for spec in [*models, settings.embedder]}
    choices = [provider_of(prefix).key_variables for prefix in sorted(prefixes)]
    for name in filter(_SECRET_NAME.search, needed):
        unused = name.startswith("HF_") or (name.endswith("_API_KEY") and "command" not in prefixes)
        if not unused:
            choices.append((name,))
    for names in dict.fromkeys(choices):
        in_shell = [name for name in names if os.environ.get(name)]
        if in_shell and not any(map(settings.env.get, names)):
            yield (
                f"{in_shell[0]} is only in your shell, and the line holds no secret. "
                f"Put it under [env] in {config.user_file()}, or cron will run without it."
            )


def _quoted(word: str, what: str) -> str:
    if _CONTROL.search(word) or printable(word) != word:
        raise BadInputError(f"{what} has a control character, which a cron line cannot hold. Remove it.")
    # Cron reads % as a line break, and some crons read \\ as \. These escapes suit a plain shell too.
    return re.sub(r"\\(?=\\)", r"\\''", "\\%".join(map(shlex.quote, word.split("%"))))
