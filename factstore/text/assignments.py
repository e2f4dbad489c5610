"""Values that are assigned to secret-sounding names, in env files, JSON, YAML and command lines."""

import re
from collections.abc import Iterator

_PASSWORDS = ("password", "passwd", "passphrase", "_pass", "pwd")
_SEPARATOR = r"""(?:_base|_v?\d)?\\?["']?[ \t]{0,20}(?::=|=>|[:=])(?![=:])"""
_NAMES = {
    ending: re.compile(ending + _SEPARATOR)
    for ending in (*_PASSWORDS, "secret", "token", "key", "credentials")
}
_SECRET_KEY = re.compile(
    r"(?:api|access|secret|private|account|auth|signing|encryption|master|license)[_ -]?$"
)
_VALUE = (
    r"""[ \t]{0,20}(?:[|>]-?\n[ \t]+(?P<block>[^\n]+)"""
    r"""|\\?(?P<mark>["'])(?P<quoted>(?:\\(?!(?P=mark)[,}])[^\n]|(?!(?P=mark))[^\\\n]){1,2000})\\?(?P=mark)"""
    r"""|["']?(?P<bare>[^\s"'`]{1,2000}))"""
)
_PLACEHOLDER = re.compile(r"\$[{(]|\$[A-Z_]+\b|[<{*%(\[&|]|\.\.\.|/[a-z]+/|[A-Z]+(?:_[A-Z]+)+\W*$")
_CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[<]|(?:self|this|os|process|env|config|cfg|settings|\w{1,4})\.[A-Za-z_.]+\W*$"
)
_KEYWORD = re.compile(
    r"(?:str|string|bytes|int|bool|any|none|null|nil|true|false|required|optional|read|write|include|omit"
    r"|secretstr|(?:\w*_)?(?:secret|token|password))\W*",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=[^\d]*\d[^\d]*\d[^\d]*\d)(?=.*[A-Za-z])[\w+/=-]{20,}")


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    if "=" in text or ":" in text:
        lower = text.replace("İ", "I").lower()  # the one letter that grows, which would shift every offset
        names = [
            name for ending, pattern in _NAMES.items() if ending in lower for name in pattern.finditer(lower)
        ]
        for name in sorted(names, key=re.Match.start):
            if (value := re.compile(_VALUE).match(text, name.end())) and (span := _secret(name, value)):
                yield span


def _secret(name: re.Match[str], value: re.Match[str]) -> tuple[int, int] | None:
    """Where the value is, unless it is code or prose: a call, a variable, a type, the next word."""
    group = str(value.lastgroup)
    text, given, written = value.string, value[group], value.string[name.start() : name.end()]
    in_environment = written.isupper() and written.endswith("=") and " " not in written + value[0]
    if written == "PWD=" or _PLACEHOLDER.match(given) or _KEYWORD.fullmatch(given):
        return None
    if name[0].startswith("key") and not _SECRET_KEY.search(
        name.string[max(0, name.start() - 12) : name.start()]
    ):
        return value.span(group) if written.isupper() and _RANDOM.fullmatch(given) else None
    if given.rstrip(",;)").isdigit() and not name[0].startswith(_PASSWORDS) and len(given) < 9:
        return None
    if group != "bare" or (in_environment and not given.startswith("os.")):
        return value.span(group)
    word = given.rstrip(",;).}")
    ends_line = word == given and text[value.end() : value.end() + 40].lstrip(" ")[:1] in ("", "\n", "#")
    is_words = re.fullmatch(r"(?:\d+-)?[A-Za-z_-]+", word)
    is_variable = written.endswith(" =") and ("_" in word or not name[0].startswith(_PASSWORDS))
    if len(word) < 4 or _CODE.match(given) or (is_words and (is_variable or not ends_line)):
        return None
    return value.start(group), value.start(group) + len(word)
