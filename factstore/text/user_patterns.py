"""Regular expressions that a user or a repository wrote, and that must not be able to hang a run."""

import re
from math import prod
from typing import Any

from factstore.errors import BadInputError

SECONDS = 5  # for matching
_LONGEST = 1000  # characters
_MOST_UNROLLED = 1_000_000


def compile_pattern(pattern: str, *, by_line: bool = False) -> Any:
    """Compile with `regex`, which unlike `re` can time out. It unrolls counted repeats, so refuse huge ones."""
    import regex

    least = re.findall(r"\{0*(\d{1,20})", "".join(pattern[:_LONGEST].split()))
    nested = sorted((int(count) + 1 for count in least), reverse=True)[: pattern.count("(") + 1]
    if len(pattern) > _LONGEST or len(least) * prod(nested) > _MOST_UNROLLED:
        raise BadInputError(
            f"The pattern {pattern!r:.80} is too large. Shorten it, or write + for its counted repeats."
        )
    try:
        return regex.compile(pattern, regex.MULTILINE * by_line)
    except Exception as error:  # its parser lets several kinds through
        raise BadInputError(f"{pattern!r:.80} is not a regular expression: {error}.") from error
