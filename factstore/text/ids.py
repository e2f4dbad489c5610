"""The ids of facts, runs and events."""

import hashlib
import secrets

_ID_LETTERS = (b"23456789bcdfghjkmnpqrstvwxz" * 10)[:256]


def new_id() -> str:
    """Make a random id: short enough to type, and without vowels or look-alikes, so that a model copies it right."""
    return secrets.token_bytes(10).translate(_ID_LETTERS).decode()


def as_id(*parts: object) -> str:
    """Make an id that is always the same for the same parts."""
    return hashlib.sha256(repr(parts).encode()).digest()[:10].translate(_ID_LETTERS).decode()
