"""Results from several projects."""

from dataclasses import dataclass
from datetime import datetime
from textwrap import indent
from typing import Generic, TypeVar

from factstore.records.text_form import as_text, lines, utc_time
from factstore.text.normalise import counted

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class InProject(Generic[T]):
    """A result, and the project that it is from. In JSON it is the result with one more key."""

    project: str  # the project's root
    result: T


@as_text.register(InProject)
def _in_project(found: InProject[object]) -> str:
    text = as_text(found.result)
    return lines(found.project, indent(text, "  ")) if "\n" in text else f"{found.project}  {text}"


@dataclass(frozen=True, slots=True)
class Health:
    """How a project's learning is going."""

    facts: int  # the active ones
    pending: int  # as in `Report`
    last_run_at: datetime | None  # when the last extraction began
    problems: list[str]  # as in `StoreStatus`


@as_text.register
def _health(health: Health) -> str:
    run = f"last run {utc_time(health.last_run_at)}" if health.last_run_at else "no run yet"
    state = counted(len(health.problems), "problem") if health.problems else "ok"
    return lines(
        f"{state}: {counted(health.facts, 'fact')}, {health.pending:,} pending, {run}", *health.problems
    )
