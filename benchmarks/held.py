"""Times learning five facts beside 2,000 held proposals, and with nothing held.

python benchmarks/held.py
"""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

from factstore import FactStore
from factstore.testing import ScriptedModel
from measure import compare, interleaved

HELD, IN_A_SESSION = 2000, 50


def note_services(prompt):
    """Propose each sentence as a fact, even if it is a question. Those are held."""
    said = re.findall(r"(Service \w+ listens on port \d+)([.?])", prompt.partition("<conversation>")[2])
    lines = ({"type": "observe", "content": text, "quote": text + end} for text, end in said)
    return "\n".join(map(json.dumps, lines)) or '{"type":"none"}'


def learn(store, first, count, end):
    said = (f"Service s{n} listens on port {n}{end}" for n in range(first, first + count))
    store.ingest([{"role": "user", "content": text} for text in said], session=f"from {first}")
    return store.extract(ScriptedModel(note_services))


def learn_five(store, round):
    assert learn(store, 10_000 + 5 * round, 5, ".").added == 5


with (
    tempfile.TemporaryDirectory() as folder,
    FactStore(Path(folder, "empty.db"), embedder="none") as empty,
    FactStore(Path(folder, "full.db"), embedder="none") as full,
):
    for first in range(0, HELD, IN_A_SESSION):
        learn(full, first, IN_A_SESSION, "?")
    stores = {"nothing held": empty, f"{full.status(probe=False).held:,} held": full}
    times = interleaved({name: partial(learn_five, store) for name, store in stores.items()}, 20)
    compare("Learning five facts", times, "nothing held")
