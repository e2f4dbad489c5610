"""Shows results as JSON, for `--json`, MCP and the tools."""

import json
from dataclasses import is_dataclass
from datetime import datetime
from functools import partial
from typing import Any

from factstore.records.projects import InProject
from factstore.records.shown import Results, public_fields
from factstore.text.escaping import for_json


def _plain(value: Any) -> Any:
    if isinstance(value, InProject):
        return {"project": value.project, **_plain(value.result)}
    if is_dataclass(value):
        return {name: getattr(value, name) for name in public_fields(value)}
    return value.isoformat() if isinstance(value, datetime) else str(value)


def with_total(results: Results[Any]) -> dict[str, Any]:
    """Return a search's result with its total and its note, for which an array has no place."""
    return {"items": results, "total": results.total, "note": results.note}


def as_json(value: object, *, escaped: bool = False) -> str:
    """Return a result as JSON. With `escaped` it is indented and pure ASCII, for a terminal."""
    dump = partial(json.dumps, default=_plain, ensure_ascii=escaped, indent=2 if escaped else None)
    try:
        return for_json(dump(value, allow_nan=False))
    except ValueError:  # JSON has no such number, so it becomes the string "Infinity"
        return for_json(dump(json.loads(dump(value), parse_constant=str)))
