"""Token estimates, and fitting text into a number of tokens."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def tokens(text: str) -> int:
    """Estimate the tokens, on the high side: one for 3.3 ASCII characters, and one for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return plain * 10 // 33 + len(text) - plain + 1


def characters(text: str) -> int:
    """Count characters for a budget of four to a token. One outside ASCII counts as four."""
    return 4 * len(text) - 3 * len(text.encode("ascii", "ignore"))


def fit(
    items: Iterable[T], budget: int, text: Callable[[T], str], cost: Callable[[str], int] = tokens
) -> list[T]:
    """Return the leading items whose texts fit into `budget` together."""
    taken = []
    for item in items:
        budget -= cost(text(item))
        if budget < 0:
            break
        taken.append(item)
    return taken


def head(text: str, budget: int) -> str:
    """Return the start of `text` within `budget` tokens, ending at the most natural break near there."""
    end = min(len(text), max(1, budget * 33 // 10))
    while end > 1 and (cost := tokens(text[:end])) > budget:
        end = max(1, min(end - 1, end * budget // cost))
    if end == len(text):
        return text
    for gap in ("\n\n", "\n", ". ", "。", " "):
        if (at := text.rfind(gap, end // 2, end)) > 0:
            return text[: at + len(gap)]
    return text[:end]
