"""Times a turn's `context` and `ingest` in a store of 1,000 users, without the worker and beside it.

python benchmarks/worker.py [SECONDS]

Each user has ten facts and a conversation that waits. The model takes SECONDS (default 1) for a reply. Turns follow
each other with no pause, and their times are means, since the worker delays a few turns and not the typical one.
The side without the worker runs twice, which shows the noise.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from itertools import count

from factstore import FactStore
from measure import compare, remember_all

USERS, ROUNDS, BLOCK = 1000, 20, 2.5  # a block is the seconds for which one side runs
DELAY = float(sys.argv[1]) if sys.argv[1:] else 1
IDLE = {"without": None, "without, again": None, "extracting": 0, "waiting": 3600}
SAID = "My parcels go to the blue house by the harbour"
pick, numbers, calls = random.Random(0), count(), Counter()


def model(messages):
    time.sleep(DELAY)
    calls["model"] += 1
    if "narrative" in messages[0]["content"]:
        return json.dumps({"title": "An order", "narrative": "The user asked about an order."})
    return json.dumps({"type": "observe", "section": "Profile", "content": SAID, "quote": SAID})


def turn(memory):
    asked = f"{SAID}. Where is order {next(numbers)}?"
    str(memory.context(asked))
    talk = [{"role": "user", "content": asked}, {"role": "assistant", "content": "It is on its way."}]
    memory.ingest(talk, "chat", append=True)


with (
    tempfile.TemporaryDirectory() as folder,
    FactStore(f"{folder}/memory.db", project=folder, profile="person", embedder="none") as store,
):
    users = [store.scoped(f"user-{n}") for n in range(USERS)]
    for memory in users:
        remember_all(memory, ((f"The user got order {n} on day {n}", "Profile") for n in range(10)))
        turn(memory)
    turns, wall, processor, own = Counter(), Counter(), Counter(), Counter()
    for _ in range(ROUNDS):
        for side, idle in pick.sample(list(IDLE.items()), len(IDLE)):
            began, in_all, in_turns = time.perf_counter(), time.process_time(), time.thread_time()
            worker = None if idle is None else store.worker(model, idle=idle)
            while time.perf_counter() < began + BLOCK:
                turn(pick.choice(users))
                turns[side] += 1
            wall[side] += time.perf_counter() - began
            processor[side] += time.process_time() - in_all
            own[side] += time.thread_time() - in_turns
            if worker:
                worker.close(finish=False)
    compare("a turn", {side: wall[side] / turns[side] for side in IDLE}, "without")
    compare("processor time", {side: processor[side] / turns[side] for side in IDLE}, "without")
    shares = (f"{side} {processor[side] / own[side] - 1:.1%}" for side in IDLE)
    print(
        f"the worker's processor time beside the turns' own: {', '.join(shares)}; {calls['model']} model calls"
    )
