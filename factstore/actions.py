"""The changes that a model or the built-in rules can propose."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Observe:
    content: str
    section: str = ""
    quote: str = ""
    ref: str = ""  # by which a `Connect` of the same reply can name the new fact
    expires: str = ""  # its last day


@dataclass(frozen=True, slots=True)
class Reinforce:
    id: str
    quote: str = ""


@dataclass(frozen=True, slots=True)
class Supersede:
    id: str
    content: str
    section: str = ""
    quote: str = ""
    ref: str = ""
    expires: str = ""


@dataclass(frozen=True, slots=True)
class Archive:
    id: str
    quote: str = ""


@dataclass(frozen=True, slots=True)
class Connect:
    source: str
    target: str
    relation: str
    description: str = ""


Action = Observe | Reinforce | Supersede | Archive | Connect


def type_of(action: Action) -> str:
    """The action's `type` in a model's reply."""
    return type(action).__name__.lower()
