"""What records share: showing themselves, and the list that holds them."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any, Literal, SupportsIndex, TypeVar, get_type_hints, overload

from factstore.errors import BadInputError
from factstore.records.frame_form import rows_as_frame
from factstore.records.text_form import for_a_terminal

PRIVATE = {"private": True}  # marks a field that only factstore uses, and that JSON leaves out
SearchMode = Literal["words", "meaning", "both"]
T = TypeVar("T")


def public_fields(record: Any) -> list[str]:
    return [each.name for each in fields(record) if each.metadata != PRIVATE]


class Shown:
    """Makes a record show as HTML in a notebook, and as plain text in a terminal."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from factstore.records.html_form import as_html  # loads jinja2

        return as_html(self)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def __str__(self) -> str:
        return for_a_terminal(self)


class Results(Shown, list[T]):
    """A list of records. A slice of it is a `Results` too."""

    total: int | None = None  # the items on all pages; a search counts them only if it is asked to
    note: str | None = None  # of a search: why the embedder was not used
    _record: type[T] | None = None  # gives the columns where there is no item to go by

    __repr__ = Shown.__str__

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Results[T]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "T | Results[T]":
        if isinstance(index, slice):
            return results_of(self._record, super().__getitem__(index))
        return super().__getitem__(index)

    def to_pandas(self) -> Any:
        """Return a data frame with a row for each record and a column for each field.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
        record = type(self[0]) if self else self._record
        if record is None or not is_dataclass(record):
            return rows_as_frame([[item] for item in self], {"value": record or object})
        types, names = get_type_hints(record), public_fields(record)
        rows = [[getattr(item, name) for name in names] for item in self]
        return rows_as_frame(rows, {name: types[name] for name in names})


def check_page(limit: int | None, offset: int) -> None:
    if offset < 0 or (limit or 0) < 0:
        raise BadInputError("Neither `limit` nor `offset` can be negative. Use 0 or more.")


def page_of(results: Results[T], limit: int | None, offset: int) -> Results[T]:
    """Cut a page out of a whole list, whose length becomes the page's `total`."""
    check_page(limit, offset)
    page = results[offset:][:limit]
    page.total = len(results)
    return page


def results_of(record: type[T] | None, items: Iterable[T]) -> Results[T]:
    """Return the items as a `Results` whose data frame has the record's columns, even if there are no items."""
    results = items if isinstance(items, Results) else Results(items)
    results._record = record
    return results
