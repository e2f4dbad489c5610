"""Shows results as HTML, with all stored text escaped."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from factstore.records.text_form import MOST_SHOWN, as_text
from factstore.text.escaping import printable
from factstore.text.normalise import shorten

# The fields that a table of records shows. For other records it shows all fields.
_COLUMNS = {
    "Fact": "content path section status reinforcements said_at id",
    "Hit": "excerpt role said_at session score id",
    "Episode": "ended_at title outcome narrative author",
    "Run": "id kind started_at model model_calls input_tokens output_tokens cost",
    "Proposal": "verdict content reason quote question",
}
_CARDS = ("fact", "episode", "why", "rundiff")  # the records that have a macro of their own in views.html
_LIST_CELL_LENGTH, _TEXT_CELL_LENGTH = 200, 600  # characters


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, list | tuple):
        return shorten(", ".join(map(str, value)), _LIST_CELL_LENGTH)
    if isinstance(value, float):
        return f"{value:.3g}"
    return "" if value is None else shorten(str(value), _TEXT_CELL_LENGTH)


@cache
def templates(*packages: str) -> Environment:
    """Return the records' templates, together with those in the `templates` folders of `packages`."""

    def finalize(value: object) -> object:
        return printable(value) if type(value) is str else value

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "factstore.records")]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "text": as_text, "shorten": shorten}
    return environment


def macro(name: str, *arguments: object) -> Markup:
    """Render one macro of views.html."""
    return Markup(getattr(templates().get_template("views.html").module, name)(*arguments))


def with_style(body: Markup) -> str:
    return str(macro("frame", body))


def as_html(value: Any) -> str:
    if not isinstance(value, list):
        card = type(value).__name__.lower()
        return with_style(macro(card if card in _CARDS else "plain", value))
    if not value or not is_dataclass(value[0]):
        return with_style(macro("plain", value or "Nothing."))
    columns = _COLUMNS.get(type(value[0]).__name__, "").split() or [field.name for field in fields(value[0])]
    return with_style(macro("table", columns, value[:MOST_SHOWN], len(value)))
