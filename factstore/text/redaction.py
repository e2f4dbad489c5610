"""Secrets and private text, taken out before anything is stored or sent."""

from collections.abc import Iterator, Sequence

from factstore.errors import FactStoreError
from factstore.text.markup import drop_closed
from factstore.text.normalise import storable
from factstore.text.secrets import secret_spans
from factstore.text.secrets.values import BLANK, MARK, Span, compiled
from factstore.text.user_patterns import SECONDS, compile_pattern


class Redactor:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(map(compile_pattern, patterns))

    def __call__(self, text: str) -> str:
        """The text as it may be stored: without private elements, images and secrets."""
        text = drop_closed(storable(text), "private").strip()
        if ";base64," in text:
            text = compiled(r";base64,[A-Za-z0-9+/=]{100,}").sub(f";base64,{MARK}", text)
        return self.mask(text)

    def mask(self, text: str) -> str:
        """The text with each of its `spans` replaced, and nothing else changed."""
        kept, at = [], 0
        for start, end in self.spans(text):
            kept += [text[at:start], MARK]
            at = end
        return "".join(kept) + text[at:]

    def spans(self, text: str) -> list[Span]:
        """Where secrets and matches of the user's patterns are: in order, and not overlapping."""
        merged: list[Span] = []
        for start, end in sorted([*secret_spans(text), *self._users_spans(text)]):
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def by_patterns(self, text: str) -> str:
        return self.mask(text)

    def _users_spans(self, text: str) -> Iterator[Span]:
        for pattern in self._patterns:
            try:
                for found in pattern.finditer(text, timeout=SECONDS):
                    if not _is_redacted(text, *found.span()):
                        yield found.span()
            except TimeoutError as error:
                raise FactStoreError(
                    f"The `redact` pattern {pattern.pattern!r} is too slow. Simplify it."
                ) from error


def _is_redacted(text: str, start: int, end: int) -> bool:
    within_mark = MARK in text[max(0, end - len(MARK)) : start + len(MARK)]
    return within_mark or not text[start:end].replace(MARK, "").strip(BLANK)
