"""Stored text, made harmless for each kind of output."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters spelled out, so that stored text cannot drive a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
