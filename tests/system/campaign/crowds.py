"""Many processes on one store: sixteen from its first open on, and children forked after it was opened."""

import sys

from factstore import FactStore
from helpers import Model, note_services, services
from judging import FORK, differences, memory, new_store, started, unsound


def _work(store, n):
    """Each write is read back at once, among everyone else's."""
    for turn in range(5):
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
    for process in processes:
        process.join()
    with FactStore(calm := new_store()) as store:
        for n in range(workers):
            _work(store, n)
    found, wanted = memory(db), memory(calm)
    return {
        "struck": True,
        "unsound": unsound(db) or [process.exitcode for process in processes if process.exitcode],
        "lost": wanted.keys() - found.keys(),
        "unlike calm": differences(found, wanted),
    }


def _sixteen():
    db, ready = new_store(), FORK.Barrier(16)

    def worker(n):
        ready.wait()
        with FactStore(db) as store:
            _work(store, n)

    return _judged(db, [started(worker, n) for n in range(16)], 16)


def _forked():
    """The parent closes while its children write, which must not take the WAL from under them."""
    db, begun, closed = new_store(), FORK.Barrier(5), FORK.Event()

    def child(n):
        store.remember("Shared rule 0 holds", session=f"s{n}")
        begun.wait()
        closed.wait()
        _work(store, n)
        if n % 2:
            store.close()

    with FactStore(db) as store:
        _work(store, 0)
        children = [started(child, n) for n in range(1, 5)]
        begun.wait()
    closed.set()
    return _judged(db, children, 5)


def trials():
    yield "16 processes", _sixteen()
    yield "fork after open", _forked()
