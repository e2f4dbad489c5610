"""Secrets and private text, taken out before anything is stored or sent."""

import re
from collections.abc import Sequence
from functools import cache

from factstore.errors import FactStoreError
from factstore.text.assignments import secret_spans
from factstore.text.markup import cut_elements
from factstore.text.normalise import storable
from factstore.text.user_patterns import SECONDS, compile_pattern

MARK = "[REDACTED]"
_MENTION = re.compile(r"`<private>|<private>(?:`| (?:tag|element|block|marker))", re.IGNORECASE)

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
    ";base64,": r"(;base64,)[A-Za-z0-9+/=]{100,}",  # an image
}
_compiled = cache(re.compile)


class Redactor:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = list(map(compile_pattern, patterns))

    def __call__(self, text: str) -> str:
        text = storable(text)
        # A tag that is never closed hides all the rest, unless it is only being talked about.
        text = cut_elements(text, "private", unclosed="<" in text and not _MENTION.search(text))[0]
        for sign in [sign for sign in _SHAPES if sign in text]:
            text = _compiled(_SHAPES[sign]).sub(rf"\1{MARK}", text)
        kept, at = [], 0
        for start, end in secret_spans(text):
            if start >= at and not text.startswith(MARK, start):
                kept += [text[at:start], MARK]
                at = end
        return self.by_patterns("".join(kept) + text[at:])

    def by_patterns(self, text: str) -> str:
        """The user's own, alone."""
        for pattern in self._patterns:
            try:
                text = pattern.sub(lambda found: MARK if found[0] else "", text, timeout=SECONDS)
            except TimeoutError as error:
                raise FactStoreError(
                    f"The `redact` pattern {pattern.pattern!r} is too slow. Simplify it."
                ) from error
        return text
