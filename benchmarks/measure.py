"""Timing and inputs, shared by the benchmarks."""

import json
import os
import random
import resource
import secrets
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

CACHE = Path(os.environ.get("FACTSTORE_TEST_CACHE", Path(tempfile.gettempdir(), "factstore-test-cache")))


def interleaved(contenders, rounds, clock=time.perf_counter):
    """Time each contender, and return its median in seconds.

    They take turns, so that noise affects all alike. Each is called with the number of the round.
    """
    taken = {name: [] for name in contenders}
    for n in range(rounds):
        for name, contender in contenders.items():
            start = clock()
            contender(n)
            taken[name].append(clock() - start)
    return {name: median(times) for name, times in taken.items()}


def children_time():
    """Return the processor time of the child processes that have ended."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def compare(title, times, base):
    """Print each time, and its ratio to the time of the contender named `base`."""
    cells = (
        f"{name} {seconds * 1000:,.2f} ms ({seconds / times[base]:.2f}×)" for name, seconds in times.items()
    )
    print(f"{title}: {', '.join(cells)}", flush=True)


def python(*arguments, home, cwd=None, input=None, **variables):
    """Run Python with a scratch home and no Ollama, and return its output."""
    env = {
        "HOME": str(home),
        "PATH": os.defpath,
        "OLLAMA_HOST": "127.0.0.1:0",
        "FACTSTORE_EMBEDDER": "none",
        **variables,
    }
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=env, cwd=cwd or home, input=input, text=True, check=True, capture_output=True
    ).stdout


def rows(name):
    """Read a JSONL file of the data folder, which is the benchmark's first argument."""
    with Path(sys.argv[1], name).open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def fact_texts(data, count):
    """Return `count` distinct texts, each joining the start of one real fact to the end of another."""
    with Path(data, "omegon-facts.jsonl").open(encoding="utf-8") as lines:
        facts = [row["content"].split() for row in map(json.loads, lines) if row["_type"] == "fact"]
    pick = random.Random(0).choice
    return [" ".join([*pick(facts)[:12], *pick(facts)[-12:], f"n{n}"]) for n in range(count)]


def remember_all(store, facts, paths=None):
    """Store (text, section) pairs in one commit. A commit for each would take most of a benchmark's time."""
    # The peers' environment imports this module too, and has no factstore.
    from factstore.ledger.writer import Details, Ledger
    from factstore.storage.tables import runs
    from factstore.store.base import runtime_of

    with runtime_of(store).db.write() as tx:
        ledger = Ledger(tx, runs.single(tx, "remember"))
        for text, section in facts:
            ledger.stating(Details(paths and next(paths))).state(text, section)


def kept(name, build):
    """Return a store to copy. `build` makes it at a path, once: delete it when the format changes."""
    path = CACHE / "stores" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            build(Path(folder, name))
            Path(folder, name).rename(path)
    return path


@cache
def _word_table():
    return np.random.default_rng(0).standard_normal((4096, 384), dtype=np.float32)


@cache
def word_vector(text):
    """Stand in for an embedder: sum a fixed random vector for each word."""
    total = _word_table()[[zlib.crc32(word.encode()) % 4096 for word in text.lower().split()]].sum(axis=0)
    return total / np.linalg.norm(total)


@contextmanager
def scratch_store(server):
    """Yield the URL of a temporary schema on a PostgreSQL server, or ":memory:" if none is given."""
    if not server:
        yield ":memory:"
        return
    import psycopg

    schema = f"benchmark_{secrets.token_hex(4)}"
    try:
        yield f"{server}{'&' if '?' in server else '?'}schema={schema}"
    finally:
        with psycopg.connect(server) as connection:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
