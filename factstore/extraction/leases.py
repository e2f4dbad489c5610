"""Claims on pending work, so that overlapping runs pay for nothing twice."""

import os
import socket
from datetime import timedelta
from functools import cache
from pathlib import Path

from factstore.storage import runs, work
from factstore.storage.database import Tx
from factstore.storage.work import Job

_GRACE = 120  # seconds past the longest that a model may take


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


def is_held(tx: Tx, job: Job) -> bool:
    """A claim lapses at its time, and at once if its process is known to be gone."""
    return bool(job.holder and job.held_until and job.held_until > tx.now() and not _has_died(job.holder))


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


def close_dead_runs(tx: Tx) -> None:
    for run, holder in runs.unfinished(tx):
        if _has_died(holder):
            runs.finish(tx, run, errors=["The run was killed. What it had not committed stayed pending."])


def is_extracting(tx: Tx) -> bool:
    """A process on another machine is known to be alive only by its claims."""
    here = [holder for _, holder in runs.unfinished(tx) if holder.startswith(f"{_machine()}:")]
    return not all(map(_has_died, here)) or any(is_held(tx, job) for job in work.claimed(tx))
