"""Parses where a store is: a file's path, or a PostgreSQL URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from factstore.errors import BadInputError

_MAY_HOLD_AT = ("user", "host", "application_name", "options")  # the URL options in which an @ is normal

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Server:
    """A store in PostgreSQL. `str()` returns its URL, without the password."""

    name: str  # the URL, without passwords
    address: str  # the same without `schema`, which libpq does not know
    schema: str
    secrets: dict[str, str] = field(repr=False)  # the passwords, by libpq option

    @classmethod
    def at(cls, url: str) -> "Server":
        head, *options = re.split(r"[?&](?=\w+=)", url.partition("://")[2])
        authority, slash, database = head.partition("/")
        login, _, hosts = authority.rpartition("@")
        user, has_password, password = login.partition(":")
        given = dict(option.split("=", 1) for option in options)
        secrets = {"password": unquote(password)} if has_password else {}
        secrets |= {key: unquote(value) for key, value in given.items() if key.lower().endswith("password")}
        kept = {key: value for key, value in given.items() if key not in secrets}
        # If a password has an unescaped / or ?, part of it would be taken for the host, and be shown.
        if "@" in database + "".join(value for key, value in kept.items() if key not in _MAY_HOLD_AT):
            raise BadInputError(
                "The URL has a stray @. Percent-encode its password, as %40 for @ and %2F for /."
            )
        start = f"postgresql://{user.replace('@', '%40')}{'@' if user else ''}{hosts}{slash}{database}"

        def as_url() -> str:
            return "?".join(filter(None, [start, "&".join(f"{key}={value}" for key, value in kept.items())]))

        name, schema = as_url(), kept.pop("schema", "factstore")
        return cls(name, as_url(), schema, secrets)

    def __str__(self) -> str:
        return self.name


Location = Path | Server


def locate(name: PathLike) -> Location:
    """Return a `Server` for a PostgreSQL URL, and otherwise an absolute path."""
    name = os.fspath(name)
    if re.match(r"\s*postgres(?:ql)?(?:\+\w+)?://", name, re.IGNORECASE):
        return Server.at(name.strip())
    if re.search(r"\w\w:/|password\s*=", name, re.IGNORECASE):  # not shown, since it may hold a password
        raise BadInputError(
            "That is no store's location. Give a file's path, or a postgresql:// URL as text."
        )
    if "\0" in name or re.fullmatch(r":\w+:", name):
        raise BadInputError(f"{name!r:.20} cannot be a file's name here. Give a path.")
    return Path(name).expanduser().absolute()
