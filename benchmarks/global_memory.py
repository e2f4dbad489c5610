"""Times `context` and each hook on a project of 10,000 facts, with no global store and with one of 1,000 facts.

python benchmarks/global_memory.py DATA

Both stores are made of the same real facts, so most queries match in both. Times are of the processor.
"""

import os
import sys
import tempfile
import time
from itertools import cycle, islice

from factstore import FactStore
from hook_cases import Comparison
from measure import compare, fact_texts, interleaved, remember_all, rows

SIDES = ("without", "with")


with tempfile.TemporaryDirectory() as folder:
    real = [row for row in rows("omegon-facts.jsonl") if row["_type"] == "fact"]
    facts = [(f"{r['content'][:120]} ({n})", r["section"]) for n, r in enumerate(islice(cycle(real), 10_000))]
    prompts = [row["text"] for row in rows("prompts.jsonl")][::50]
    os.environ["XDG_DATA_HOME"] = f"{folder}/with"
    with (
        FactStore(project=folder, embedder="none") as store,
        FactStore(":global:", embedder="none") as shared,
    ):
        remember_all(store, facts[:9000])
        remember_all(store, facts[9000:], paths=(f"packages/p{n // 4}/src" for n in range(1000)))
        remember_all(shared, zip(fact_texts(sys.argv[1], 1000), (r["section"] for r in real), strict=False))

    sides = {side: {"home": folder, "XDG_DATA_HOME": f"{folder}/{side}"} for side in SIDES}
    Comparison(sides, rounds=9).show_all(prompts)

    with (
        FactStore(project=folder, embedder="none", read_global=False) as alone,
        FactStore(project=folder, embedder="none") as store,
    ):
        calls = {"without": lambda n: alone.context(prompts[n]), "with": lambda n: store.context(prompts[n])}
        compare("context in an open store", interleaved(calls, len(prompts), time.process_time), "without")
