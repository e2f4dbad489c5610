"""Secrets and private text, taken out before anything is stored or sent."""

import re
from collections.abc import Sequence

from factstore.errors import FactStoreError
from factstore.text.markup import cut_elements
from factstore.text.normalise import storable

MARK = "[REDACTED]"
_PATTERN_SECONDS = 5  # for one of the user's patterns on one text

# Each pattern starts with literal text, which the engine finds far faster than a word boundary.
_PREFIXED = {
    "sk-": r"(?=[\w-]{0,200}[A-Z\d]|[a-z]{20})[\w-]{20,}",
    "sk_": r"(?:live_|test_)?[A-Za-z0-9]{16,}",
    "rk_": r"(?:live|test)_\w{16,}",
    "whsec_": r"[\w+/=]{16,}",
    "gh": r"[pousr]_\w{20,}",
    "github_pat_": r"\w{20,}",
    "glpat-": r"[\w.-]{16,}",
    "xox": r"[a-z]-[\w-]{10,}",
    "xapp-": r"[\w-]{16,}",
    "AKIA": r"[A-Z0-9]{16}",
    "ASIA": r"[A-Z0-9]{16}",
    "AIza": r"[\w-]{30,}",
    "ya29.": r"[\w.-]{20,}",
    "GOCSPX-": r"[\w-]{20,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"Ag[\w-]{30,}",
    "gsk_": r"[A-Za-z0-9]{30,}",
    "xai-": r"[A-Za-z0-9]{30,}",
    "dop_v1_": r"[a-f0-9]{30,}",
    "SG.": r"[\w-]{16,}\.[\w-]{16,}",
    "eyJ": r"[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
}
# Text that must be there, the pattern, and what takes its place.
_SHAPES = [
    *(
        (
            prefix,
            re.compile(
                rf"{re.escape(prefix)}(?:(?<![\w-].{{{len(prefix)}}})|(?<=\\[nt].{{{len(prefix)}}})){rest}"
            ),
            MARK,
        )
        for prefix, rest in _PREFIXED.items()
    ),
    (
        "PRIVATE KEY",
        re.compile(
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,40}-----|\Z)",
            re.DOTALL,
        ),
        MARK,
    ),
    ("@", re.compile(r"(://[^\s/:@]{0,100}:)(?![$<{*])[^\s/\"']{1,200}@"), rf"\1{MARK}@"),
    ("hooks.slack.com", re.compile(r"(hooks\.slack\.com/services/)[\w/]+"), rf"\1{MARK}"),
    ("earer ", re.compile(r"(earer )(?=[\w.~+/=-]{0,200}\d|[A-Za-z]{24})[\w.~+/=-]{12,}"), rf"\1{MARK}"),
    ("ion: Basic ", re.compile(r"(ion: Basic )[\w+/=]{8,}"), rf"\1{MARK}"),
    (";base64,", re.compile(r"(;base64,)[A-Za-z0-9+/=]{100,}"), r"\1[not stored]"),
]

_NAME_ENDINGS = ("password", "passwd", "passphrase", "_pass", "_pwd", "secret", "token", "key", "credentials")
_SEPARATOR = r"""\\?["']?[ \t]{0,20}(?::=|=>|[:=])(?![=:])"""
_NAMES = [(ending, re.compile(ending + _SEPARATOR)) for ending in _NAME_ENDINGS]
_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|account|auth|signing|encryption|master|license)[_ -]?key$"
)
_VALUE = re.compile(
    r"""[ \t]{0,20}(?:\\?(["'])(?P<quoted>(?:\\(?!\1[,}])[^\n]|(?!\1)[^\\\n]){1,2000})\\?\1|["']?(?P<bare>[^\s"'`]{1,2000}))"""
)
_REFERENCE = re.compile(r"[$<{*%(\[&|]|\.\.\.|[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]+(?:\.[A-Za-z_]+)+[,;)]*$")
_KEYWORD = re.compile(
    r"(?:str|string|bytes|int|bool|any|none|null|nil|true|false|required|optional|\w*(?:secret|token|password)(?:str)?)\W*",
    re.I,
)


class Redactor:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = []
        for pattern in patterns:
            import regex  # unlike re, it can time out

            try:
                self._patterns.append(regex.compile(pattern))
            except regex.error as error:
                raise FactStoreError(f"The `redact` pattern {pattern!r} is not valid: {error}.") from error

    def __call__(self, text: str) -> str:
        text = cut_elements(storable(text), "private", unclosed=True)[0]
        for sign, shape, replacement in _SHAPES:
            if sign in text:
                text = shape.sub(replacement, text)
        text = _without_assigned_secrets(text)
        for pattern in self._patterns:
            try:
                text = pattern.sub(lambda found: MARK if found[0] else "", text, timeout=_PATTERN_SECONDS)
            except TimeoutError as error:
                raise FactStoreError(
                    f"The `redact` pattern {pattern.pattern!r} is too slow. Simplify it."
                ) from error
        return text


def _without_assigned_secrets(text: str) -> str:
    if "=" not in text and ":" not in text:
        return text
    lower = text.replace("İ", "I").lower()  # the one letter that grows, which would shift every offset
    names = [name for ending, pattern in _NAMES if ending in lower for name in pattern.finditer(lower)]
    kept, at = [], 0
    for name in sorted(names, key=re.Match.start):
        if name.start() >= at and (span := _secret_after(name, text)):
            kept += [text[at : span[0]], MARK]
            at = span[1]
    return "".join(kept) + text[at:]


def _secret_after(name: re.Match[str], text: str) -> tuple[int, int] | None:
    """Where the value is, unless it is code or prose: a call, a variable, a type, the next word."""
    if name[0].startswith("key") and not _SECRET_KEY.search(
        name.string[max(0, name.start() - 12) : name.start() + 3]
    ):
        return None
    if not (value := _VALUE.match(text, name.end())):
        return None
    if quoted := value["quoted"]:
        return (
            None
            if quoted.startswith(("${", "{", "<", MARK)) or re.fullmatch(r"\$[A-Z_]+", quoted)
            else value.span("quoted")
        )
    if not (bare := value["bare"]):
        return None
    in_environment = (
        text[name.start() : name.end()].isupper() and " " not in name[0] + value[0] and "=" in name[0]
    )
    if in_environment:
        return None if bare.startswith(("$", "<", "{", MARK, "os.")) else value.span("bare")
    if _REFERENCE.match(bare) or _KEYWORD.fullmatch(bare):
        return None
    word = bare.rstrip(",;).}")
    ends_line = word == bare and text[value.end() : value.end() + 40].lstrip(" ")[:1] in ("", "\n", "#")
    is_name = word.replace("_", "").isalpha()
    if len(word) < 4 or (is_name and not (ends_line and name[0][-2:] != " =")):
        return None
    return value.start("bare"), value.start("bare") + len(word)
