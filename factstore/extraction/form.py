"""The JSON schema for a window's reply, and how such a reply becomes the same actions as JSON lines do.

It keeps to what every provider can enforce: flat objects, every key required, and enums of strings.
"""

from collections.abc import Sequence
from typing import Any

from factstore.models.schemas import object_of

_NOTHING = "none"
_LASTING = ("rule", "decision", "design", "pitfall")
_PASSING = ("task", "progress", "chat")
_OF_A_PERSON = ("profile", "preference", "plan")
_MOST_LINKED = 8  # new facts that a link can name
_TEXT = {"type": "string"}


def _one_of(values: Sequence[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


def _list_of(**keys: Any) -> dict[str, Any]:
    return {"type": "array", "items": object_of(**keys)}


def schema(sections: Sequence[str], labels: Sequence[str], fewest: int, *, personal: bool) -> dict[str, Any]:
    """The order of the keys matters: a model that has copied the quote first keeps to it."""
    kinds = _one_of([*(_OF_A_PERSON if personal else _LASTING), *_PASSING])
    fact = {"quote": _TEXT, "kind": kinds, "content": _TEXT, "section": _one_of(sections)}
    fact |= {"expires": _TEXT} if personal else {}
    ends = _one_of([*labels, *(f"N{n}" for n in range(1, _MOST_LINKED + 1))])
    links = {} if personal else {"links": _list_of(source=ends, relation=_TEXT, target=ends)}
    # Left the choice, a small model closes the list early. It can still call an item a task.
    at_least = {"minItems": max(fewest, 1)}
    if not labels:
        return object_of(facts=_list_of(**fact) | at_least, **links)
    return object_of(
        facts=_list_of(**fact, replaces=_one_of([_NOTHING, *labels])) | at_least,
        stored=_list_of(quote=_TEXT, id=_one_of(labels), now=_one_of(["holds", "ended"])),
        **links,
    )


def is_form(value: dict[str, Any]) -> bool:
    return "type" not in value and isinstance(value.get("facts"), list)


def as_lines(form: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the objects that JSON lines would have had. What the model calls passing is left out."""
    lines = []
    for n, fact in enumerate(_items(form, "facts"), 1):
        old = fact.get("replaces", _NOTHING)
        if fact.get("kind") not in _PASSING and not _is_filler(fact):
            change = {"type": "observe"} if old in (_NOTHING, "", None) else {"type": "supersede", "id": old}
            lines.append({"ref": f"N{n}", **change, **fact})
    replaced = [line.get("id") for line in lines]
    for item in _items(form, "stored"):
        if item.get("id") not in replaced:
            lines.append({**item, "type": "archive" if item.get("now") == "ended" else "reinforce"})
    lines += ({**link, "type": "connect"} for link in _items(form, "links"))
    return lines or [{"type": "none"}]


def _is_filler(fact: dict[str, Any]) -> bool:
    """The schema asks for an item, so a model that has nothing to say may leave one blank."""
    return fact.get("quote") == fact.get("content") == ""


def _items(form: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """A server may have ignored the schema. An item that is no object then shows as an invalid line."""
    items = form.get(key) or []
    return [
        item if isinstance(item, dict) else {"quote": str(item)}
        for item in (items if isinstance(items, list) else [items])
    ]
