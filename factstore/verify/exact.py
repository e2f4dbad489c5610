"""The checks that reject. Each proves a proposal wrong, and so needs no reading of what was meant."""

import re

from factstore.records import BLANK
from factstore.text.identifiers import identifiers
from factstore.verify.grounds import Grounds
from factstore.verify.quotes import letters

# A flag, a path, or a name in snake_case, camelCase or with a dot. Others, such as S3, may be plain knowledge.
_FROM_CODE = re.compile(r"^--|_|^[./~]|/$|\w\w\.(?!js$)[A-Za-z]|^[a-z]{2,}[A-Z][a-z]")
_ENDING = re.compile(r"(?<=\w)\.[a-z]{1,4}$")


def forgotten(grounds: Grounds) -> str | None:
    return "part of it was forgotten" if BLANK in grounds.claim else None


def invented_identifier(grounds: Grounds) -> str | None:
    """People leave out an ending, as in "the readme", and describe a style such as snake_case in other words."""
    for name in unmentioned(grounds):
        if not _is_mentioned(_ENDING.sub("", name), grounds) and not name.lower().endswith("case"):
            return f"nobody mentioned {name}"
    return None


def unmentioned(grounds: Grounds) -> list[str]:
    """Return the claim's names from code that nobody wrote."""
    from_code = filter(_FROM_CODE.search, identifiers(grounds.claim))
    return [name for name in from_code if not _is_mentioned(name, grounds)]


def _is_mentioned(name: str, grounds: Grounds) -> bool:
    known = letters(grounds.known)
    # A member may have been named apart from its class.
    return all(letters(part) in known for part in re.split(r"\.(?=[A-Z_a-z]{5})", name))
