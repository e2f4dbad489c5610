"""Claims on pending work, so that overlapping runs pay for nothing twice."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from pathlib import Path

from factstore.storage.database import Tx
from factstore.storage.tables import runs, work
from factstore.storage.tables.work import Job

_GRACE = 120  # seconds past the longest that a model may take
_TRUSTED = timedelta(minutes=30)

_alive: set[str] = set()  # the runs of this process


@cache
def _machine() -> str:
    """Containers can share a host name, but not a view of process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else ''}"


def this_process() -> str:
    return f"{_machine()}:{os.getpid()}"


def _has_died(holder: str) -> bool:
    machine, _, process = holder.rpartition(":")
    if machine != _machine() or os.name != "posix":
        return False
    try:
        os.kill(int(process), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@contextmanager
def alive(run: str) -> Iterator[None]:
    _alive.add(run)
    try:
        yield
    finally:
        _alive.remove(run)


def _is_over(holder: str, run: str | None) -> bool:
    """A run of this process can end without a trace in the store, when the store is out of reach."""
    return run not in _alive if holder == this_process() else _has_died(holder)


def is_held(tx: Tx, job: Job) -> bool:
    """A claim lapses at its time, and at once if its run is known to be over."""
    return bool(
        job.holder and job.held_until and job.held_until > tx.now() and not _is_over(job.holder, job.run)
    )


def hold(tx: Tx, job: Job, run: str, seconds: float) -> None:
    until = tx.now() + timedelta(seconds=seconds + _GRACE)
    work.change(tx, job.id, run=run, holder=this_process(), held_until=until)


def release(tx: Tx, job: Job, run: str) -> Job | None:
    """Give up the claim. Returns the job as it now is, or None if another run has taken it over."""
    held = work.get(tx, job.id)
    if held is None or held.run != run or held.holder is None:
        return None
    work.change(tx, job.id, holder=None, held_until=None)
    return held


def release_all(tx: Tx, run: str) -> None:
    """A connection that broke as a claim was committed leaves one that its run knows nothing of."""
    for job in work.claimed(tx):
        release(tx, job, run)


def revoke_all(tx: Tx) -> None:
    """Drop every claim, so that no reply to a request that is now out of date is applied. The work is asked anew."""
    for job in work.claimed(tx):
        work.change(tx, job.id, run=None, holder=None, held_until=None)


def is_running(tx: Tx, run: str) -> bool:
    """A run on another machine, or an old one of another process, is known to be alive only by its claims."""
    claims = any(job.run == run and is_held(tx, job) for job in work.claimed(tx))
    return claims or any(
        run in _alive or (started_at > tx.clock() - _TRUSTED and not _is_over(holder, run))
        for id, holder, started_at in runs.unfinished(tx)
        if id == run
    )


def close_dead_runs(tx: Tx) -> None:
    for run, holder, _ in runs.unfinished(tx):
        if _is_over(holder, run):
            release_all(tx, run)
            runs.finish(tx, run, errors=["The run was cut off. What it had not committed stayed pending."])


def is_extracting(tx: Tx) -> bool:
    """A run on another machine, or an old one of another process, is known to be alive only by its claims."""
    recently = tx.clock() - _TRUSTED
    return any(is_held(tx, job) for job in work.claimed(tx)) or any(
        run in _alive
        or (holder.startswith(f"{_machine()}:") and started_at > recently and not _is_over(holder, run))
        for run, holder, started_at in runs.unfinished(tx)
    )
