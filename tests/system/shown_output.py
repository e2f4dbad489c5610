"""Compares the output that the docs show with what a command really prints."""

import re

ID = r"\b[23456789bcdfghjkmnpqrstvwxz]{10}\b"

# What differs from run to run. Where the docs show one of these, any other of its kind will do.
VARYING = {
    "session": r"\bchat-[0-9a-f]{10}\b",
    "id": ID,
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?",
    "duration": r"\b\d+(?:\.\d+)? ?m?s\b",
    "address": r"127\.0\.0\.1:\d+",
    "path": r"(?<![\w/.:<*])~?/[\w./-]*\w",
    "space": r" +",
}
PART = re.compile("|".join([*(f"(?P<{kind}>{form})" for kind, form in VARYING.items()), "(?P<gap>…)", "."]))


def match_output(shown, printed):
    """Return the real id for each id in the shown lines, or None if the command printed something else.

    A line of `…` stands for any lines, and `…` inside a line for any text. Empty lines do not count.
    """
    ids = []

    def as_pattern(part):
        if part.lastgroup == "id":
            if part[0] in ids:
                return f"(?P=id_{part[0]})"
            ids.append(part[0])
            return f"(?P<id_{part[0]}>{ID})"
        return ".*" if part.lastgroup == "gap" else VARYING.get(part.lastgroup, re.escape(part[0]))

    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "…" else PART.sub(as_pattern, line) for line in _lines(shown)
    )
    found = re.fullmatch(pattern, "".join(_lines(printed)))
    return found and {id: found[f"id_{id}"] for id in ids}


def _lines(text):
    return [line.rstrip() + "\n" for line in text.splitlines() if line.strip()]
