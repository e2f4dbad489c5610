"""Times `recall` with a `where` against the same call without one.

python benchmarks/filters.py DATA [SIZE] [POSTGRESQL_URL]
"""

import sys
import time
from tempfile import TemporaryDirectory

from factstore import FactStore
from factstore.ledger.writer import Details, Ledger
from factstore.storage.tables import runs
from factstore.store import runtime_of
from measure import compare, fact_texts, interleaved, scratch_store, word_vector

ROUNDS = 40
FILTERS = {
    "none": None,
    "1% by a value": {"team": "team-7"},
    "1% by a range": {"rank": {"gte": 500, "lt": 510}},
    "1% by two keys": {"region": 3, "rank": {"lt": 100}},
    "50%": {"region": [0, 1, 2, 3, 4]},
}

size, server = int(sys.argv[2]) if sys.argv[2:] else 100_000, sys.argv[3] if sys.argv[3:] else None
texts = fact_texts(sys.argv[1], size + ROUNDS)
queries = [" ".join(text.split()[2:9]) for text in texts[size:]]

with (
    TemporaryDirectory() as folder,  # in a repository, `recall` would look for the files that the facts name
    scratch_store(server) as db,
    FactStore(db, project=folder, embedder=lambda texts: list(map(word_vector, texts))) as store,
):
    with runtime_of(store).db.write() as tx:
        ledger = Ledger(tx, runs.single(tx, "remember"))
        for n, text in enumerate(texts[:size]):
            metadata = {"team": f"team-{n % 100}", "region": n % 10, "rank": n % 1000}
            ledger.stating(Details(metadata=metadata)).state(text, "Decisions")
    store.recall("makes the vectors")
    for mode in ("both", "words"):
        calls = {
            name: lambda n, where=where, mode=mode: store.recall(queries[n], mode=mode, where=where)
            for name, where in FILTERS.items()
        }
        compare(
            f"{size:,} facts, by {mode}",
            interleaved(calls, ROUNDS, time.perf_counter if server else time.process_time),
            "none",
        )
