"""Puts the page together: the store's contents as JSON, and the style and the scripts of assets/."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import StrictUndefined, Template
from markupsafe import Markup

from factstore.explore.report import contents
from factstore.runtime import Runtime
from factstore.text.escaping import printable
from factstore.text.normalise import map_texts

# They become one script, in this order.
_SCRIPTS = ("data", "elements", "search", "parts", "overview", "facts", "graph", "episodes", "runs", "main")


def render(runtime: Runtime) -> str:
    overview, tables = contents.read(runtime)
    parts = {"overview": overview} | {name: _by_column(rows) for name, rows in tables.items()}
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    template: Template = Template(_asset("page.html"), autoescape=True, undefined=StrictUndefined)
    return template.render(
        name=printable(overview["name"]),
        style=Markup(_asset("style.css")),
        parts={name: _as_json(part) for name, part in parts.items()},
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _by_column(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Turn rows into columns, which are far smaller. `table` in data.js turns them back."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {"size": len(rows), "columns": {name: _column([row.get(name) for row in rows]) for name in names}}


def _column(cells: list[Any]) -> dict[str, list[Any]]:
    """Where values repeat, write each once, and for each row its place among them.

    A negative place -n says that the next n rows are like the one before.
    """
    places = {cell: n for n, cell in enumerate(dict.fromkeys(cells))}
    if len(places) * 2 >= len(cells):
        return {"values": cells}
    at = []
    for cell, alike in groupby(cells):
        repeats = len(list(alike)) - 1
        at += [places[cell], -repeats] if repeats else [places[cell]]
    return {"values": list(places), "at": at}


def _as_json(part: object) -> Markup:
    """Return JSON with no "<", so that no text can end the element that holds it."""
    text = json.dumps(map_texts(part, printable), ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))
