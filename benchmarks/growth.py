"""Times a write in a large store against one in a small store, and to a fact with a history against a fresh one.

python benchmarks/growth.py DATA

Times are of the processor, but for one that includes the wait for the disk. The large store is built once, and kept.
"""

import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from factstore import FactStore
from factstore.testing import ScriptedModel
from measure import compare, fact_texts, interleaved, kept, remember_all, word_vector

SIZES, EVENTS, ROUNDS = (1000, 100_000), 1000, 101
TEXTS = fact_texts(sys.argv[1], max(SIZES) + 2 * ROUNDS)


def opened(path):
    return FactStore(path, project=Path(path).parent, embedder=lambda texts: list(map(word_vector, texts)))


def fill(size, path):
    with opened(path) as store:
        remember_all(store, ((text, "Architecture") for text in TEXTS[:size]))
        store.recall("Make the vectors")


def show(title, write, subjects, rounds=ROUNDS, clock=time.process_time):
    contenders = {name: partial(write, subject) for name, subject in subjects.items()}
    compare(title, interleaved(contenders, rounds, clock), next(iter(subjects)))


def by_size(folder):
    stores = {
        f"{size:,} facts": opened(shutil.copy(kept(f"{size}.db", partial(fill, size)), folder))
        for size in SIZES
    }
    ids = {store: [fact.id for fact in store.facts(limit=ROUNDS)] for store in stores.values()}
    show("A new fact", lambda store, n: store.remember(TEXTS[-1 - n]), stores)
    show(
        "A new fact, elapsed",
        lambda store, n: store.remember(TEXTS[-1 - ROUNDS - n]),
        stores,
        clock=time.perf_counter,
    )
    show("A repeat", lambda store, n: store.remember(TEXTS[n]), stores)
    show("A new version", lambda store, n: store.supersede(ids[store][n], f"{TEXTS[n]} again"), stores)
    show("Archiving", lambda store, n: store.archive(ids[store][n]), stores)


def by_history(folder):
    store = opened(folder / "history.db")
    fresh = [f"Service s{n} listens on port {n}" for n in range(ROUNDS)]
    often = "Invoices are never deleted"
    remember_all(store, ((text, "Architecture") for text in fresh + [often] * EVENTS))
    texts = {"fresh": fresh, f"{EVENTS:,} events": [often] * ROUNDS}
    show("A repeat", lambda said, n: store.remember(said[n]), texts)

    def learn(said, n):
        store.ingest([{"role": "user", "content": said[n]}], session=f"{said[n]} {n}")
        model = ScriptedModel({"type": "observe", "content": said[n], "quote": said[n]})
        assert store.extract(model).reinforced == 1

    show("A repeat that is extracted", learn, texts, rounds=21)
    ids = {name: [store.remember(text).id for text in said] for name, said in texts.items()}
    show("Pinning", lambda own, n: store.pin(own[n]), ids, rounds=21)

    versions = [store.remember("The build is number 0").id]
    for n in range(1, EVENTS // 2):  # each is stated, and supersedes the last
        versions.append(store.supersede(versions[-1], f"The build is number {n}").id)
    firsts = [store.remember(f"Queue q{n} has one worker").id for n in range(ROUNDS)]

    def replace_last(own, n):
        last = own.pop()
        new = store.supersede(last, f"What follows {last}")
        own.insert(len(own) if own is versions else 0, new.id)

    show("A new version", replace_last, {"fresh": firsts, f"{EVENTS:,} events": versions})


with tempfile.TemporaryDirectory() as scratch:
    by_history(Path(scratch))
    by_size(Path(scratch))
