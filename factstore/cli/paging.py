"""The options of a command that lists things."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from factstore.cli.common import Call, say
from factstore.records import Results
from factstore.records.json_form import with_total


@dataclass(frozen=True, slots=True)
class Page:
    """The part of a list that was asked for."""

    arguments: dict[str, Any]  # for the method: those of `limit` and `offset` that were given
    total: bool

    @property
    def is_given(self) -> bool:
        return bool(self.arguments or self.total)

    def refuse(self) -> None:
        if self.is_given:
            raise click.UsageError("--limit, --offset and --total are for listing. Leave them out.")

    def show(self, call: Call, found: Results[Any], empty: str) -> None:
        call.show(
            with_total(found) if call.json and self.total else found, empty="" if found.total else empty
        )
        if found.total and not call.json and (self.total or len(found) < found.total):
            say(f"{len(found):,} of {found.total:,}.")


def paged(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and give them to the command as `page`."""

    @click.option("--limit", type=click.IntRange(1, 10**9), help="List at most so many.")
    @click.option("--offset", type=click.IntRange(0, 10**9), help="Skip so many.")
    @click.option("--total", is_flag=True, help="Count all of them too. --json then prints an object.")
    @functools.wraps(function)
    def run(call: Call, total: bool, **arguments: Any) -> None:
        given = {name: n for name in ("limit", "offset") if (n := arguments.pop(name)) is not None}
        function(call, page=Page(given, total), **arguments)

    return run
