"""Times ingest: of real transcripts, of a resent history, with nothing new, and of a very large file.

python benchmarks/ingest.py DATA
"""

import json
import re
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from factstore import FactStore
from measure import compare, interleaved, python

TRANSCRIPTS = Path(sys.argv[1], "transcripts")
INGEST = """
import resource, sys, time
from pathlib import Path
from factstore import FactStore
store, start = FactStore(sys.argv[1]), time.perf_counter()
store.ingest(Path(sys.argv[2]))
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def against_the_floor(folder):
    """Compare ingest with the least that it could cost: parsing the JSON, and putting the texts into FTS5."""
    paths = sorted(TRANSCRIPTS.glob("*/*.jsonl"))
    stores = [FactStore(folder / f"{n}.db", embedder="none") for n in range(6)]
    texts = []
    with closing(sqlite3.connect(folder / "5.db")) as db:
        for path in paths:
            stores[5].ingest(path)
            texts.append(
                db.execute("SELECT text FROM messages LIMIT -1 OFFSET ?", [sum(map(len, texts))]).fetchall()
            )

    def floor(n):
        with closing(sqlite3.connect(folder / f"floor-{n}.db")) as db:
            db.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE VIRTUAL TABLE t USING fts5(x)"
            )
            for path, rows in zip(paths, texts, strict=True):
                with path.open(encoding="utf-8") as lines, db:
                    for line in lines:
                        json.loads(line)
                    db.executemany("INSERT INTO t VALUES (?)", rows)

    contenders = {"factstore": lambda n: [stores[n].ingest(path) for path in paths], "floor": floor}
    title = f"Ingest of {sum(p.stat().st_size for p in paths) / 1e6:.0f} MB, processor time"
    compare(title, interleaved(contenders, 5, time.process_time), "floor")


def resent_history(folder):
    """Resend a history of mostly identical messages, with its start trimmed and its last reply regenerated."""

    def resend(size):
        history = [
            {"role": "assistant", "content": "ok"}
            if n % 2
            else {"role": "user", "content": "go on" if n % 100 else f"Step {n}"}
            for n in range(size)
        ]
        store = FactStore(folder / f"resent-{size}.db", embedder="none")
        store.ingest(history, "s")

        def once(n):
            resent = [*history[10 * (n + 1) : -1], {"role": "assistant", "content": f"Another answer {n}"}]
            assert store.ingest(resent, "s").messages == 1

        return once

    contenders = {f"{size:,} messages": resend(size) for size in (2000, 20_000)}
    compare("A resent history", interleaved(contenders, 7), "2,000 messages")


def idle_run(folder):
    project, sessions = folder / "shop", folder / ".claude/projects/shop"
    project.mkdir(), sessions.mkdir(parents=True)
    for n in range(1000):
        record = {"type": "user", "uuid": f"u{n}", "sessionId": f"s{n}", "cwd": str(project)}
        (sessions / f"{n}.jsonl").write_text(
            json.dumps({**record, "message": {"content": f"Look at ticket {n}"}}) + "\n"
        )
    FactStore(folder / "empty.db").close()
    commands = {
        "extract": ["extract", "--project", project, "--quiet"],
        "facts": ["facts", "--db", "empty.db"],
    }
    contenders = {
        name: lambda _, words=words: python("-m", "factstore", *words, home=folder)
        for name, words in commands.items()
    }
    contenders["extract"](0)
    compare("A run over 1,000 unchanged transcripts", interleaved(contenders, 9), "facts")


def large(folder):
    text = (TRANSCRIPTS / "claude-code/entire-1-telemetry-default-on.jsonl").read_text(
        "utf-8"
    ).rstrip() + "\n"
    for megabytes in (20, 200):
        with (folder / "large.jsonl").open("w", encoding="utf-8") as file:
            for n in range(megabytes * 10**6 // len(text) + 1):
                file.write(re.sub(r'"uuid":"', f'"uuid":"{n}-', text))
        seconds, peak = map(
            float, python("-c", INGEST, f"large-{megabytes}.db", "large.jsonl", home=folder).split()
        )
        print(f"A transcript of {megabytes} MB: {seconds:.1f} s, {peak:.0f} MB of memory")


with tempfile.TemporaryDirectory() as scratch:
    for benchmark in (against_the_floor, resent_history, idle_run, large):
        benchmark(Path(scratch))
