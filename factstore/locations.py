"""What names a store: a file's path, or a server's URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from factstore.errors import FactStoreError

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
        rest, secrets, kept = url.partition("://")[2], {}, {}
        # Up to the last @, since people do not escape passwords, and no part of one may pass for a host.
        if login := re.match(r"([^:/?]*):(?!\d+(?:/\w*)?\?\w+=)(.*)@", rest, re.DOTALL):
            rest, secrets["password"] = (
                f"{login[1].replace('@', '%40')}@{rest[login.end() :]}",
                unquote(login[2]),
            )
        host, *options = re.split(r"[?&](?=\w+=)", rest)
        for key, _, value in (option.partition("=") for option in options):
            if key.endswith("password"):
                secrets[key] = unquote(value)
            else:
                kept[key] = value
        start = f"postgresql://{host.removeprefix('@')}"

        def spelled() -> str:
            return "?".join(filter(None, [start, "&".join(f"{key}={value}" for key, value in kept.items())]))

        name, schema = spelled(), kept.pop("schema", "factstore")
        return cls(name, spelled(), schema, secrets)

    def __str__(self) -> str:
        return self.name


Location = Path | Server


def locate(name: PathLike) -> Location:
    scheme = re.match(r"([A-Za-z][\w+]+):/(/?)", name := os.fspath(name))
    if "\0" in name or re.fullmatch(r":\w+:", name):
        raise FactStoreError(f"{name!r:.20} cannot be a file's name here. Give a path.")
    if not scheme:
        return Path(name).expanduser().absolute()
    if scheme[2] and scheme[1].lower().partition("+")[0] in ("postgresql", "postgres"):
        return Server.at(name)
    raise FactStoreError(f"{scheme[0]}… is no store. Give a file's path, or a postgresql:// URL as text.")
