"""One trial: a fault interrupts an operation, the store is checked, and the operation is run again."""

import logging
import re
import signal
import sys
import warnings
from contextlib import suppress
from functools import cache
from itertools import count
from random import Random
from typing import NamedTuple

from checks import Outcome, differences, memory, unsound
from factstore import FactStore, FactStoreError, NotFoundError
from faults import DroppedConnection, OnSQLite
from operations import FirstOpen, Operation
from scenes import FORK, Scene, ServerScene, blank, exit_status, started

_KILLED = (-signal.SIGKILL, -signal.SIGALRM)
_STRUCK = "struck"
_MOST_DRAWS = 30


class Rehearsal(NamedTuple):
    """An operation, and how it goes without a fault."""

    operation: Operation
    scene: Scene
    steps: list[str]
    calm: dict


@cache
def rehearsed(kind, *, on_server):
    operation, steps = kind(), []
    if on_server:
        scene, watcher = ServerScene(operation.prepare), DroppedConnection
    else:
        scene, watcher = Scene(operation.prepare, blank() if operation.starts_current else None), OnSQLite
    with watcher(Random(0), None).watching(scene.enter(), steps.append) as db:
        operation.run(db)
    return Rehearsal(operation, scene, steps, memory(scene.db))


def trial(fault_kind, kind, share, chance):
    """Strike when that `share` of the steps is done. If that has no effect, judge it too, and draw again."""
    rehearsal = rehearsed(kind, on_server=fault_kind is DroppedConnection)
    for _ in range(_MOST_DRAWS):
        struck, outcome = _attempt(rehearsal, fault_kind, share, Random(chance.random()))
        if struck or any(outcome):
            return outcome
        share = chance.random()
    raise AssertionError("The fault never took effect.")


def _attempt(rehearsal, fault_kind, share, chance):
    operation, db = rehearsal.operation, rehearsal.scene.enter()
    inbox, outbox = FORK.Pipe(duplex=False)
    fault = fault_kind(chance, lambda: outbox.send(_STRUCK))
    status = exit_status(started(_suffer, fault, rehearsal, share, outbox.send))
    heard = {inbox.recv() for _ in iter(inbox.poll, False)}
    returned = sorted(heard - {_STRUCK})
    faults, lost = [] if status in (0, *_KILLED) else [f"The process ended with {status}."], []
    try:
        with FactStore(db, read_only=True) as store:
            faults += unsound(store)
            lost = [f"write {n}" for n in returned if not operation.holds(store, n)]
    except NotFoundError as error:
        if returned or not isinstance(operation, FirstOpen):
            lost = [str(error)]
    operation.run(db)
    unlike = differences(memory(db), rehearsal.calm) + operation.left_over(db)
    return _STRUCK in heard or status in _KILLED, Outcome(faults, lost, unlike)


def _suffer(fault, rehearsal, share, tell):
    """In a process of its own. Any error but factstore's is a crash, in the worker's log too."""
    matches = re.compile(fault.at).match
    chosen, numbers = int(share * sum(bool(matches(name)) for name in rehearsal.steps)), count()
    logged = []

    def step(name):
        if matches(name) and next(numbers) == chosen:
            fault.strike()

    warnings.filterwarnings("ignore", "Memory .* follow git")
    logging.getLogger("factstore").addFilter(
        lambda record: record.exc_info and logged.append(record.exc_info[1])
    )
    with fault.watching(rehearsal.scene.db, step) as db, suppress(FactStoreError):
        rehearsal.operation.run(db, tell, lock_timeout=fault.lock_timeout)
    if crashes := [error for error in logged if not isinstance(error, FactStoreError)]:
        sys.exit(repr(crashes))
