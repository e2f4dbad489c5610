"""What records share: showing themselves, and the list that holds them."""

from dataclasses import fields
from typing import Any, Literal, SupportsIndex, TypeVar, overload

from factstore.records.frame_form import records_as_frame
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

    total: int | None = None  # of a search that was asked for it: the matches on all pages
    note: str | None = None  # of a search: why the embedder was not used

    __repr__ = Shown.__str__

    @overload
    def __getitem__(self, index: SupportsIndex) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> "Results[T]": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "T | Results[T]":
        return Results(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def to_pandas(self) -> Any:
        """Return a data frame with a row for each record and a column for each field.

        Raises:
            FactStoreError: The `notebook` extra is not installed.
        """
        return records_as_frame(self)
