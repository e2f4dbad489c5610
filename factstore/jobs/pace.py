"""How fast a model works off the queue, and so how long the rest will take."""

import logging
from itertools import count
from time import monotonic

from factstore.jobs.run import RunContext
from factstore.records.text_form import rough_duration
from factstore.storage.database import Tx
from factstore.storage.tables import bookmarks, work

log = logging.getLogger("factstore")

_FIRST_WINDOWS = 3  # are timed before the first estimate
_WORTH_SAYING = 10  # seconds
_OVERHEAD = 4000  # what the instructions and the reply of a request cost, in characters of conversation


def _backlog(tx: Tx) -> int:
    return work.unread_characters(tx) + _OVERHEAD * (work.pending(tx) - work.parked(tx))


def seconds_left(tx: Tx, model: str | None) -> float | None:
    """Estimate the time for all that is pending, at the pace of the model's last run. None if it had none."""
    pace = (bookmarks.get(tx).paces or {}).get(model or "")
    return None if pace is None else pace * _backlog(tx)


def note_earlier_pace(context: RunContext) -> None:
    with context.db.read() as tx:
        seconds = seconds_left(tx, context.model)
    if seconds:
        context.notes.append(
            f"At its earlier pace, {context.model} needs {rough_duration(seconds)} for this."
        )


class Stopwatch:
    """Times a run against the shrinking of the queue, so that episodes, judging and `parallel` all count."""

    def __init__(self, context: RunContext) -> None:
        self._context, self._windows = context, count(1)
        with context.db.read() as tx:
            self._at_start = _backlog(tx)
        self._started = monotonic()

    def window_done(self) -> None:
        """After the first few windows, say how long the rest will take."""
        if next(self._windows) != _FIRST_WINDOWS:
            return
        pace, left = self._measure()
        if pace * left >= _WORTH_SAYING:
            note = (
                f"At the pace of its first calls, {self._context.model} needs {rough_duration(pace * left)} "
                "for the backlog. You can stop at any time, and the next run goes on from there."
            )
            self._context.notes.append(note)
            log.warning(note)

    def save(self) -> None:
        """Keep the pace for later estimates, unless a failure took up some of the time."""
        context = self._context
        pace, _ = self._measure()
        if pace and context.chain.answered and not context.chain.down:
            with context.db.write() as tx:
                bookmarks.change(tx, paces=(bookmarks.get(tx).paces or {}) | {context.model: pace})

    def _measure(self) -> tuple[float, int]:
        """Return the seconds for each character so far, or 0 if none was done, and the characters left."""
        with self._context.db.read() as tx:
            left = _backlog(tx)
        done = self._at_start - left
        return (monotonic() - self._started) / done if done > 0 else 0, left
