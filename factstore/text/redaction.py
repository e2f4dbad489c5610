"""Secrets and private text, taken out before anything is stored or sent."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from factstore.errors import FactStoreError
from factstore.text.assignments import secret_spans
from factstore.text.markup import cut_elements
from factstore.text.normalise import storable
from factstore.text.user_patterns import SECONDS, compile_pattern

MARK = "[REDACTED]"
_IMAGE = re.compile(r"(;base64,)[A-Za-z0-9+/=]{100,}")

# A key's fixed beginning, and the rest of it.
_KEYS = {
    "sk-": r"(?=[\w-]{0,200}[A-Z\d]|[a-z]{20})[\w-]{20,}",
    "sk_": r"(?:live_|test_)?[A-Za-z0-9]{16,}",
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"[\w+/=]{16,}",
    **{f"gh{kind}_": r"\w{20,}" for kind in "pousr"},
    "github_pat_": r"\w{20,}",
    "glpat-": r"[\w.-]{16,}",
    "xox": r"[a-z]-[\w-]{10,}",
    "xapp-": r"[\w-]{16,}",
    "AKIA": r"[A-Z0-9]{16}",
    "ASIA": r"[A-Z0-9]{16}",
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "pypi-": r"Ag[\w-]{30,}",
    **dict.fromkeys(("hf_", "npm_", "gsk_", "xai-", "dop_v1_"), r"[A-Za-z0-9]{30,}"),
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
}
# Text that must be there, which is far quicker to look for than a pattern, and the pattern. Its group is kept.
_SHAPES = {
    **{start: rf"()(?:(?<![\w-])|(?<=\\[nt])){re.escape(start)}{rest}" for start, rest in _KEYS.items()},
    "PRIVATE KEY": r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,40}-----|\Z)",
    "://": r"(://[^\s/:@]{0,100}:)(?![$<{*]|\d+[/?#])[^\s\"']{1,200}(?=@)",
    "hooks.slack.com": r"(hooks\.slack\.com/services/)[\w/]+",
    "earer ": r"(earer )(?=[\w.~+/=-]{0,200}\d|[A-Za-z]{24})[\w.~+/=-]{12,}",
    "uthorization": r"""(uthorization\\?["']?: ?\\?["']?(?i:basic|token|apikey) )[\w+/=.-]{8,}""",
    " -u ": r"(curl [^\n]{0,200}-u [\w.@-]+:)(?![$<{])\S+",
    "value:": r"(?i)(name: ?\w{0,60}(?:password|secret|token|api_key)\s{1,40}value: ?)(?![$<{])\S+",
}
_compiled = cache(re.compile)


class Redactor:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(map(compile_pattern, patterns))

    def __call__(self, text: str) -> str:
        """The text as it may be stored."""
        return self.mask(_IMAGE.sub(rf"\1{MARK}", cut_elements(storable(text), "private")[0]))

    def mask(self, text: str) -> str:
        """The text with each of its `spans` replaced, and nothing else changed."""
        kept, at = [], 0
        for start, end in self.spans(text):
            kept += [text[at:start], MARK]
            at = end
        return "".join(kept) + text[at:]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where secrets and matches of the user's patterns are: in order, and not overlapping."""
        found = [*secret_spans(text), *self._users_spans(text)]
        for sign in [sign for sign in _SHAPES if sign in text]:
            found += [(shape.end(1), shape.end()) for shape in _compiled(_SHAPES[sign]).finditer(text)]
        merged: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if not text[start:end].replace(MARK, "").strip("█"):
                continue
            if merged and start < merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def by_patterns(self, text: str) -> str:
        return self.mask(text)

    def _users_spans(self, text: str) -> Iterator[tuple[int, int]]:
        for pattern in self._patterns:
            try:
                yield from (found.span() for found in pattern.finditer(text, timeout=SECONDS))
            except TimeoutError as error:
                raise FactStoreError(
                    f"The `redact` pattern {pattern.pattern!r} is too slow. Simplify it."
                ) from error
