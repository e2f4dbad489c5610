"""Times a run with nothing new, and each hook, in a store that is a year old and in a fresh one.

python benchmarks/aged.py DATA

Both have the same 1,000 active facts. Times are of the processor. The stores are built once, and kept.
"""

import json
import re
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from factstore import FactStore
from factstore.storage.hook_queries import Audience
from factstore.storage.tables import given, runs
from factstore.store.base import runtime_of
from factstore.testing import ScriptedModel
from measure import children_time, compare, fact_texts, interleaved, kept, python, remember_all, rows

FACTS, SESSIONS, VERSIONS = 1000, 2000, 1000
TRANSCRIPTS_KEPT = SESSIONS // 12  # Claude Code deletes them after a month
YEAR = timedelta(days=365)
SECTIONS = ("Architecture", "Decisions", "Constraints", "Known Issues")
QUERY = "How does the memory extension fall back to keyword search?"
TEXTS = fact_texts(sys.argv[1], FACTS)
PROMPTS = [row["text"][:300] for row in rows("prompts.jsonl")]


def turn(n):
    return [
        {"role": "user", "content": PROMPTS[n % len(PROMPTS)]},
        {"role": "assistant", "content": TEXTS[n % FACTS]},
        {"role": "user", "content": f"Service s{n} listens on port {n}?"},
    ]


def note_services(prompt):
    """Propose each question as a fact, which is then held."""
    asked = re.findall(r"(Service \w+ listens on port \d+)\?", prompt.partition("<conversation>")[2])
    return [{"type": "observe", "content": text, "quote": f"{text}?"} for text in asked] or {"type": "none"}


def fresh(path):
    with FactStore(path, project=path.parent, embedder="none") as store:
        facts = [(text, SECTIONS[n % len(SECTIONS)]) for n, text in enumerate(TEXTS)]
        remember_all(store, facts[:-101])
        remember_all(store, facts[-101:-1], paths=(f"packages/p{n // 4}/src" for n in range(100)))
        store.remember("The memory extension is at version 0")


def aged(path):
    """Add a run for each hour, sessions with an episode and a held proposal each, and versions of one fact."""
    shutil.copy(kept("fresh.db", fresh), path)
    start = datetime.now(UTC) - YEAR
    with FactStore(path, project=path.parent, embedder="none") as store:
        ids = [fact.id for fact in store.facts()]
        for n in range(SESSIONS):
            said_at = (start + YEAR * n / SESSIONS).isoformat()
            store.ingest([message | {"timestamp": said_at} for message in turn(n)], session=f"s{n}")
        report = store.extract(ScriptedModel(note_services))
        assert report.held == report.episodes == SESSIONS, report
        with runtime_of(store).db.write() as tx:
            for hour in range(YEAR // timedelta(hours=1)):
                runs.single(replace(tx, clock=lambda hour=hour: start + timedelta(hours=hour)), "extract")
            for n in range(SESSIONS):
                given.add(tx, Audience(f"s{n}"), ids[:30], in_briefing=True)
        latest = ids[-1]
        for n in range(1, VERSIONS):
            latest = store.supersede(latest, f"The memory extension is at version {n}").id


def user_with(build, transcripts, home):
    """Give a user a project with a copy of the store, and transcripts that have all been read."""
    (home / ".factstore").mkdir(parents=True)
    (folder := home / ".claude/projects/shop").mkdir(parents=True)
    shutil.copy(kept(f"{build.__name__}.db", build), home / ".factstore/memory.db")
    for n in range(transcripts):
        add_turn(folder / f"{n}.jsonl", home, n)
    with FactStore(project=home, embedder="none") as store:
        store.extract(ScriptedModel(), judge="none", paths=[folder])
        assert len(store.facts()) == FACTS
    python("-m", "factstore", "extract", home=home)
    return home


def add_turn(transcript, home, n):
    record = {
        "type": "user",
        "uuid": f"{transcript.stem}-{n}",
        "sessionId": transcript.stem,
        "cwd": str(home),
    }
    with transcript.open("a") as file:
        print(json.dumps(record | {"message": {"content": f"Look at ticket {n}"}}), file=file)
    return {"transcript_path": str(transcript)}


def show(title, *arguments, payload=lambda home, n: {}, speaks, rounds=5):
    def on(home):
        def run(n):
            event = json.dumps({"session_id": f"{title} {n}", **payload(home, n)})
            said = python("-m", "factstore", *arguments, home=home, input=event)
            assert speaks in (None, bool(said)), (title, said)

        return run

    compare(
        title, interleaved({name: on(home) for name, home in users.items()}, rounds, children_time), "fresh"
    )


def with_a_model(users):
    """A model is also the judge of what is held. An open store has no start-up to hide that work."""
    stores = {name: FactStore(project=home, embedder="none") for name, home in users.items()}
    idle = {name: lambda _, store=store: store.extract(ScriptedModel()) for name, store in stores.items()}
    compare("The same with a model, in an open store", interleaved(idle, 31, time.process_time), "fresh")
    for store in stores.values():
        store.close()


def always(**event):
    return lambda home, n: event


with tempfile.TemporaryDirectory() as scratch:
    users = {
        "fresh": user_with(fresh, 1, Path(scratch, "fresh")),
        "aged": user_with(aged, TRANSCRIPTS_KEPT, Path(scratch, "aged")),
    }
    show("A run with nothing new", "extract", speaks=None)
    with_a_model(users)
    for name in ("session-start", "subagent-start"):
        show(name, "hook", name, speaks=True)
    for speaks, prompt, file in (
        (True, QUERY, "packages/p7/src/a.ts"),
        (False, "Translate the wedding menu", "web/a.ts"),
    ):
        how = "speaking" if speaks else "silent"
        show(f"prompt, {how}", "hook", "prompt", payload=always(prompt=prompt), speaks=speaks)
        show(f"tool, {how}", "hook", "tool", payload=always(tool_input={"file_path": file}), speaks=speaks)
    # Last, since it leaves work pending. Its turns are too few to start an extraction.
    show("stop", "hook", "stop", payload=lambda home, n: add_turn(home / "live.jsonl", home, n), speaks=False)
