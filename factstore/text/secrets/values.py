"""Tell a secret value from code, a placeholder or a word."""

import re
from collections.abc import Callable, Iterable
from functools import cache

MARK = "[REDACTED]"
BLANK = "█"  # what `forget` leaves. Finders see MARK as one of these.
LONGEST = 300  # characters of a value that are judged. A longer one is still taken whole.

Span = tuple[int, int]
Finder = Callable[[str, int, int], Iterable[Span]]  # takes the text, and the start and end of a trigger

_PLACEHOLDER = (
    r"\$[{(]|\$(?:[A-Z_][A-Z_\d]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+)+|\d)(?:$|[:/.\[-])|[#%]\{|\{[{%]|%\(|%\w+%$|%[sdvqr]$"
    r"|<[^<>]*>$|<[A-Za-z_-]+$|\{[\w.\[\]'\"() -]*(?:!r)?\}|\([a-z ]+\)$|\[[A-Za-z _-]*\]?$|[A-Z]+(?:_[A-Z]+\d?)+$|__\w+__$|\W*$"
    r"|.*(?:\.\.\.|…|\*\*\*|•••|[xX]{5}|\$\{|█)"
    r"|(?i:(?:your|insert|enter|replace|put|paste)(?:[ _-]|api|pass|token|secret|key)|.*[_ -]here$|.*[_-]your[_-]"
    r"|x+$|(?:op|vault|arn|env|file):|(?:dummy|fake|example|sample|placeholder|mock)(?:[_-][a-z_-]*)?$)"
)
_KEYWORDS = frozenset(
    """str string bytes int bool boolean number text any none null nil undefined unknown true false yes no on off
    required optional read write include omit inherit secretstr varchar empty unset hidden masked redacted todo tbd
    n/a password passwd pass pwd passphrase secret secrets token key apikey api_key api-key value bearer basic
    credentials changeme change_me change-me same-origin enabled disabled bcrypt scrypt""".split()
)
_NAMES_A_SECRET = r"(?i)[a-z_.-]*[_.-](?:password|secret|token|key)|(?-i:[a-z]+(?:[A-Z][a-z]+)*(?:Password|Secret|Token|Key)|[A-Z]+[a-z]*\d(?:[A-Z][a-z]+)*(?:Token|Key|Bearer|Types?))"
_CODE = (
    r"[&*!@:]?[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*!?(?:[(\[<](?:$|['\"])|[(\[<].*[)\]>]$|[(\[][a-z_.]+$)"
    r"|[&*!$]?(?:[A-Za-z_]+\d{0,2}(?:\??\.|::|->))+[A-Za-z_]+(?:32|64|256|\d)?!?$"
    r"|[A-Za-z_][\w.]*\(\)|\(.*\)\.[a-z]|[a-z]\w*\.\w+\(|[a-z_]{4,}=[^=]|[&*!@:][A-Za-z_]+$|[A-Za-z_.]+[({\[]+[A-Za-z_.(\[]*[:,]?$"
)
_PLACE = (
    r"(?:[a-z+]+:)?//[a-z\d.@-]+(?:[:/]|$)|[a-z+]+://|(?:~|\.\.?|/[a-z.]+|/Users|[A-Z]:)[/\\]|[a-z_.@-]+/[a-z_.-]+/"
    r"|\(?[\w./@-]+\.(?:[a-z]{2,4}|local)(?:[:-]\d+)*\)?$"
)
_TERM = (
    r"(?i)(?:sha|latin|md|aes|rsa|hs|rs|es|ed|utf|base|argon|pbkdf|oauth|x|p|u?int|float|ipv|tls|http|rfc|iso|cve|pkcs|ec"
    r"|fido|bip|chacha|python|gpt|v|hmac-sha|scram-sha|ssh-ed|secp)[-_]?\d[\d.]*(?:[a-z]{0,2}\d?|[-_][\w-]{1,12})$"
    r"|\d[\d.,]*(?:-[a-z-]+|[a-z]{1,5}|\+)$|\d{4}-\d\d-\d\d|0x[\da-f]{1,8}$|#\d+$|(?-i:[A-Z]{2,6})-\d+$"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """ASCII only, so that a word ends where Chinese or Japanese text begins."""
    return re.compile(pattern, re.ASCII)


def is_literal(value: str) -> bool:
    """Whether it is a value at all, and no placeholder, variable, type or path."""
    return not (
        len(value) < 3
        or value.lower() in _KEYWORDS
        or (value.isascii() and compiled(_PLACEHOLDER).match(value))
        or any(sign in value for sign in (BLANK, "…", "•", "●"))
        or compiled(_NAMES_A_SECRET).fullmatch(value)
        or compiled(_PLACE).match(value)
    )


def whole(text: str, start: int, end: int) -> int:
    """Where a value really ends, if only its beginning was judged."""
    rest = end - start >= LONGEST - 5 and compiled(r"[^\s\"']*").match(text, end)
    return rest.end() if rest else end


def is_prose(value: str) -> bool:
    """Whether a quoted value is a label or a message, or the code between two strings."""
    if compiled(r"^[\s,)+]|\s$").search(value):
        return True
    telling = r"(?i:\b(?:password|must|required|invalid|your|characters)\b)|^[A-Z].*\b(?:the|not|token|secret|key)\b"
    return " " in value and bool(compiled(telling).search(value))


def is_code(value: str) -> bool:
    return bool(compiled(_CODE).match(value))


def is_random(value: str) -> bool:
    """Whether a machine made it: it is long, and keeps changing between capitals, small letters and digits."""
    if len(value) < 12 or " " in value:
        return False
    if not compiled(r"\d|[A-Z][a-z]{0,2}[A-Z]").search(value):  # plain words, which are by far the commonest
        return False
    sample = value[:64]
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(sample)
    words = compiled(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}").findall(sample)
    in_words = sum(len(word) for word in words if _can_be_spoken(word.lower()))
    numbers = sum(map(str.isdigit, pieces))
    mixed = numbers > 1 or len(pieces) > len(sample) / 3 or (numbers > 0 and in_words < len(sample) / 3)
    return (
        mixed
        and len(pieces) > 2
        and in_words < 0.6 * len(sample)
        and is_literal(value)
        and not compiled(_TERM).match(value)
    )


def _can_be_spoken(word: str) -> bool:
    return 5 * sum(map(word.count, "aeiouy")) >= len(word) and not compiled(r"[^aeiouy]{5}|q[^ul]").search(
        word
    )


def is_hash(value: str) -> bool:
    """Whether it is hexadecimal, as hashes and UUIDs are, perhaps after a label."""
    return bool(compiled(r"(?i)(?:[a-z\d]{1,12}[:_-]){0,3}[\da-f-]{7,}").fullmatch(value))


def is_like_password(value: str) -> bool:
    """Whether it would stand out in a sentence: letters with digits or signs, and no technical term."""
    if (
        len(value) < 6
        or (value.isalpha() and len(value) < 12)
        or " " in value
        or not compiled(r"[A-Za-z]").search(value)
    ):
        return False
    if not compiled(r"\d|[A-Za-z][!@#$%^&*]+[A-Za-z]").search(value):
        return is_random(value) and not is_code(value)
    return is_literal(value) and not is_code(value) and not compiled(_TERM).match(value)
