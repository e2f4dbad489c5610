"""Shows results as pandas data frames."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from factstore.errors import needs_extra

_COLUMN_TYPES = {
    **dict.fromkeys(("section", "status", "role", "kind", "verdict", "agent"), "category"),
    **dict.fromkeys(("model_calls", "input_tokens", "output_tokens"), "Int64"),
    **dict.fromkeys(("cost", "score"), "float64"),
}


def records_as_frame(records: Sequence[Any]) -> Any:
    if not records or not is_dataclass(records[0]):
        return _pandas().DataFrame({"value": records} if records else {})
    names = [field.name for field in fields(records[0])]
    frame = _pandas().DataFrame({name: [getattr(record, name) for record in records] for name in names})
    types = _COLUMN_TYPES | {name: "datetime64[us, UTC]" for name in names if name.endswith("_at")}
    return frame.astype({name: types[name] for name in names if name in types})


def rows_as_frame(rows: Sequence[Sequence[object]], columns: Sequence[str]) -> Any:
    return _pandas().DataFrame(rows, columns=columns)


def _pandas() -> Any:
    with needs_extra("notebook"):
        import pandas
    return pandas
