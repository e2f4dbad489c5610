"""Measures the tokens that `offload` saves on real transcripts, and the time that memory adds to a turn.

python benchmarks/conversation.py DATA
"""

import json
import sqlite3
import sys
import tempfile
from pathlib import Path

from factstore import FactStore
from measure import compare, interleaved

DATA = Path(sys.argv[1])

before = after = 0
for path in sorted(DATA.glob("transcripts/claude-code/*.jsonl")):
    with path.open(encoding="utf-8") as lines, FactStore(":memory:", embedder="none") as store:
        done = store.offload([record["message"] for record in map(json.loads, lines) if "message" in record])
    before, after = before + done.tokens_before, after + done.tokens_after
print(f"Offloading: {before:,} to {after:,} tokens, {1 - after / before:.0%} saved")

with tempfile.TemporaryDirectory() as folder, FactStore(project=folder, embedder="none") as store:
    with (DATA / "omegon-facts.jsonl").open(encoding="utf-8") as lines:
        facts = [
            store.remember(row["content"]).content for row in map(json.loads, lines) if row["_type"] == "fact"
        ]
    floor = sqlite3.connect(Path(folder, "floor.db"), isolation_level=None)
    floor.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")

    def turn(n):
        return [{"role": "user", "content": facts[n][:80]}, {"role": "assistant", "content": facts[-n]}]

    contenders = {
        "context": lambda n: store.context(facts[n][:80]),
        "ingest": lambda n: store.ingest(turn(n), "s", append=True),
        "one durable insert": lambda n: floor.execute("INSERT INTO t VALUES (?)", [json.dumps(turn(n))]),
    }
    compare(f"A turn, beside {len(facts):,} facts", interleaved(contenders, 100), "one durable insert")
