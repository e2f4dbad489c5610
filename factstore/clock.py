"""The process's clock."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], datetime]

EARLIEST = datetime.min.replace(tzinfo=UTC)
LATEST = datetime.max.replace(tzinfo=UTC)
TICK = timedelta(microseconds=1)
_clock = threading.Lock()
_latest = EARLIEST


def now() -> datetime:
    """Return the time, strictly later at each call, so that a coarse clock cannot reorder two writes."""
    global _latest
    with _clock:
        _latest = max(datetime.now(UTC), _latest + TICK)
        return _latest


def local_offset(time: datetime) -> timedelta:
    """Return this machine's offset from UTC at that time."""
    try:
        return time.astimezone().utcoffset() or timedelta()
    except (OverflowError, ValueError, OSError):  # the system knows no zone that far back
        return timedelta()


def just_after(time: datetime) -> datetime:
    """Return the next microsecond, or the same time at the very end of the calendar."""
    return min(time, LATEST - TICK) + TICK
