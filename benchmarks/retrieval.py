"""Measures how often search, recall and context find the right text. No chat model is called.

The ranking's weights were chosen on one half of each set, and confirmed on the other. Both are shown.

python benchmarks/retrieval.py DATA [EMBEDDER [POSTGRESQL_URL]]
"""

import json
import re
import sys
from itertools import groupby
from pathlib import Path
from statistics import mean

from factstore import FactStore
from measure import scratch_store

DATA, EMBEDDER = Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "none"
SERVER = sys.argv[3] if sys.argv[3:] else None


def rows(name):
    with (DATA / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def evidence(_, name):
    for n, chat in enumerate(rows(name)):
        is_tuned = n < 3 if name == "locomo" else n % 2 == 0
        with scratch_store(SERVER) as db, FactStore(db, embedder=EMBEDDER) as store:
            for session, messages in groupby(chat["messages"], lambda message: message["session"]):
                store.ingest(messages, session)
            for question in chat["questions"]:
                found = {hit.message_id for hit in store.search(question["text"], 10)}
                yield is_tuned, mean(id in found for id in set(question["gold"]))


def facts(store, name):
    for row in rows("omegon-facts"):
        if row["_type"] == "fact" and len(row["content"]) <= 500:
            store.remember(row["content"])
    questions = {label["ask"]: store.remember(label["action"]["content"]) for label in rows(name)}
    for n, (question, fact) in enumerate(questions.items()):
        yield n % 2 == 0, fact in store.recall(question, 5)


def decisions(store, name):
    for chat in rows("sde-conversations"):
        store.ingest([{"timestamp": chat["at"], **message} for message in chat["messages"]], chat["session"])
    store.extract("none")
    for n, task in enumerate(rows(name)):
        context = str(store.context(task["query"], 1000))
        yield n % 2 == 0, all(re.search(part, context, re.IGNORECASE | re.DOTALL) for part in task["parts"])


for name, measure in {
    "locomo": evidence,
    "beam": evidence,
    "transcript-facts": facts,
    "sde-tasks": decisions,
}.items():
    with scratch_store(SERVER) as db, FactStore(db, embedder=EMBEDDER) as store:
        scores = list(measure(store, name))
    whole, tuned, confirmed = (
        100 * mean(score for is_tuned, score in scores if is_tuned in halves)
        for halves in ((True, False), (True,), (False,))
    )
    print(f"{name}: {whole:.1f} (tuned on {tuned:.1f}, confirmed on {confirmed:.1f})", flush=True)
