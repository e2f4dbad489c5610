"""A durable `remember`, against one durable insert into SQLite's full-text index."""

import sqlite3
import tempfile
import time
from pathlib import Path
from statistics import median

from factstore import FactStore

with tempfile.TemporaryDirectory() as folder, FactStore(Path(folder, "memory.db")) as store:
    floor = sqlite3.connect(Path(folder, "floor.db"), isolation_level=None)
    floor.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE VIRTUAL TABLE t USING fts5(x)"
    )
    times = {store.remember: [], lambda text: floor.execute("INSERT INTO t VALUES (?)", [text]): []}
    for n in range(1000):
        for write, taken in times.items():
            start = time.perf_counter()
            write(f"Service {n} keeps its settings in conf/service_{n}.toml")
            taken.append(time.perf_counter() - start)
    ours, least = map(median, times.values())
    print(f"remember {ours * 1000:.2f} ms, floor {least * 1000:.2f} ms: {ours / least:.1f}×")
