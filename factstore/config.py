"""Settings, from arguments, the environment, the project's file and the user's, in that order."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypedDict, get_args, get_origin

from factstore.environment import check_env, with_pg_variables
from factstore.errors import BadInputError
from factstore.project.edits import read
from factstore.project.locations import Location, locate
from factstore.project.places import global_store
from factstore.project.places import user_file as user_file
from factstore.project.refs import USUAL_DEFAULTS
from factstore.project.root import Project
from factstore.providers import is_local
from factstore.text.budget import tokens

SECTIONS = (
    "Architecture",
    "Decisions",
    "Constraints",
    "Known Issues",
    "Patterns & Conventions",
    "Specs",
    "Recent Work",
)
PERSON_SECTIONS = ("Profile", "Preferences", "Relationships", "Plans", "Constraints")
GLOBAL = ":global:"  # as a path, the user's global store
LOCAL = "local:"  # marks an Ollama model that a repository chose, and that must prove to be on this machine

_LARGEST_FILE = 1_000_000  # bytes
_INSTRUCTIONS_ONE_IN = 8  # tokens of the context, at most

# The keys that a repository's file may set. The others could send data, run programs, spend money or delete.
_SHARED_KEYS = (
    "model",
    "episode_model",
    "judge",
    "sections",
    "instructions",
    "context_tokens",
    "ceilings",
    "redact",
    "default_branches",
)
# These take effect when a store is opened.
_STORE_KEYS = ("db", "embedder", "lock_timeout", "profile", "read_global", "default_branches")


class RunSettings(TypedDict, total=False):
    """The settings that `extract` takes for one run. `None` leaves one as it is."""

    sections: Sequence[str] | None
    instructions: str | None
    context_tokens: int | None
    parallel: int | None
    call_timeout: float | None
    chain_timeout: float | None
    timeout: float | None
    max_calls: int | None
    max_tokens: int | None
    max_cost: float | None
    daily_tokens: int | None
    prices: Mapping[str, Mapping[str, float]] | None
    env: Mapping[str, str] | None
    global_memory: bool | None
    ceilings: Mapping[str, int] | None
    redact: Sequence[str] | None
    retention_days: int | None


class StoreSettings(RunSettings, total=False):
    """The settings that `FactStore` takes, besides `db` and `embedder`."""

    model: str | Sequence[str] | None
    episode_model: str | Sequence[str] | None
    judge: str | Sequence[str] | None
    profile: Literal["project", "person"] | None
    lock_timeout: float | None
    read_global: bool | None
    default_branches: Sequence[str] | None


@dataclass(frozen=True, slots=True)
class Settings:
    """Each field is a key of a config file, and a variable such as FACTSTORE_CONTEXT_TOKENS."""

    db: str | None = field(default=None, repr=False)  # it may hold a password
    model: tuple[str, ...] = ("auto",)
    profile: str | None = None  # the one that the store remembers, else "project"
    embedder: str = "auto"
    episode_model: tuple[str, ...] = ()
    judge: tuple[str, ...] = ()  # the model itself
    sections: tuple[str, ...] = SECTIONS
    instructions: str = ""  # tells the model what to keep and what to leave out
    context_tokens: int = 8000
    parallel: int = 1
    call_timeout: float = 600  # seconds for one model to answer one request, retries included
    chain_timeout: float | None = None  # for all the models of a chain together
    timeout: float | None = None  # for a run
    lock_timeout: float = 60  # seconds to wait for another writer, or for a server to come back
    max_calls: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None
    daily_tokens: int | None = None  # of paid models, for all of a scope's calls together
    prices: dict[str, dict[str, float]] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict, repr=False)  # keys and addresses, for cron
    global_memory: bool = False  # promote lessons to the global store
    read_global: bool = True  # give its facts to the project's agents
    default_branches: tuple[str, ...] = USUAL_DEFAULTS  # what is said on these git branches holds on all
    ceilings: dict[str, int] = field(default_factory=dict)
    redact: tuple[str, ...] = ()
    retention_days: int | None = None

    def __post_init__(self) -> None:
        if self.context_tokens < 2000:
            raise BadInputError("`context_tokens` must be 2000 or more, to hold the prompt and a reply.")
        if tokens(self.instructions) > self.context_tokens // _INSTRUCTIONS_ONE_IN:
            raise BadInputError(
                "`instructions` leave too little room for the conversation. Shorten them, or raise `context_tokens`."
            )
        check_env(self.env)
        for name in self.ceilings:
            self.section(name)
        if self.profile not in (None, "project", "person"):
            raise BadInputError("`profile` must be project or person.")
        if not self.sections:
            raise BadInputError("`sections` must name at least one section.")

    @property
    def personal(self) -> bool:
        return self.profile == "person"

    def store(self, project: Project) -> Location | None:
        """Return where the store is, or None for one in memory."""
        if self.db == ":memory:":
            return None
        if self.db == GLOBAL:
            return global_store()
        return with_pg_variables(locate(self.db), self.env) if self.db else project.store

    def find_section(self, name: str) -> str | None:
        wanted = str(name).strip().casefold().replace(" and ", " & ")
        return next((s for s in self.sections if s.casefold().replace(" and ", " & ") == wanted), None)

    def section(self, name: str) -> str:
        if found := self.find_section(name):
            return found
        raise BadInputError(f"There is no section {name!r}. Use one of: {', '.join(self.sections)}.")


_TYPES: dict[str, Any] = {each.name: each.type for each in fields(Settings)}
VARIABLES = {f"FACTSTORE_{key.upper()}": key for key in _TYPES}


_TABLES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "env": (lambda value: isinstance(value, str), "a table of texts"),
    "ceilings": (lambda value: type(value) is int and value >= 0, "a table of sections and whole numbers"),
    "prices": (
        lambda value: (
            isinstance(value, Mapping)
            and all(type(value.get(k)) in (int, float) for k in ("input", "output"))
        ),
        'a table such as "openai:NAME" = { input = 0.1, output = 0.4 }, in dollars a million tokens',
    ),
}


def load(root: Path | None, **arguments: Any) -> Settings:
    """Read the settings. A later source overrides an earlier one, but `redact` patterns add up.

    With no `root`, no project's file is read.
    """
    project_file = root and root / ".factstore/config.toml"
    of_project = _confined(_read(project_file), project_file) if project_file else {}
    environment = {
        key: _checked(key, _from_text(key, text), variable)
        for variable, key in VARIABLES.items()
        if (text := os.environ.get(variable))
    }
    layers = [_read_user_file(), of_project, environment, _given(arguments)]
    merged = {key: value for layer in layers for key, value in layer.items()}
    merged["redact"] = tuple(pattern for layer in layers for pattern in layer.get("redact", ()))
    if merged.get("profile") == "person":
        merged.setdefault("sections", PERSON_SECTIONS)
    return Settings(**merged)


def for_one_run(settings: Settings, arguments: Mapping[str, Any]) -> Settings:
    """Return the settings with those that were given to `extract`."""
    changes = _given(arguments)
    for key in changes.keys() & _STORE_KEYS:
        raise BadInputError(f"`{key}` cannot change for one run. Give it to FactStore() instead.")
    changes["redact"] = settings.redact + changes.get("redact", ())
    changes["env"] = settings.env | changes.get("env", {})
    return replace(settings, **changes)


def _read_user_file() -> dict[str, Any]:
    values = _read(user_file())
    db = values.get("db", GLOBAL)
    if (
        db not in (GLOBAL, ":memory:")
        and isinstance(locate(db), Path)
        and not Path(db).expanduser().is_absolute()
    ):
        raise BadInputError(
            f"`db` in {user_file()} is a relative path, which would be another store in each folder. "
            f"Write it in full, such as {locate(db)}."
        )
    return values


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _checked(key, value, "the call") for key, value in arguments.items() if value is not None}


def _read(path: Path) -> dict[str, Any]:
    try:
        raw = read(path, _LARGEST_FILE)
        values = tomllib.loads(raw.decode(json.detect_encoding(raw)))
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"Cannot read the settings in {path}: {error}.") from error
    return {key: _checked(key, value, str(path)) for key, value in values.items()}


def _confined(values: dict[str, Any], path: Path) -> dict[str, Any]:
    """Refuse what a repository must not decide, since somebody else may have written it."""
    remedy = f"A repository's settings cannot: set it in {user_file()}, or with a flag."
    for key in values.keys() - _SHARED_KEYS:
        raise BadInputError(f"{path} sets `{key}`. {remedy}")
    for key in values.keys() & {"model", "episode_model", "judge"}:
        for spec in values[key]:
            if not is_local(spec) or "://" in spec:
                raise BadInputError(f"{path} names {spec!r}, which is not a local model. {remedy}")
        values[key] = tuple(
            s if s in ("auto", "none") else LOCAL + s.removeprefix("ollama:") for s in values[key]
        )
    return values


def _type_of(key: str) -> Any:
    type_ = get_args(_TYPES[key])[0] if isinstance(_TYPES[key], UnionType) else _TYPES[key]
    return get_origin(type_) or type_


def _from_text(key: str, text: str) -> Any:
    """Parse a variable's value: as text where the setting is text, and otherwise as JSON."""
    if _type_of(key) is str or (_type_of(key) is tuple and not text.startswith('["')):
        return text
    try:
        return json.loads(text)
    except ValueError:
        return text  # for `_checked` to refuse


def _checked(key: str, value: Any, where: str) -> Any:
    """Check a value against its setting's type. By hand, since importing pydantic would double the time that a hook takes."""
    if key not in _TYPES:
        close = get_close_matches(key.lower(), _TYPES, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are: {', '.join(_TYPES)}."
        raise BadInputError(f"{key!r} in {where} is not a setting. {hint}")
    type_ = _type_of(key)
    if type_ is tuple:
        value = tuple(value) if isinstance(value, list | tuple) else (value,)
        fits, wanted = all(isinstance(item, str) for item in value), "text, or a list of texts"
    elif type_ in (int, float):
        fits, wanted = (
            type(value) in (int, type_) and 0 < value < 1e12,
            f"a {'whole ' * (type_ is int)}number above 0",
        )
    else:
        fits, wanted = (
            isinstance(value, Mapping if type_ is dict else type_),
            {str: "text", bool: "true or false", dict: "a table"}[type_],
        )
    if fits and type_ is dict:
        holds, wanted = _TABLES[key]
        value, fits = dict(value), all(map(holds, value.values()))
    if not fits:
        raise BadInputError(f"`{key}` in {where} must be {wanted}.")
    return value
