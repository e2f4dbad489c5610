"""Many processes on one store: some from its first open on, and children forked after it was opened."""

import sys

from checks import Outcome, differences, memory
from factstore import FactStore
from helpers import Model, note_services, services
from scenes import FORK, blank, empty, exit_status, started


def _work(store, n):
    """Each write is read back at once, among everyone else's."""
    for turn in range(3):
        fact = store.remember(f"Shared rule {turn} holds", session=f"s{n}")
        own = store.remember(f"Worker w{n} finished step t{turn}")
        if (
            own not in store.recall(f"w{n} t{turn}")
            or store.get(fact.id).reinforcements < fact.reinforcements
        ):
            sys.exit("a write could not be read back")
    store.ingest(services(2, start=2 * n), f"s{n}")
    store.extract(Model(note_services))
    store.context("rule")
    store.exchange.export()


def _judged(db, processes, workers):
    crashes = [f"A process ended with {status}." for status in map(exit_status, processes) if status]
    found = memory(db)
    with FactStore(calm := blank().enter()) as store:
        for n in range(workers):
            _work(store, n)
    wanted = memory(calm)
    lost = [str(key) for key in wanted if key not in found]
    return Outcome(found["faults"] + crashes, lost, differences(found, wanted))


def at_once(workers):
    db, ready = empty(), FORK.Barrier(workers)

    def worker(n):
        ready.wait()
        with FactStore(db) as store:
            _work(store, n)

    return _judged(db, [started(worker, n) for n in range(workers)], workers)


def forked(workers):
    """The parent closes while its children write, which must not take the WAL from under them."""
    db, begun, closed = blank().enter(), FORK.Barrier(workers), FORK.Event()

    def child(n):
        store.remember("Shared rule 0 holds", session=f"s{n}")
        begun.wait()
        closed.wait()
        _work(store, n)
        if n % 2:
            store.close()

    with FactStore(db) as store:
        _work(store, 0)
        children = [started(child, n) for n in range(1, workers)]
        begun.wait()
    closed.set()
    return _judged(db, children, workers)
