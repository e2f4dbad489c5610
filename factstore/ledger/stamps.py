"""Corrects the times of events that come from an export or an older store, and were stamped ahead."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from factstore.clock import EARLIEST, just_after

Times = tuple[datetime, datetime]  # when an event was said, and when it was recorded

# A direct call that contests a time ahead is stamped microseconds after it, and has to stay after it.
_FOLLOWS_WITHIN = timedelta(milliseconds=1)


def said_by_then(events: Iterable[Times]) -> dict[Times, datetime]:
    """Return when each event counts as said: no later than it was recorded."""
    counted: dict[Times, datetime] = {}
    previous = previous_counted = EARLIEST
    for said, recorded in sorted(set(events)):
        follows = said - previous < _FOLLOWS_WITHIN
        latest = max(recorded, just_after(previous_counted)) if follows else recorded
        previous, previous_counted = said, min(said, latest)
        counted[said, recorded] = previous_counted
    return counted
