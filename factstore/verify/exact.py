"""The checks that reject. Each proves a proposal wrong, and so needs no reading of what was meant."""

import re

from factstore.records import BLANK
from factstore.text.identifiers import identifiers
from factstore.verify.grounds import Grounds
from factstore.verify.quotes import letters

# A flag, a path, or a name in snake_case, camelCase or with a dot. Others, such as S3, may be plain knowledge.
_FROM_CODE = re.compile(r"^--|_|^[./~]|/$|\w\w\.(?!js$)[A-Za-z]|^[a-z]{2,}[A-Z][a-z]")


def forgotten(grounds: Grounds) -> str | None:
    return "part of it was forgotten" if BLANK in grounds.claim else None


def invented_identifier(grounds: Grounds) -> str | None:
    known = letters(grounds.known)
    for name in filter(_FROM_CODE.search, identifiers(grounds.claim)):
        # A member may have been named apart from its class.
        if any(letters(part) not in known for part in re.split(r"\.(?=[A-Z_a-z]{5})", name)):
            return f"nobody mentioned {name}"
    return None
