"""Finds the names from code in a text."""

import re

_TOKEN = re.compile(r"[A-Za-z0-9_./\\@$~-]+")
_CODE_LIKE = re.compile(r"^--\w|\w_|_\w|[a-z][A-Z]|\w\w\.[A-Za-z]|^[./~]+\w|/.*/|/$|[A-Za-z]\d|^[A-Z]+-\d")
_QUOTED = re.compile(r"""(?<!\w)(['"`])(\S+)\1""")
_VERSION = re.compile(r"v\d[\d.]*")


def identifiers(text: str) -> list[str]:
    """Return the paths, flags, error codes and names from code."""
    words = (word.rstrip(".-") for word in _TOKEN.findall(text))
    return [word for word in words if _CODE_LIKE.search(word) and not _VERSION.fullmatch(word)]


def spelled_out(text: str) -> list[str]:
    """Return the names that stand in quotation marks. Nobody could guess them from the rest."""
    return [found[2] for found in _QUOTED.finditer(text)]
