"""The options that give metadata, and that filter by it."""

import json
import re
from collections.abc import Sequence
from typing import Any

import click

_BOUNDS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}


def _value(text: str) -> Any:
    """Read JSON as JSON, and all else as text. A number that would lose its spelling, such as 1.10, is text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and str(value) != text else value


def _parsed(given: Sequence[str], signs: str, example: str) -> dict[str, Any] | None:
    """Return the keys and values. Several values for one key make a list, and several bounds a range."""
    found: dict[str, Any] = {}
    values: dict[str, list[Any]] = {}
    ranges: dict[str, dict[str, Any]] = {}
    for text in given:
        if isinstance(whole := _value(text), dict):
            found |= whole
        elif not (parts := re.fullmatch(rf"([^{{=<>!\s][^=<>!]*?) *({signs})(?!=) *(.*)", text, re.S)):
            raise click.BadParameter(
                f"{text!r:.60} cannot be read. Write it as {example}, or as a JSON object."
            )
        elif parts[2] == "=":
            values.setdefault(parts[1], []).append(_value(parts[3]))
        else:
            ranges.setdefault(parts[1], {})[_BOUNDS[parts[2]]] = _value(parts[3])
    for key in values.keys() & ranges.keys() | found.keys() & (values | ranges).keys():
        raise click.BadParameter(f"{key!r} is given in two ways. Keep one.")
    return found | {key: own if own[1:] else own[0] for key, own in values.items()} | ranges or None


metadata = click.option(
    "--metadata",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _, __, given: _parsed(given, "=", "plan=pro"),
    help="A key of your own with its value, for --where. Repeat it, or give a JSON object.",
)
where = click.option(
    "--where",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _, __, given: _parsed(given, "[<>]?=|[<>]", "plan=pro or 'seats>=5'"),
    help="Only with such metadata: plan=pro or 'seats>=5'. Repeat it, or give a JSON object.",
)
