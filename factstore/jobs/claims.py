"""Claims on pending work, so that overlapping runs pay for nothing twice."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from factstore.storage.database import Tx
from factstore.storage.tables import runs, work
from factstore.storage.tables.work import Job

_GRACE = 120  # seconds past the longest that a model may take
# A process id can be reused, so a run that is older than this counts as running only while it has a claim.
_TRUSTED = timedelta(minutes=30)

_alive: set[str] = set()  # the runs of this process


@cache
def _machine() -> str:
    """Name the host and its space of process ids, since containers can share a host name."""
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
    """Mark a run of this process as running, for the length of the block."""
    _alive.add(run)
    try:
        yield
    finally:
        _alive.remove(run)


def _is_over(holder: str, run: str | None) -> bool:
    """Whether the run is known to have ended, even if it could not record that in the store."""
    return run not in _alive if holder == this_process() else _has_died(holder)


def is_held(tx: Tx, job: Job) -> bool:
    """Whether the job has a claim that has not expired, by a run that is not known to be over."""
    return bool(
        job.holder and job.held_until and job.held_until > tx.now() and not _is_over(job.holder, job.run)
    )


def hold(tx: Tx, job: Job, run: str, seconds: float) -> None:
    """Claim the job for a call that may take `seconds`."""
    until = tx.now() + timedelta(seconds=seconds + _GRACE)
    work.change(tx, job.id, run=run, holder=this_process(), held_until=until)


def release(tx: Tx, job: Job, run: str) -> Job | None:
    """Give up the claim. Return the job as it now is, or None if the run no longer has the claim."""
    held = work.get(tx, job.id)
    if held is None or held.run != run or held.holder is None:
        return None
    work.change(tx, job.id, holder=None, held_until=None)
    return held


def offer_again(tx: Tx, job: Job) -> None:
    """Let the run that has just released the job pick it again. A run otherwise tries each job once."""
    work.change(tx, job.id, run=None)


def release_all(tx: Tx, run: str) -> None:
    """Give up all of a run's claims, even one that it does not know of because its connection broke."""
    for job in work.claimed(tx):
        release(tx, job, run)


def revoke_all(tx: Tx) -> None:
    """Drop every claim, so that replies to requests that are now out of date are not applied."""
    for job in work.claimed(tx):
        work.change(tx, job.id, run=None, holder=None, held_until=None)


def _seems_alive(tx: Tx, run: str, holder: str, started_at: datetime) -> bool:
    return run in _alive or (started_at > tx.clock() - _TRUSTED and not _is_over(holder, run))


def is_running(tx: Tx, run: str) -> bool:
    """Whether the run may still write. A recent one on another machine is taken to be running."""
    claims = any(job.run == run and is_held(tx, job) for job in work.claimed(tx))
    return claims or any(
        _seems_alive(tx, run, holder, started_at)
        for id, holder, started_at in runs.unfinished(tx)
        if id == run
    )


def close_dead_runs(tx: Tx) -> None:
    for run, holder, _ in runs.unfinished(tx):
        if _is_over(holder, run):
            release_all(tx, run)
            runs.finish(tx, run, errors=["The run was cut off. What it had not committed stayed pending."])


def is_extracting(tx: Tx) -> bool:
    """Whether any run is at work in the scope. One on another machine counts only while it has a claim."""
    return any(is_held(tx, job) for job in work.claimed(tx)) or any(
        holder.startswith(f"{_machine()}:") and _seems_alive(tx, run, holder, started_at)
        for run, holder, started_at in runs.unfinished(tx)
    )
