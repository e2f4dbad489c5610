"""Parses a model's reply. Nothing is repaired, since a line that was cut off could become a false fact."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_args

from factstore.actions import Action
from factstore.extraction import form
from factstore.models.base import ModelError, Reply
from factstore.records import Outcome
from factstore.text.normalise import shorten, storable

_LONGEST_REPLY = 1_000_000  # characters
_MOST_ITEMS = 500
_LONGEST_NOTICE = 400  # characters; a longer reply that mentions a limit is not a provider's notice
_LONGEST_TITLE, _LONGEST_NARRATIVE = 120, 2000  # characters
_LANDMARK = re.compile(r"""\{(?=\s*(?:["']|$))""")
_USAGE_NOTICE = re.compile(
    r"(?:no|out of|insufficient) (?:credit|quota|tokens)|credit balance|(?:hit|reached|exceeded) your"
    r"|(?:quota|limit|credits?) (?:is |has been |was )?(?:reached|exceeded|exhausted)|usage limit",
    re.IGNORECASE,
)
# What stands between objects and is no prose: punctuation, numbering, a fence, or part of an unfinished object.
_NO_PROSE = re.compile(r"""[\s\d\[\]}.,)*-]*(?:$|`+\w*\s*$|\{|"\w*(?:"\s*:|"?$))""")
_TYPES = {action.__name__.lower(): action for action in get_args(Action)}
_NO_EXPIRY = ("", "none", "never", "null", "no", "n/a", "unknown")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(slots=True)
class Scanned:
    objects: list[dict[str, Any]] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    cut_off: bool = False
    is_form: bool = False
    between: list[str] = field(default_factory=lambda: [""])  # the text before, between and after the objects

    @property
    def prose(self) -> list[str]:
        return [line for text in self.between for line in _prose(text)]


@dataclass(frozen=True, slots=True)
class Parsed:
    model: str
    actions: list[Action]
    invalid: list[tuple[str, str]]  # a line, and what is wrong with it
    failure: str | None  # why the window is not done after this reply
    cut_off: bool
    is_form: bool  # it is the schema's document, and not JSON lines


class Unusable(ModelError):
    """The reply holds no action, and does not say that there is none."""

    def __init__(self, parsed: Parsed) -> None:
        super().__init__(parsed.failure or "", "refused")
        self.parsed = parsed


def scan(reply: Reply) -> Scanned:
    """Return the JSON objects in a reply. Raise ModelError for a notice or a flood."""
    text, found, at = storable(reply.text).rstrip(), Scanned(), 0
    while landmark := _LANDMARK.search(text, at):
        if len(text) > _LONGEST_REPLY or len(found.objects) + len(found.broken) > _MOST_ITEMS:
            raise ModelError(f"{reply.model} sent far more than was asked for.", "refused")
        found.between[-1] += text[at : landmark.start()]
        at = landmark.end()
        try:
            value, at = _DECODER.raw_decode(text, landmark.start())
        except (ValueError, RecursionError):
            found.broken.append(text[landmark.start() :].partition("\n")[0])
            found.cut_off = not _closes(text[landmark.start() :])
            found.between[-1] += "\n{"
        else:
            found.objects += _unwrapped(value)
            found.is_form |= form.is_form(value)
            found.cut_off = _left_open(text[: landmark.start()], text[at:])
            found.between.append("")
    found.between[-1] += text[at:]
    found.cut_off |= reply.cut_off or _stops_while_reasoning(found)
    if not found.objects and len(text) < _LONGEST_NOTICE and not found.broken and _USAGE_NOTICE.search(text):
        raise ModelError(f"{reply.model} answered with a notice: {shorten(text, 200)!r}", "notice")
    if found.cut_off and found.prose:  # this may be reasoning without tags, whose objects are only drafts
        return Scanned(cut_off=True)
    return found


def _prose(text: str) -> list[str]:
    return [line for line in text.splitlines() if not _NO_PROSE.match(line)]


def _stops_while_reasoning(found: Scanned) -> bool:
    """Whether prose leads up to the objects, goes on after them, and ends in the middle of a sentence.

    A callable or a command cannot say that its reply was cut off.
    """
    before, after = found.between[0], found.between[-1]
    is_unfinished = after[-1:].isalnum() or after.endswith(",")
    return bool(found.objects and _prose(before) and _prose(after) and is_unfinished and "```" not in after)


def _only_mentions(found: Scanned) -> bool:
    """Whether there is prose beside the objects, which may be a refusal. A preamble that ends in a colon is none."""
    return any(not line.rstrip(" `[*").endswith(":") for line in found.prose)


def _closes(broken: str) -> bool:
    """Whether an object that does not parse is malformed, and not unfinished."""
    return any(line.rstrip(" ,]`").endswith("}") for line in broken.split("\n"))


def _left_open(before: str, after: str) -> bool:
    """Whether an object is the last of an array that never closes."""
    return before.rstrip().endswith(("[", ",")) and after.strip() in ("", ",") and "[" in before


def _unwrapped(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the items of a wrapper such as `{"actions": […]}`, or else the object itself."""
    if form.is_form(value):
        return form.as_lines(value)
    lists = [item for item in value.values() if isinstance(item, list)] if "type" not in value else []
    inner = [item for items in lists for item in items if isinstance(item, dict)]
    return inner if inner and "title" not in value else [value]


@cache
def _adapter(type_: type[Action]) -> Any:
    from pydantic import TypeAdapter  # slow to import, and a run with nothing new reads no reply

    return TypeAdapter(type_)


def _validated(type_: Any, value: dict[str, Any]) -> Action | str:
    """Return the action, or what is wrong with it."""
    from pydantic import ValidationError

    given = {key: storable(str(v)) if isinstance(v, str | int) else v for key, v in value.items() if v}
    if str(given.get("expires")).strip().lower() in _NO_EXPIRY:
        given.pop("expires", None)
    try:
        action: Action = _adapter(type_).validate_python(given)
    except ValidationError as error:
        return f"its `{error.errors()[0]['loc'][0]}` is missing or not text"
    return action


def read_actions(reply: Reply) -> Parsed:
    """Return the reply's actions and its invalid lines. Raise Unusable if it has neither an action nor `none`."""
    found = scan(reply)
    actions: list[Action] = []
    invalid = [(line, "the line is not valid JSON") for line in found.broken]
    said_none = False
    for value in found.objects:
        type_ = str(value.get("type", "")).strip().lower()
        line = json.dumps(value, ensure_ascii=False)
        if type_ == "none":
            said_none = not _only_mentions(found)
        elif type_ in _TYPES:
            if isinstance(action := _validated(_TYPES[type_], value), str):
                invalid.append((line, action))
            else:
                actions.append(action)
        elif type_ or "content" in value:
            invalid.append((line, "its `type` is not an action"))
    failure = None
    if found.cut_off:
        failure = f"The reply of {reply.model} was cut off."
    elif not actions and not said_none:
        said = shorten(storable(reply.text), 100)
        failure = f"The reply of {reply.model} " + (f"holds no action: {said!r}" if said else "was empty.")
    parsed = Parsed(reply.model, list(dict.fromkeys(actions)), invalid, failure, found.cut_off, found.is_form)
    if failure and not actions:
        raise Unusable(parsed)
    return parsed


def read_episode(reply: Reply) -> tuple[str, str, Outcome | None]:
    """Return the title, the narrative and the outcome if it gives one, or raise ModelError."""
    for value in scan(reply).objects:
        title, narrative = value.get("title"), value.get("narrative")
        if (
            isinstance(title, str)
            and isinstance(narrative, str)
            and title.strip(" .…")
            and narrative.strip(" .…")
        ):
            given = str(value.get("outcome")).strip().lower()
            outcome = next((each for each in get_args(Outcome) if each == given), None)
            return (
                shorten(storable(title), _LONGEST_TITLE),
                shorten(storable(narrative), _LONGEST_NARRATIVE),
                outcome,
            )
    raise ModelError(f"The reply of {reply.model} holds no title and narrative.", "refused")
