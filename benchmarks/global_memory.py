"""Times `context` and each hook on a project of 10,000 facts, with no global store and with one of 1,000 facts.

python benchmarks/global_memory.py DATA

Both stores are made of the same real facts, so most queries match in both. Times are of the processor.
"""

import json
import os
import sys
import tempfile
import time
from itertools import cycle, islice

from factstore import FactStore
from measure import children_time, compare, fact_texts, interleaved, python, remember_all, rows

QUERY = "How does the memory extension fall back to keyword search?"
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

    def show(title, *arguments, payload=lambda n: {}, speaks=None, rounds=9):
        def on(side):
            def run(n):
                event = json.dumps({"session_id": f"{title} {side} {n}", **payload(n)})
                said = python(
                    "-m", "factstore", *arguments, home=folder, input=event, XDG_DATA_HOME=f"{folder}/{side}"
                )
                assert speaks in (None, bool(said)), (title, said)

            return run

        compare(title, interleaved({side: on(side) for side in SIDES}, rounds, children_time), "without")

    def tool(**arguments):
        return lambda _: {"tool_input": arguments}

    show("context", "context", QUERY, speaks=True)
    for name in ("session-start", "subagent-start"):
        show(name, "hook", name, speaks=True)
    show("stop", "hook", "stop", speaks=False)
    show("tool, speaking", "hook", "tool", payload=tool(file_path="packages/p7/src/index.ts"), speaks=True)
    show("prompt, speaking", "hook", "prompt", payload=lambda _: {"prompt": QUERY}, speaks=True)
    show("tool, silent", "hook", "tool", payload=tool(command="yarn build ."), speaks=False, rounds=31)
    show("prompt, real", "hook", "prompt", payload=lambda n: {"prompt": prompts[n]}, rounds=len(prompts))

    with (
        FactStore(project=folder, embedder="none", read_global=False) as alone,
        FactStore(project=folder, embedder="none") as store,
    ):
        calls = {"without": lambda n: alone.context(prompts[n]), "with": lambda n: store.context(prompts[n])}
        compare("context in an open store", interleaved(calls, len(prompts), time.process_time), "without")
