"""The operations that are interrupted.

Each has a store to start from, and `run`, which may be repeated and calls `done(n)` when its nth write has returned.
`holds(store, n)` says whether that write is in the store.
"""

import re
from contextlib import nullcontext
from pathlib import Path

from factstore import FactStore
from helpers import (
    Model,
    action,
    assistant,
    claude,
    contents,
    conversation,
    next_format,
    observe,
    run_sql,
    shown_facts,
    store_bytes,
    user,
    write_jsonl,
)

SESSIONS = 12


def port(n):
    """The later sessions repeat the first four's facts, or change them."""
    return f"Service s{n % 6} listens on port {8000 + (n if n % 2 else n % 6)}."


def reader(prompt):
    (said,) = re.findall(r"Service \w+ listens on port \d+\.", conversation(prompt))
    old = [id for text, id in shown_facts(prompt).items() if text[:11] == said[:11] and text != said]
    return action("supersede", id=old[0], content=said, quote=said) if old else observe(said)


def talk(store):
    for n in range(SESSIONS):
        store.ingest([user(port(n), n + 1), assistant(f"Noted for ticket {n}.", n + 1)], f"s{n}")


class Operation:
    setting = nullcontext

    def prepare(self, db):
        FactStore(db).close()

    def run(self, db, done):
        with FactStore(db) as store:
            self.write(store, done)

    def left_over(self, db):
        return None


class Ingest(Operation):
    sizes = (40, 2100, 40, 40)  # the second takes two transactions

    def prepare(self, db):
        super().prepare(db)
        for n, size in enumerate(self.sizes):
            records = [
                claude(m, "user", f"Message {m} of file {n}", f"s{n}", uuid=f"{n}-{m}") for m in range(size)
            ]
            write_jsonl(Path(f"transcript-{n}.jsonl"), records)

    def write(self, store, done):
        for n in range(len(self.sizes)):
            store.ingest(Path(f"transcript-{n}.jsonl"))
            done(n)

    def holds(self, store, n):
        return (f"s{n}", self.sizes[n]) in [(s.id, s.user_messages) for s in store.sessions()]


class Extract(Operation):
    def prepare(self, db):
        with FactStore(db) as store:
            talk(store)

    def write(self, store, done):
        store.extract(Model(reader), progress=lambda read, _: done(read // 2))

    def holds(self, store, windows):
        return store.status(probe=False).pending <= SESSIONS - windows


class Import(Operation):
    def prepare(self, db):
        super().prepare(db)
        for n in range(3):
            with FactStore(":memory:") as other:
                facts = [other.remember(f"Rule {m} of team {n} holds") for m in range(30)]
                other.connect(
                    facts[0].id, other.supersede(facts[1].id, f"Team {n} changed a rule").id, "needs"
                )
                other.exchange.export(f"export-{n}.jsonl")

    def write(self, store, done):
        for n in range(3):
            store.exchange.import_(f"export-{n}.jsonl")
            done(n)

    def holds(self, store, n):
        return len(store.facts()) >= 30 * (n + 1) and len(store.facts()) % 30 == 0


class Undo(Operation):
    def prepare(self, db):
        with FactStore(db) as store:
            self.runs = []
            for n in range(6):
                store.ingest([user(port(n), n + 1)], f"s{n}")
                self.runs.append(store.extract(Model(reader)).run)

    def write(self, store, done):
        for n, run in enumerate(self.runs[:5]):
            store.undo(run, redo=True)
            done(n)

    def holds(self, store, n):
        return port(n) not in contents(store.facts(status="all"))


class Forget(Operation):
    def prepare(self, db):
        with FactStore(db) as store:
            talk(store)
            store.extract(Model(reader))
            self.facts = sorted(store.facts(), key=lambda fact: fact.content)[:3]

    def write(self, store, done):
        for n, fact in enumerate(self.facts):
            store.forget(fact.id)
            done(n)

    def holds(self, store, n):
        return store.why(self.facts[n].id).fact.status == "forgotten"

    def left_over(self, db):
        return [fact.content for fact in self.facts if fact.content.encode() in store_bytes(db)]


class FirstOpen(Operation):
    def prepare(self, db):
        """There is no file yet."""

    def write(self, store, done):
        store.remember("The first fact", session="s")
        done(0)

    def holds(self, store, _):
        return contents(store.facts()) == ["The first fact"]


class Migration(Operation):
    """To a made-up next format, which rebuilds a table and counts how often it was applied."""

    setting = staticmethod(next_format)

    def prepare(self, db):
        with FactStore(db) as store:
            talk(store)
            store.extract(Model(reader))

    def write(self, store, done):
        done(0)

    def holds(self, store, _):
        return len(store.facts()) == 6

    def left_over(self, db):
        if list(db.parent.glob("memory.db.format-*")):
            return "a backup"
        return run_sql(db, "SELECT DISTINCT migrated FROM facts") != [(1,)] and "a bad migration"


ALL = {
    "ingest": Ingest,
    "extract": Extract,
    "import": Import,
    "undo": Undo,
    "forget": Forget,
    "first open": FirstOpen,
    "migration": Migration,
}
