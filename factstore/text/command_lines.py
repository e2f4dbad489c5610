"""Writes and splits command lines, also as Windows needs them."""

import re
import shlex
import sys
from collections.abc import Sequence
from typing import Literal

Shell = Literal["bash", "powershell"]

_PLAIN = re.compile(r"[\w:/.~-]+")  # needs no quotes in either shell


def join(words: Sequence[str], *, on_windows: Shell) -> str:
    """Return the line that runs a program. On Windows it suits both shells, unless a word needs quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    words = [words[0].replace("\\", "/"), *words[1:]]
    if all(map(_PLAIN.fullmatch, words)):
        return " ".join(words)
    if on_windows == "bash":
        return shlex.join(words)
    return "& " + " ".join(map(_for_powershell, words))  # without `&`, a quoted name is only printed


def _for_powershell(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def split(line: str) -> list[str]:
    """Split as a POSIX shell does. On Windows a backslash stands for itself, since paths have them."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)
