"""Times `context` and each hook as a new process on 10,000 facts, of which 1,000 have a path.

python benchmarks/startup.py DATA [RELEASE_1]

RELEASE_1 is a checkout of release 1, whose prompt hook is then timed on the same real prompts.
Times are of the processor, so that other work on the machine matters less.
"""

import json
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from factstore import FactStore
from measure import children_time, compare, interleaved, python, remember_all, rows

QUERY = "How does the memory extension fall back to keyword search?"
LOCAL = {
    "FACTSTORE_EMBEDDER": "local",
    "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
}
FILL_RELEASE_1 = """
import json, sys
from factstore import FactStore
with FactStore() as store:
    with store._ledger("remember") as ledger:
        for text, section in json.load(sys.stdin):
            ledger.state(text, section)
    store.recall("anything")
"""
REAL_PROMPTS = 31


with tempfile.TemporaryDirectory() as folder:
    real = enumerate(
        islice(cycle(row for row in rows("omegon-facts.jsonl") if row["_type"] == "fact"), 10_000)
    )
    facts = [(f"{row['content'][:120]} ({n})", row["section"]) for n, row in real]
    with FactStore(project=folder, embedder="local") as store:
        remember_all(store, facts[:9000])
        remember_all(store, facts[9000:], paths=(f"packages/p{n // 4}/src" for n in range(1000)))
        store.recall(QUERY)
    transcript = Path(folder, "session.jsonl")
    prompts = [row["text"] for row in rows("prompts.jsonl")]
    prompts = prompts[:: len(prompts) // REAL_PROMPTS]

    def hook(name, payload=lambda n: {}, *, speaks=None, **variables):
        def run(n):
            event = {"session_id": f"{id(run)} {n}", "transcript_path": str(transcript), **payload(n)}
            said = python("-m", "factstore", "hook", name, home=folder, input=json.dumps(event), **variables)
            assert speaks in (None, bool(said)), (name, said)

        return run

    def another_turn(n):  # too short to start an extraction
        record = {"type": "user", "uuid": f"u{n}", "sessionId": "s", "message": {"content": QUERY}}
        with transcript.open("a") as file:
            print(json.dumps(record), file=file)
        return {}

    def tool(speaks, **arguments):
        return hook("tool", lambda _: {"tool_input": arguments}, speaks=speaks)

    def real_prompt(n):
        return {"prompt": prompts[n]}

    def show(title, floor, contenders, rounds):
        timed = {floor: lambda _: python("-c", floor, home=folder)} | contenders
        compare(title, interleaved(timed, rounds, children_time), floor)

    silent = {
        "tool, at a file": tool(False, file_path="apps/web/cart.ts"),
        "tool, at a command": tool(False, command="cd apps/web && yarn vitest --coverage | tail -20"),
        "prompt": hook(
            "prompt", lambda _: {"prompt": "Make the footer's links grey on phones"}, speaks=False
        ),
    }
    show("A silent hook", "import json, sqlite3", silent, 15)
    reading = {
        "context": lambda _: python("-m", "factstore", "context", QUERY, home=folder),
        "session-start": hook("session-start", speaks=True),
        "tool": tool(True, file_path="packages/p7/src/index.ts"),
        "prompt with the local embedder": hook("prompt", lambda _: {"prompt": QUERY}, **LOCAL),
    }
    for contenders in (reading, {"stop": hook("stop", another_turn)}):
        show("The full path", "import sqlalchemy", contenders, 5)

    on_real = {"no embedder": hook("prompt", real_prompt), "local": hook("prompt", real_prompt, **LOCAL)}
    for checkout in sys.argv[2:]:
        earlier = {"PYTHONPATH": os.path.abspath(checkout), "FACTSTORE_DB": f"{folder}/release-1.db", **LOCAL}
        python("-c", FILL_RELEASE_1, home=folder, input=json.dumps(facts), **earlier)
        on_real["release 1, local"] = hook("prompt", real_prompt, **earlier)
    show("The prompt hook on real prompts", "import json, sqlite3", on_real, REAL_PROMPTS)
