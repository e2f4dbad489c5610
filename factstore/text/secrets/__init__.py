"""Find secrets in text.

One quick pass finds trigger words, and each kind of secret is looked for only near its own triggers. A finder
reads a bounded stretch of text unless it finds a secret, and triggers inside a secret are skipped. So the time is
linear. Patterns are compiled on first use, since a hook starts a new process for every prompt.
"""

from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from factstore.text.secrets import formats, named, vendors
from factstore.text.secrets.decoding import Decoded, has_escapes
from factstore.text.secrets.values import Finder, Span


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in any order. They may overlap."""
    if not has_escapes(text):
        return _find(text)
    decoded = Decoded(text)
    return decoded.in_original(_find(decoded.text))


def _find(text: str) -> list[Span]:
    automaton, triggers = _triggers()
    data = text.encode(errors="replace").lower()  # bytes are much quicker to fold and to search
    is_ascii = len(data) == len(text)
    spans: list[Span] = []
    end = bytes_read = 0
    for index, _, byte_end in automaton.find_matches_as_indexes(data, overlapping=True):
        end = byte_end if is_ascii else end + len(data[bytes_read:byte_end].decode())
        bytes_read = byte_end
        word, finder = triggers[index]
        start = end - len(word)
        if not (spans and spans[-1][0] <= start < spans[-1][1]):
            spans += finder(text, start, end)
    return spans


@cache
def _triggers() -> tuple[BytesAhoCorasick, list[tuple[str, Finder]]]:
    triggers = [*vendors.FINDERS, *formats.FINDERS, *named.FINDERS]
    # Only ASCII is folded, so other words need each of their spellings.
    triggers += [
        (spelling, finder)
        for word, finder in triggers
        if not word.isascii()
        for spelling in (word.capitalize(), word.upper())
        if spelling != word
    ]
    words = [word.encode().lower() for word, _ in triggers]
    quickest_to_build = Implementation.ContiguousNFA
    return BytesAhoCorasick(words, implementation=quickest_to_build), triggers
