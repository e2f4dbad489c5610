"""Secrets and private text, taken out before anything is stored or sent."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate

from ahocorasick_rs import AhoCorasick

from factstore.errors import BadInputError
from factstore.text.markup import drop_closed
from factstore.text.normalise import storable
from factstore.text.secrets import secret_spans
from factstore.text.secrets.values import BLANK, MARK, Span, compiled
from factstore.text.user_patterns import SECONDS, compile_pattern

__all__ = ["MARK", "Redactor", "is_distinctive", "repeat_finder"]

_MOST_ROUNDS = 4  # keeps the time linear


class Redactor:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(map(compile_pattern, patterns))

    def __call__(self, text: str) -> str:
        """Return the text as it may be stored: without private elements, images and secrets."""
        text = drop_closed(storable(text), "private").strip()
        if ";base64," in text:
            text = compiled(r";base64,[A-Za-z0-9+/=]{100,}").sub(f";base64,{MARK}", text)
        return self.mask(text)

    def mask(self, text: str) -> str:
        """Return the text with each of its `spans` replaced, and nothing else changed."""
        return _masked(text, self.spans(text))

    def spans(self, text: str) -> list[Span]:
        """Return where secrets and matches of the user's patterns are: in order, and not overlapping."""
        spans = secret_spans(text)
        if self._patterns:
            spans += self._users_spans(text)
        if not spans:
            return []
        spans = _merged(spans + repeat_finder({text[start:end] for start, end in spans})(text))
        # Masking can bring a name and a value together. Look again, so that a second call finds nothing.
        for _ in range(_MOST_ROUNDS):
            if not (more := secret_spans(_masked(text, spans))):
                break
            spans = _merged(spans + _before_masking(more, spans))
        return spans

    def _users_spans(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            try:
                for found in pattern.finditer(text, timeout=SECONDS):
                    if not _is_redacted(text, *found.span()):
                        yield found.span()
            except TimeoutError as error:
                raise BadInputError(
                    f"The `redact` pattern {pattern.pattern!r} is too slow. Simplify it."
                ) from error


def is_distinctive(secret: str) -> bool:
    """Whether the secret can be nothing else, wherever it stands. The password "postgres" can."""
    return bool(compiled(r"(?=\D*\d)(?=[^A-Za-z]*[A-Za-z])\S{10,}").fullmatch(secret))


def repeat_finder(secrets: Collection[str]) -> Callable[[str], list[Span]]:
    """Return a function that finds the distinctive ones of these secrets, with or without a name beside them."""
    if not (wanted := [_encodable(secret) for secret in secrets if is_distinctive(secret)]):
        return lambda _: []
    search = AhoCorasick(wanted).find_matches_as_indexes
    return lambda text: [(start, end) for _, start, end in search(_encodable(text), overlapping=True)]


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()  # a lone surrogate becomes one "?", so offsets hold


def _is_redacted(text: str, start: int, end: int) -> bool:
    within_mark = MARK in text[max(0, end - len(MARK)) : start + len(MARK)]
    return within_mark or not text[start:end].replace(MARK, "").strip(BLANK)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _masked(text: str, spans: list[Span]) -> str:
    kept, at = [], 0
    for start, end in spans:
        kept += [text[at:start], MARK]
        at = end
    return "".join(kept) + text[at:]


def _before_masking(found: list[Span], masked: list[Span]) -> list[Span]:
    """Turn spans of the masked text into spans of the original."""
    shifts = [0, *accumulate(end - start - len(MARK) for start, end in masked)]
    mark_ends = [end - shift for (_, end), shift in zip(masked, shifts[1:], strict=True)]
    return [
        (start + shifts[bisect_right(mark_ends, start)], end + shifts[bisect_right(mark_ends, end)])
        for start, end in found
    ]
