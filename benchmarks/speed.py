"""Times factstore, mem0, LangGraph's SqliteStore and bare sqlite3 in turns, on the same texts and vectors.

    python benchmarks/speed.py DATA [SIZE ...]

mem0 and LangGraph are installed into a separate environment, and each contender runs in its own process.
LangGraph needs a Python whose sqlite3 can load extensions: if this one cannot, name one in PEER_PYTHON.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import CACHE, compare, fact_texts

HERE = Path(__file__).parent
PEERS = CACHE / "peers"
ROUNDS = 40


def ask(contender, *order):
    print(json.dumps(order), file=contender.stdin, flush=True)
    return json.loads(contender.stdout.readline())


if not (PEERS / "bin/python").exists():
    subprocess.run([os.environ.get("PEER_PYTHON", sys.executable), "-m", "venv", PEERS], check=True)
    subprocess.run(
        [
            PEERS / "bin/pip",
            "install",
            "-q",
            "mem0ai==2.2.1",
            "langgraph",
            "langgraph-checkpoint-sqlite",
            "orjson",
        ],
        check=True,
    )

for size in map(int, sys.argv[2:] or (1000, 10_000, 100_000)):
    everything = fact_texts(sys.argv[1], size + 2 * ROUNDS)
    stored, new = everything[:size], everything[size:]
    queries = [" ".join(text.split()[2:9]) for text in new]
    with tempfile.TemporaryDirectory() as folder:
        pythons = {"factstore": sys.executable, "floor": sys.executable, "langgraph": PEERS / "bin/python"}
        pythons |= {"mem0": PEERS / "bin/python"} if size <= 10_000 else {}
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}
        env = {
            "HOME": folder,
            "MEM0_TELEMETRY": "False",
            "OPENAI_API_KEY": "unused",
            "OPENBLAS_NUM_THREADS": "1",
        }
        running = {
            name: subprocess.Popen([python, HERE / "contenders.py", name], env=env, **options)
            for name, python in pythons.items()
        }
        for contender in running.values():
            ask(contender, "fill", stored), ask(contender, "find", "warm up")
        taken = {step: {name: [] for name in running} for step in ("add", "find after add", "find")}
        for n in range(ROUNDS):
            for name, contender in running.items():
                taken["add"][name].append(ask(contender, "add", new[n]))
                taken["find after add"][name].append(ask(contender, "find", queries[n]))
                taken["find"][name].append(ask(contender, "find", queries[-1 - n]))
        taken["adds in a row"] = {
            name: [ask(each, "add", text) for text in new[ROUNDS:]] for name, each in running.items()
        }
        for step, times in taken.items():
            compare(
                f"{size:,} facts, {step}", {name: median(seconds) for name, seconds in times.items()}, "floor"
            )
        small = ask(running["factstore"], "small_scope", stored[:200], queries)
        compare(f"{size:,} facts, find in a scope of 200", small, "alone")
        for contender in running.values():
            contender.communicate()
