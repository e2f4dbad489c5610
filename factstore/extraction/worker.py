"""Extraction in the background, for every scope of a store."""

import contextvars
import logging
import threading
import time
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, Self

from factstore.extraction.options import ExtractOptions
from factstore.extraction.run import extract
from factstore.runtime import Runtime
from factstore.storage.tables import scopes
from factstore.storage.tables.work import ENOUGH

log = logging.getLogger("factstore")

_SESSIONS_A_TURN = 2
_FIRST_REST, _LONGEST_REST = (
    30,
    6 * 3600,
)  # seconds that a session rests after a turn that failed or did nothing


class _Rest(NamedTuple):
    grown_at: datetime  # more talk ends the rest
    seconds: float
    until: float


class Worker:
    """The thread that `store.worker()` starts.

    Scopes take turns of a few windows each, so that one user's backlog does not hold up another's.
    """

    def __init__(self, runtime: Runtime, options: ExtractOptions, idle: float) -> None:
        self._runtime, self._options, self._idle = runtime, options, idle
        self._closing, self._cancel = threading.Event(), threading.Event()
        self._rests: dict[tuple[str, str], _Rest] = {}
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._run], name="factstore worker", daemon=True
        )
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.close(finish=error is None)

    def close(self, *, finish: bool = True) -> None:
        """Stop the worker, and wait for its thread to end.

        Args:
            finish: First do all that is pending. If false, end the call in flight and leave the rest pending.
        """
        if not finish:
            self._cancel.set()
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._cancel.is_set():
            closing = self._closing.is_set()
            try:
                busy = self._round(closing)
            except Exception:
                log.exception("The background extraction failed. Its work stays pending.")
                busy = False
                self._closing.wait(_FIRST_REST)
            if closing and not busy:
                return
            self._closing.wait(0 if busy else min(1, self._idle / 2 + 0.01))

    def _round(self, closing: bool) -> bool:
        """Give a turn to each scope that has a session due. Return whether there was any."""
        with self._runtime.db.read() as tx:
            waiting, now = scopes.waiting(tx), tx.now()
        self._rests = {key: self._rests[key] for row in waiting if (key := (row[0], row[1])) in self._rests}
        due: dict[str, dict[str, datetime]] = defaultdict(dict)
        for scope, session, size, grown_at in sorted(waiting, key=lambda row: row[3]):
            rest = self._rests.get((scope, session))
            resting = rest and rest.grown_at == grown_at and time.monotonic() < rest.until
            ready = closing or (size >= ENOUGH and not rest) or (now - grown_at).total_seconds() >= self._idle
            if ready and not resting and len(due[scope]) < _SESSIONS_A_TURN:
                due[scope][session] = grown_at
        for scope, sessions in due.items():
            if not self._cancel.is_set():
                self._turn(scope, sessions)
        return bool(due)

    def _turn(self, scope: str, sessions: dict[str, datetime]) -> None:
        report = extract(
            self._runtime.scoped(scope), replace(self._options, turn=list(sessions)), self._cancel
        )
        for error in report.errors if not self._cancel.is_set() else ():
            log.warning("Scope %s: %s", scope, error)
        for session, grown_at in sessions.items():
            rest = self._rests.pop((scope, session), None)
            if report.errors or not report.model_calls:
                seconds = min(rest.seconds * 2, _LONGEST_REST) if rest else _FIRST_REST
                self._rests[scope, session] = _Rest(grown_at, seconds, time.monotonic() + seconds)
