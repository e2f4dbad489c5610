"""SIGKILL at a random moment of each operation, and a disk that fills at a random size."""

import resource
import signal
import sys
import time
from functools import partial

import operations
from factstore import FactStore, FactStoreError
from judging import FORK, differences, memory, new_store, started, unsound

REPORTED = 3  # the exit status of a process that got a FactStoreError


def kills(count, chance):
    def strike(seconds, _, run):
        process = started(run)
        time.sleep(chance.uniform(0, seconds))
        process.kill()
        return process, -signal.SIGKILL

    return _trials("kill in", count, strike)


def full_disks(count, chance):
    """A cap on the size of files stands in, since it needs no privilege."""

    def strike(_, size, run):
        room = int(chance.uniform(0.2, 1) * size)

        def capped():
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            try:
                run()
            except FactStoreError as error:
                sys.exit(REPORTED if "disk" in str(error) else str(error))

        return started(capped), REPORTED

    return _trials("full disk in", count, strike)


def _trials(title, count, strike):
    """A fault that came too late is judged too, and is not counted towards `count`."""
    for n, (name, kind) in enumerate(operations.ALL.items()):
        operation, start = kind(), new_store()
        operation.prepare(start)
        with operation.setting():
            operation.run(calm := new_store(start), int)
            began = time.perf_counter()
            started(operation.run, new_store(start), int).join()
            seconds, wanted = time.perf_counter() - began, memory(calm)
            left = len(range(n, count, len(operations.ALL)))
            while left:
                outcome = _trial(
                    operation, new_store(start), wanted, partial(strike, seconds, calm.stat().st_size)
                )
                left -= outcome["struck"]
                yield f"{title} {name}", outcome


def _trial(operation, db, wanted, strike):
    acknowledged, done = FORK.Pipe(duplex=False)
    process, status_if_struck = strike(lambda: operation.run(db, done.send))
    process.join()
    outcome = {"struck": process.exitcode == status_if_struck, "lost": []}
    if process.exitcode and not outcome["struck"]:
        outcome["unsound"] = "it crashed"
    else:
        may_be_absent = outcome["struck"] and isinstance(operation, operations.FirstOpen)
        outcome["unsound"] = unsound(db, may_be_absent=may_be_absent)
    while acknowledged.poll():
        with FactStore(db, read_only=True) as store:
            outcome["lost"] += [] if operation.holds(store, write := acknowledged.recv()) else [write]
    operation.run(db, int)
    return outcome | {
        "unlike calm": differences(memory(db), wanted) or operation.left_over(db) or unsound(db)
    }
