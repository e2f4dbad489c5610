"""Text without the colour codes and escapes that hide a secret's shape."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from factstore.text.secrets.values import BLANK, MARK, Span, compiled

_ESCAPE = (
    r"(\x1b\[[\d;]{0,30}[mK]"
    r"""|\\\\{0,7}(?:["'/nrt]|(?:u001[bB]|x1[bB]|033|e)\[[\d;]{0,30}[mK]|u[\da-fA-F]{4})"""
    r"|%(?:25)?(?:0[AD]|2[0267BCFbcf]|3[ADFadf]|40|[57][BD])"
    r"|&(?:quot|amp|lt|gt|#39);"
    r"|\[REDACTED\])"
)
_MEANINGS = {
    MARK: BLANK,
    "%20": "+",  # not a space, which would end a value
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&#39;": "'",
}


def has_escapes(text: str) -> bool:
    """A quick test, which errs towards yes."""
    return "\\" in text or "%" in text or "\x1b" in text or MARK in text or ("&" in text and ";" in text)


class Decoded:
    def __init__(self, original: str) -> None:
        self._written = compiled(_ESCAPE).split(original)
        self._meant = self._written.copy()  # plain text and escapes take turns
        self._meant[1::2] = map(_meaning, self._written[1::2])
        self.text = "".join(self._meant)

    def in_original(self, spans: list[Span]) -> list[Span]:
        """Turn spans of the decoded text into spans of the original."""
        if not spans:
            return []
        written = [0, *accumulate(map(len, self._written))]
        meant = [0, *accumulate(map(len, self._meant))]

        def character(at: int) -> Span:
            part = bisect_right(meant, at) - 1
            start = written[part] + at - meant[part]
            return start, written[part + 1] if part % 2 else start + 1

        return [(character(start)[0], character(end - 1)[1]) for start, end in spans]


@lru_cache(maxsize=1000)
def _meaning(escape: str) -> str:
    escape = escape.lstrip("\\")
    if escape in _MEANINGS:
        return _MEANINGS[escape]
    if "[" in escape:  # a colour code
        return ""
    if escape[0] in "%u":
        return chr(int(escape[-2:] if escape[0] == "%" else escape[1:], 16))
    return escape
