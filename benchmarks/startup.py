"""Times `context` and each hook as a new process on 10,000 facts, compared with importing SQLAlchemy.

python benchmarks/startup.py DATA
"""

import json
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from factstore import FactStore
from measure import compare, interleaved, python, remember_all

QUERY = "How does the memory extension fall back to keyword search?"
LOCAL = {
    "FACTSTORE_EMBEDDER": "local",
    "HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface")),
}

with tempfile.TemporaryDirectory() as folder:
    with Path(sys.argv[1], "omegon-facts.jsonl").open(encoding="utf-8") as lines:
        facts = [row for row in map(json.loads, lines) if row["_type"] == "fact"]
    with FactStore(project=folder, embedder="local") as store:
        rows = enumerate(islice(cycle(facts), 10_000))
        remember_all(store, ((f"{row['content'][:120]} ({n})", row["section"]) for n, row in rows))
        store.recall(QUERY)
    transcript = Path(folder, "session.jsonl")

    def hook(name, **variables):
        def run(n):
            if name == "stop":  # add a turn each time, too short to start an extraction
                with transcript.open("a") as file:
                    print(
                        json.dumps(
                            {"type": "user", "uuid": f"u{n}", "sessionId": "s", "message": {"content": QUERY}}
                        ),
                        file=file,
                    )
            payload = {
                "session_id": f"{n}{len(variables)}",
                "prompt": QUERY,
                "transcript_path": str(transcript),
            }
            python("-m", "factstore", "hook", name, home=folder, input=json.dumps(payload), **variables)

        return run

    floor = {"import sqlalchemy": lambda _: python("-c", "import sqlalchemy", home=folder)}
    reading = {
        "context": lambda _: python("-m", "factstore", "context", QUERY, home=folder),
        "session-start": hook("session-start"),
        "prompt": hook("prompt"),
        "prompt with the local embedder": hook("prompt", **LOCAL),
    }
    for contenders in (reading, {"stop": hook("stop")}):
        compare("A new process", interleaved(floor | contenders, 9), "import sqlalchemy")
