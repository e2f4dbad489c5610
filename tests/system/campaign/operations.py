"""The operations that are interrupted.

Each has a store to start from, and `run`, which may be repeated and calls `done(n)` when its nth write has returned.
`holds(store, n)` says whether that write is in the store.
"""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from cast import SAID, faithful, listens, talk
from factstore import FactStore
from factstore.project.places import global_store
from helpers import claude, contents, store_bytes, user, write_jsonl
from repository import CESIUM, LEAFLET, new_repository

FORMAT_1 = Path(__file__).parents[2] / "formats/1"


class Operation:
    starts_current = True  # with a store in today's format

    def prepare(self, db):
        with FactStore(db) as store:
            self.fill(store)

    def fill(self, store):
        talk(store)
        store.extract(faithful())

    def run(self, db, done=int, **settings):
        with FactStore(db, **settings) as store:
            self.write(store, done)

    def left_over(self, db):
        return []


class WithAModel(Operation):
    model = staticmethod(faithful)

    def mend(self, store):
        """Do what a person is told to after a bad reply, if a rerun is not enough."""


class Ingest(Operation):
    sizes = (10, 50, 10)

    def fill(self, store):
        for n, size in enumerate(self.sizes):
            records = [
                claude(m, "user", f"Message {m} of file {n}", f"s{n}", uuid=f"{n}-{m}") for m in range(size)
            ]
            write_jsonl(Path(f"transcript-{n}.jsonl"), records)

    def write(self, store, done):
        for n in range(len(self.sizes)):
            with patch(
                "factstore.ingest.writer.BATCH_ENTRIES", 20
            ):  # so that a short file takes several commits
                store.ingest(Path(f"transcript-{n}.jsonl"))
            done(n)

    def holds(self, store, n):
        return (f"s{n}", self.sizes[n]) in [(s.id, s.user_messages) for s in store.sessions()]


class Extract(WithAModel):
    def fill(self, store):
        talk(store)

    def write(self, store, done):
        store.extract(self.model(), retry=True, progress=lambda read, _: done(read // 2))

    def holds(self, store, windows):
        return store.scopes.status()[0].pending <= len(SAID) - windows


class Judging(WithAModel):
    """The judge has a held proposal to release, and a new fact to put in place of an old one."""

    def fill(self, store):
        talk(store, range(2))
        store.extract(faithful())
        for n, text in enumerate(["Does service s0 listen on port 9000?", f"By the way. {listens(1, 9001)}"]):
            store.ingest([user(text, 10 + n)], f"later{n}")
        store.extract(faithful(opinion=ConnectionError()))
        assert [item.kind for item in store.review.list()] == ["held", "conflict"]

    def write(self, store, done):
        if not store.extract(self.model()).errors:
            done(0)

    def mend(self, store):
        while waiting := store.review.list():  # a judge is asked only once
            store.review.accept(waiting[0].id)

    def holds(self, store, _):
        return sorted(contents(store.facts())) == [listens(n, 9000 + n) for n in (0, 1)]


class Promotion(WithAModel):
    """It writes to two stores, which cannot commit together."""

    def fill(self, store):
        store.exchange.copy(global_store())
        talk(store, [0])

    def write(self, store, done):
        if not store.extract(self.model(), retry=True, global_memory=True).errors:
            done(0)

    def holds(self, store, _):
        with FactStore(global_store(), read_only=True) as shared:
            return contents(shared.facts()) == [SAID[0]]


class Worker(WithAModel):
    def fill(self, store):
        talk(store.scoped("ann"), [1, 2])
        talk(store.scoped("bob"), [0])

    def write(self, store, done):
        store.worker(self.model()).close()
        for n, scope in enumerate(store.scopes.status()):
            if not scope.pending:
                done(n)

    def mend(self, store):
        for scope in store.scopes.list():
            store.scoped(scope).extract(faithful(), retry=True)

    def holds(self, store, n):
        return contents(store.scoped(["ann", "bob"][n]).facts()) == [[SAID[2]], [SAID[0]]][n]


class Import(Operation):
    """An export of format 1, and one of today with its messages."""

    def fill(self, store):
        super().fill(other := store.scoped("other"))
        other.connect(*(fact.id for fact in other.facts()), "needs")
        other.exchange.export("export.jsonl", messages=True)
        store.scopes.erase("other")

    def write(self, store, done):
        for n, file in enumerate([FORMAT_1 / "export.jsonl", "export.jsonl"]):
            store.exchange.import_(file)
            done(n)

    def holds(self, store, n):
        return ["Invoices are never deleted", SAID[2]][n] in contents(store.facts())


class Undo(Operation):
    def fill(self, store):
        self.runs = []
        for n in range(2):
            talk(store, [n])
            self.runs.append(store.extract(faithful()).run)

    def write(self, store, done):
        for n, run in enumerate(self.runs):
            store.undo(run, redo=True)
            done(n)

    def holds(self, store, n):
        return SAID[n] not in contents(store.facts(status="all"))


class Forget(Operation):
    def fill(self, store):
        super().fill(store)
        self.facts = sorted(store.facts(), key=lambda fact: fact.content)[:2]

    def write(self, store, done):
        for n, fact in enumerate(self.facts):
            store.forget(fact.id)
            done(n)

    def holds(self, store, n):
        return store.why(self.facts[n].id).fact.status == "forgotten"

    def left_over(self, db):
        stored = store_bytes(db)
        return [fact.content for fact in self.facts if fact.content.encode() in stored]


class ScopeMerge(Operation):
    def fill(self, store):
        talk(store, [0, 1])
        store.extract(faithful())
        talk(guest := store.scoped("guest"), [0, 2])
        guest.extract(faithful())
        talk(guest, [1])

    def write(self, store, done):
        store.scopes.merge("guest", "default")
        done(0)

    def holds(self, store, _):
        return store.scopes.list() == ["default"] and SAID[2] in contents(store.facts())


class BranchMerge(Operation):
    """Git has merged a branch, and the next command is the first to see that."""

    def prepare(self, db):
        with ExitStack() as stack:
            main = new_repository(Path.cwd(), db, stack)
            main.store.remember(LEAFLET, "Decisions")
            main.git("checkout", "-b", "spike")
            main.commit()
            main.say(CESIUM)
            main.git("checkout", "main")
            assert main.facts == [LEAFLET]
            main.git("merge", "spike")

    def write(self, store, done):
        if contents(store.facts()) == [CESIUM]:
            done(0)

    def holds(self, store, _):
        return contents(store.facts()) == [CESIUM]


class FirstOpen(Operation):
    starts_current = False

    def prepare(self, db):
        """There is no store yet."""

    def write(self, store, done):
        store.remember("The first fact", session="s")
        done(0)

    def holds(self, store, _):
        return contents(store.facts()) == ["The first fact"]


class Migration(Operation):
    """Of a store that release 1 wrote. Its facts had returned before the migration began."""

    def prepare(self, db):
        shutil.copy(FORMAT_1 / "store.db", db)

    def run(self, db, done=int, **settings):
        done(0)
        FactStore(db, **settings).close()

    def holds(self, store, _):
        shown = json.loads((FORMAT_1 / "shown.json").read_text())["facts --status all"]
        found = store.facts(status="all")
        return [(f.id, f.content, f.status) for f in found] == [
            (f["id"], f["content"], f["status"]) for f in shown
        ]

    def left_over(self, db):
        return [file.name for file in db.parent.glob("memory.db.format-*")]


ALL = {
    "ingest": Ingest,
    "extract": Extract,
    "judging": Judging,
    "promotion": Promotion,
    "the worker": Worker,
    "import": Import,
    "undo": Undo,
    "forget": Forget,
    "merging scopes": ScopeMerge,
    "merging a branch": BranchMerge,
    "first open": FirstOpen,
    "migration": Migration,
}
