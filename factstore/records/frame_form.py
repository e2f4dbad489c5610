"""Shows results as pandas data frames."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from factstore.errors import needs_extra

_TIME = "datetime64[us, UTC]"
_CATEGORIES = ("section", "status", "role", "kind", "verdict", "agent", "outcome")
# A field's type, and its column's: as it is, and where it may be None.
_COLUMN_TYPES: dict[object, tuple[str, str]] = {
    datetime: (_TIME, _TIME),
    bool: ("bool", "boolean"),
    int: ("int64", "Int64"),
    float: ("float64", "float64"),
}


def rows_as_frame(rows: Sequence[Sequence[object]], columns: Mapping[str, object]) -> Any:
    """Return a frame whose columns have the given Python types, whatever the rows hold, and with no rows too."""
    frame = _pandas().DataFrame(rows, columns=list(columns), dtype=object)
    types = {name: _column_type(name, type_) for name, type_ in columns.items()}
    return frame.astype(types).infer_objects()  # text gets the type that is usual in this version of pandas


def query_as_frame(rows: Sequence[Sequence[object]], columns: Sequence[str]) -> Any:
    """Return the result of a query. The views give the times in their `_at` columns as text."""
    frame = _pandas().DataFrame(rows, columns=columns)
    for n, name in enumerate(columns):  # by place, since a join can repeat a name
        if name.endswith("_at") and all(row[n] is None or _is_a_time(row[n]) for row in rows):
            frame.isetitem(n, _pandas().Series([row[n] for row in rows], dtype=_TIME))
    return frame


def _column_type(name: str, type_: object) -> str:
    if name in _CATEGORIES:
        return "category"
    types = set(get_args(type_)) if get_origin(type_) in (Union, UnionType) else {type_}
    first, *others = types - {NoneType}
    return _COLUMN_TYPES[first][NoneType in types] if first in _COLUMN_TYPES and not others else "object"


def _is_a_time(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(datetime.fromisoformat(value))
    except ValueError:
        return False


def _pandas() -> Any:
    with needs_extra("notebook"):
        import pandas
    return pandas
