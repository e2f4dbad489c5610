"""Environment variables: the process's own first, then those under `[env]` in the user's config file."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from factstore.agents import AGENTS
from factstore.errors import BadInputError, needs_extra
from factstore.project.locations import Location, Server

Variables = Mapping[str, str]

# Python, the system or libpq reads these only from the process, or they say where the config file is.
_NOT_SETTABLE = re.compile(
    r"HOME|XDG_(CONFIG|DATA)_HOME|TZ|TMPDIR|LANG|LC_\w+|PYTHON\w+"
    r"|PG(SERVICEFILE|SYSCONFDIR|LOCALEDIR|TZ|DATESTYLE|GEQO|CLIENTENCODING)"
)
_HOLDS_PATHS = re.compile(
    r"(\w+_)?PATH|PYTHON(PATH|HOME|USERBASE)|TMPDIR|HOME|\w+_(HOME|DIRS?|FILE|CACHE|BUNDLE|CERTS?|CREDENTIALS)"
    r"|PG(\w+FILE|\w+DIR|SSL(CERT|KEY|CRL))"
)
_RELATIVE_TO_THE_PROJECT = {
    place.variable
    for agent in AGENTS.values()
    if agent.layout == "file in project"
    for place in agent.transcripts
}


def check_env(table: Variables) -> None:
    """Raise BadInputError for an entry of `[env]` that could not take effect."""
    for name, value in table.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
            raise BadInputError(f"{name[:40]!r} under [env] is not a valid variable. Correct or remove it.")
        if name.startswith("FACTSTORE_"):
            key = name.removeprefix("FACTSTORE_").lower()
            raise BadInputError(f"{name} has no effect under [env]. Set `{key}` at the top of that file.")
        if _NOT_SETTABLE.fullmatch(name):
            raise BadInputError(f"{name} has no effect under [env]. Set it in your shell instead.")
        if is_relative_path(name, value):
            raise BadInputError(f"{name} under [env] is a relative path. Start it with / or ~/.")


def is_relative_path(name: str, value: str) -> bool:
    """Return whether the variable names a file or folder that depends on the working folder."""
    if not value or name in _RELATIVE_TO_THE_PROJECT or not _HOLDS_PATHS.fullmatch(name):
        return False
    return not all(os.path.isabs(os.path.expanduser(path)) for path in value.split(os.pathsep))


def added_by(table: Variables) -> dict[str, str]:
    """Return what `[env]` adds to the process's variables. Its PATH is searched after the process's own."""
    taken = {_canonical(name) for name, value in os.environ.items() if value}
    added = {}
    for name, value in table.items():
        if _HOLDS_PATHS.fullmatch(name):
            value = os.pathsep.join(map(os.path.expanduser, value.split(os.pathsep)))
        if _canonical(name) not in taken:
            added[name] = value
        elif name == "PATH" and value:
            added[name] = os.environ[name] + os.pathsep + value
    return added


def _canonical(name: str) -> str:
    """Return one name for HTTPS_PROXY and https_proxy, which are the same setting."""
    return name.upper() if name.upper().endswith("_PROXY") else name


def variables(table: Variables) -> dict[str, str]:
    """Return the process's variables together with those of `[env]`."""
    return {**os.environ, **added_by(table)}


def with_pg_variables(location: Location, table: Variables) -> Location:
    """Give a server the PG* variables of `[env]` as options, since libpq sees only the process's."""
    added = {name: value for name, value in added_by(table).items() if name.startswith("PG") and value}
    if not isinstance(location, Server) or not added:
        return location
    with needs_extra("postgres"):
        from psycopg import Error, pq
        from psycopg.conninfo import conninfo_to_dict

    try:
        in_url = conninfo_to_dict(location.address)
    except Error as error:
        raise BadInputError(f"{location} is not a PostgreSQL URL. Check its options.") from error
    keywords = {o.envvar.decode(): o.keyword.decode() for o in pq.Conninfo.get_defaults() if o.envvar}
    options = {
        keywords[name]: value
        for name, value in added.items()
        if name in keywords and keywords[name] not in in_url
    }
    return replace(location, secrets=options | location.secrets)
