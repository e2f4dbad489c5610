"""Pairs each tool call with its result. No id that ties the two is stored. Pure."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from factstore.storage.tables.activity import Traffic


class Pair(NamedTuple):
    """A call and its result. A transcript may lack either."""

    call: Traffic | None
    result: Traffic | None  # where a format records no results, an edit's call stands for its result
    remark: str = ""  # what the assistant said just before it


def pairs(traffic: Iterable[Traffic]) -> Iterator[Pair]:
    """Calls that were made together are answered in their order."""
    waiting: dict[str | None, deque[Traffic]] = defaultdict(deque)
    remark, previous = "", ""
    for row in traffic:
        if row.kind == "prose":
            remark = row.text
        elif row.kind == "call":
            if previous == "result":
                yield from _unanswered(waiting)
                waiting.clear()
            waiting[row.name].append(row)
        if row.kind == "result" or row.files:
            yield Pair(waiting[row.name].popleft() if waiting[row.name] else None, row, remark)
            remark = ""
        previous = row.kind
    yield from _unanswered(waiting)


def _unanswered(waiting: dict[str | None, deque[Traffic]]) -> Iterator[Pair]:
    return (Pair(call, None) for calls in waiting.values() for call in calls)
