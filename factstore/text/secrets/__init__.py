"""Find secrets in text.

One quick pass finds trigger words, and each kind of secret is looked for only near its own triggers. A finder
reads a bounded stretch of text unless it finds a secret, and triggers inside a secret are skipped. So the time is
linear. Patterns are compiled on first use, since a hook starts a new process for every prompt.
"""

from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick, Implementation

from factstore.text.secrets import formats, named, vendors
from factstore.text.secrets.decoding import Decoded
from factstore.text.secrets.values import Finder, Span


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in any order. They may overlap."""
    if not text:
        return []
    decoded = Decoded(text)
    return decoded.in_original(list(_find(decoded.text)))


def _find(text: str) -> Iterator[Span]:
    triggers, finders = _triggers()
    lower = text.replace("İ", "I").lower()  # the one letter that grows, which would shift every offset
    last = range(0)
    for index, start, end in triggers.find_matches_as_indexes(lower, overlapping=True):
        if start not in last:
            for span in finders[index](text, start, end):
                last = range(*span)
                yield span


@cache
def _triggers() -> tuple[AhoCorasick, list[Finder]]:
    pairs = [*vendors.FINDERS, *formats.FINDERS, *named.FINDERS]
    words = [word.lower() for word, _ in pairs]
    quickest_to_build = Implementation.ContiguousNFA
    return AhoCorasick(words, implementation=quickest_to_build), [finder for _, finder in pairs]
