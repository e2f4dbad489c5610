"""What names a store: a file's path, or a server's URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from factstore.errors import FactStoreError

_MAY_HOLD_AT = ("user", "host", "application_name", "options")

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Server:
    """A store in PostgreSQL. As text it is its URL, without the password."""

    name: str
    address: str  # as libpq takes it
    schema: str
    secrets: dict[str, str] = field(repr=False)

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
        # Where a password has a bare / or ?, parts of it would pass for the host, and be shown.
        if "@" in database + "".join(value for key, value in kept.items() if key not in _MAY_HOLD_AT):
            raise FactStoreError(
                "The URL has a stray @. Percent-encode its password, as %40 for @ and %2F for /."
            )
        start = f"postgresql://{user.replace('@', '%40')}{'@' if user else ''}{hosts}{slash}{database}"

        def spelled() -> str:
            return "?".join(filter(None, [start, "&".join(f"{key}={value}" for key, value in kept.items())]))

        name, schema = spelled(), kept.pop("schema", "factstore")
        return cls(name, spelled(), schema, secrets)

    def __str__(self) -> str:
        return self.name


Location = Path | Server


def locate(name: PathLike) -> Location:
    name = os.fspath(name)
    if re.match(r"\s*postgres(?:ql)?(?:\+\w+)?://", name, re.IGNORECASE):
        return Server.at(name.strip())
    if re.search(r"\w\w:/|password\s*=", name, re.IGNORECASE):  # not shown, since it may hold a password
        raise FactStoreError("That is no store. Give a file's path, or a postgresql:// URL as text.")
    if "\0" in name or re.fullmatch(r":\w+:", name):
        raise FactStoreError(f"{name!r:.20} cannot be a file's name here. Give a path.")
    return Path(name).expanduser().absolute()
