"""Results as HTML and as data frames."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from factstore.errors import needs_extra
from factstore.records import Table
from factstore.records.text_form import MOST_SHOWN, as_text
from factstore.text.escaping import printable
from factstore.text.normalise import shorten

# A list's table has these of its records' fields.
_COLUMNS = {
    "Fact": "content section status reinforcements said_at id",
    "Hit": "excerpt role said_at session score id",
    "Episode": "ended_at title narrative author",
    "Run": "id kind started_at model model_calls input_tokens output_tokens cost",
    "Proposal": "verdict content reason quote",
}


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, list | tuple):
        return shorten(", ".join(map(str, value)), 200)
    return "" if value is None else f"{value:.3g}" if isinstance(value, float) else shorten(str(value), 600)


@cache
def templates() -> Environment:
    def finalize(value: object) -> object:
        return printable(value) if type(value) is str else value

    loader = PackageLoader("factstore.records")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "text": as_text, "shorten": shorten}
    return environment


def macro(name: str, *arguments: object) -> Markup:
    return Markup(getattr(templates().get_template("views.html").module, name)(*arguments))


def framed(body: Markup) -> str:
    return str(macro("frame", body))


def as_html(value: Any) -> str:
    if not isinstance(value, list):
        card = type(value).__name__.lower()
        return framed(macro(card if card in ("fact", "episode", "why", "rundiff") else "plain", value))
    if not value or not is_dataclass(value[0]):
        return framed(macro("plain", value or "Nothing."))
    columns = _COLUMNS.get(type(value[0]).__name__, "").split() or [field.name for field in fields(value[0])]
    return framed(macro("table", columns, value[:MOST_SHOWN], len(value)))


def as_frame(records: Sequence[Any]) -> Any:
    with needs_extra("notebook"):
        import pandas as pd

    if not records or not is_dataclass(records[0]):
        return pd.DataFrame({"value": records} if records else {})
    frame = pd.DataFrame(
        {field.name: [getattr(record, field.name) for record in records] for field in fields(records[0])}
    )
    types = dict.fromkeys(("section", "status", "role", "kind", "verdict", "agent"), "category")
    types |= {
        "model_calls": "Int64",
        "input_tokens": "Int64",
        "output_tokens": "Int64",
        "cost": "float64",
        "score": "float64",
    }
    types |= {str(name): "datetime64[us, UTC]" for name in frame if str(name).endswith("_at")}
    return frame.astype({name: type_ for name, type_ in types.items() if name in frame})


def table_as_frame(table: Table) -> Any:
    with needs_extra("notebook"):
        import pandas as pd

    return pd.DataFrame(table.rows, columns=table.columns)
