"""Text as search terms. The full-text index holds these, so a change here needs a migration."""

import re
import unicodedata
import zlib
from functools import lru_cache
from itertools import pairwise

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
_WORD = re.compile(
    r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0e7f]+(?:\+\+|#)?|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_RUNS = f"([{_UNSPACED}]+)"  # this and `_SHORT_KOREAN` are slow to compile, and a hook seldom needs them
_PARTS = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Arabic's vowel marks and its stretching stroke, and Hebrew's vowel points. Most writers leave them out.
_VOWEL_MARKS = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]"
)
# Latin letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
# A Korean word of one syllable, with its particles. A longer word is found by its pairs of characters.
_SHORT_KOREAN = "[\uac00-\ud7af](?:에서|에게|으로|부터|까지|처럼|보다|[은는이가을를에의도로와과만]){1,2}"
_LONGEST_WORD = 80  # longer runs are encoded data

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can could d did
    didn do does doesn doing don dont isn aren won for from had has have he her here him his how i if in into is it its just let ll m may
    me might more most must my no nor not now of on once one only or other our out over own please re s same
    shall she should so some such t than that the their them then there these they this those through to too
    up us ve very was we were what when where which while who whom why will with would you your""".split()
)


def _expand(word: str) -> list[str]:
    """Return a word's terms: an identifier whole and in parts, and scripts without spaces as pairs of characters."""
    found: list[str] = []
    for n, run in enumerate(re.split(_RUNS, word) if not word.isascii() else [word]):
        if n % 2:
            found += [a + b for a, b in pairwise(run)] or [run]
            if re.fullmatch(_SHORT_KOREAN, run):
                found.append(run[0])
        elif len(run) <= _LONGEST_WORD:
            is_plain = run.isascii()
            run = (
                run
                if is_plain
                else _VOWEL_MARKS.sub("", _ACCENTS.sub("", unicodedata.normalize("NFKD", run)))
            )
            parts = [p.casefold() for p in _PARTS.split(run.replace("++", "pp").replace("#", "sharp")) if p]
            parts = parts if is_plain else [part.translate(_PLAIN) for part in parts]
            found += ["".join(parts), *parts] if len(parts) > 1 else parts
    return found


class _Known(dict[str, str]):
    """A cache of the terms of each word. Text repeats itself, so most words are only looked up."""

    def __missing__(self, piece: str) -> str:
        if piece.isascii() and piece.isalnum() and (piece[1:].islower() or piece.isdigit()):
            found = " " + piece.lower() if len(piece) <= _LONGEST_WORD else ""
        else:
            found = "".join(" " + term for word in _WORD.findall(piece) for term in _expand(word))
        if len(self) > 100_000:
            self.clear()
        if len(piece) <= _LONGEST_WORD:
            self[piece] = found
        return found


_known = _Known()
_MARKS = re.compile(
    "[\u2010-\u2027\u2190-\u21ff\u2500-\u25ff]"
)  # dashes, arrows and lines, as between "12→code"
_GAPS = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_+#" else 32 for byte in range(256))


@lru_cache(maxsize=1024)
def scope_prefix(scope: str) -> str:
    """Return the prefix that gives a scope its own terms, so that a large scope does not slow a small one.

    It has only consonants, which do not change a word's stem. Two scopes may share one, so callers still filter.
    """
    code = zlib.crc32(scope.encode())
    return "".join("bcdfghjkmnpqrvwx"[code >> shift & 15] for shift in (0, 4, 8, 12))


def prefixed(text: str, prefix: str) -> str:
    """Return the terms as one string, each after a space and the prefix."""
    text = text if text.isascii() else _VOWEL_MARKS.sub("", _MARKS.sub(" ", text))
    pieces = text.encode("utf-8", "replace").translate(_GAPS).decode().split()
    return "".join(map(_known.__getitem__, pieces)).replace(" ", " " + prefix)


def terms(text: str) -> list[str]:
    return prefixed(text, "").split()


def keywords(text: str) -> list[str]:
    """Return the terms that carry meaning, in order, repeats included."""
    return [term for term in terms(text) if term not in STOP_WORDS]
