"""A command writes while a model is answering. The store must end as if the command had come before the call,
right after it, or after the whole run.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cast import SAID, Meddled, faithful, listens, talk
from checks import Outcome, differences, memory
from factstore import BadInputError, FactStore, NotFoundError
from helpers import git, user
from scenes import Scene, blank

OLD, NEW, OTHER = SAID[1], listens(1, 9001), listens(1, 7777)


class Call(NamedTuple):
    """A call to a model about the fact OLD."""

    words: str  # by which its request is known
    said: str | None  # what leads to it
    comes_later: bool = True  # than other calls, which are made beforehand
    settings: dict | None = None


CALLS = {
    "a window": Call("<conversation>", NEW, comes_later=False),
    "an episode": Call("<session>", NEW),
    "judging a proposal": Call(f"Note: {NEW}", "Does service s1 listen on port 9001?"),
    "comparing two facts": Call(f"New: {NEW}", f"By the way. {NEW}"),
    "pruning": Call("to archive.", None, comes_later=False, settings={"ceilings": {"Decisions": 1}}),
    "promotion": Call("<learned-in-the-project>", NEW, settings={"global_memory": True}),
}


class Ids(NamedTuple):
    """What the commands aim at. Where a call has no such thing, it is the nearest that there is."""

    old: str
    new: str
    apart: str  # a fact about something else
    item: str  # for review
    first_run: str
    last_run: str
    session: str


def _guest(store):
    (guest := store.scoped("guest")).remember(OTHER)
    guest.ingest([user(OLD, 20)], "new")
    guest.extract(faithful())


def _export(store):
    """A teammate has replaced the fact."""
    store.exchange.export("export.jsonl")
    with FactStore(":memory:") as other:
        other.exchange.import_("export.jsonl")
        other.supersede(_id(other, OLD), OTHER)
        other.exchange.export("export.jsonl")
        other.exchange.sync()


def _branch(store):
    git("init", "-q", "--template=", "-b", "main")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("checkout", "-q", "-b", "spike")
    Path("file").write_text("A line\n")
    git("add", "file")
    git("commit", "-q", "-m", "A spike")
    with FactStore(store.status(probe=False).db) as within:
        within.supersede(_id(store, OLD), OTHER, branch="spike")
    git("checkout", "-q", "main")


def _archived(store):
    store.archive(store.remember(OTHER, "Decisions").id)


def _pinned(store):
    store.pin(_id(store, OLD))


def _held(store):
    store.ingest([user("Does service s1 listen on port 7777?", 5)], "asked")
    store.extract(faithful(opinion=""))


class Command(NamedTuple):
    give: Callable
    needs: Callable | None = None


def _scrub(store, _):
    with FactStore(store.status(probe=False).db, redact=["[89]001"]) as stricter:
        stricter.scrub()


COMMANDS = {
    "remember": Command(lambda s, _: s.remember(NEW, "Decisions", session="mine")),
    "supersede": Command(lambda s, ids: s.supersede(ids.old, OTHER)),
    "supersede the new": Command(lambda s, ids: s.supersede(ids.new, OTHER)),
    "archive": Command(lambda s, ids: s.archive(ids.old)),
    "archive the new": Command(lambda s, ids: s.archive(ids.new)),
    "unarchive": Command(lambda s, _: s.unarchive(_id(s, OTHER)), _archived),
    "pin": Command(lambda s, ids: s.pin(ids.old)),
    "unpin": Command(lambda s, ids: s.unpin(ids.old), _pinned),
    "move to a section": Command(lambda s, ids: s.move(ids.old, "Constraints")),
    "move to a path": Command(lambda s, ids: s.move(ids.old, path="apps/web")),
    "connect": Command(lambda s, ids: s.connect(ids.apart, ids.old, "needs")),
    "note": Command(lambda s, _: s.note("decision", OTHER)),
    "set-outcome": Command(lambda s, ids: s.set_outcome(ids.session, "failed")),
    "ingest": Command(lambda s, ids: s.ingest([user(OTHER, 20)], ids.session, append=True)),
    "extract": Command(lambda s, _: s.extract(faithful())),
    "prune": Command(lambda s, _: s.prune("Decisions", 1, model=faithful())),
    "review accept": Command(lambda s, ids: s.review.accept(ids.item), _held),
    "review reject": Command(lambda s, ids: s.review.reject(ids.item), _held),
    "review edit": Command(lambda s, ids: s.review.edit(ids.item, OTHER), _held),
    "undo": Command(lambda s, ids: s.undo(ids.first_run)),
    "undo the last": Command(lambda s, ids: s.undo(ids.last_run)),
    "undo and redo": Command(lambda s, ids: s.undo(ids.last_run, redo=True)),
    "undo a session": Command(lambda s, ids: s.undo(session=ids.session)),
    "forget": Command(lambda s, ids: s.forget(ids.old)),
    "forget the new": Command(lambda s, ids: s.forget(ids.new)),
    "forget a session": Command(lambda s, ids: s.forget(session=ids.session)),
    "scrub": Command(_scrub),
    "import": Command(lambda s, _: s.exchange.import_("export.jsonl"), _export),
    "sync": Command(lambda s, _: s.exchange.sync(), _export),
    "merge a scope in": Command(lambda s, _: s.scopes.merge("guest", "default"), _guest),
    "merge the scope away": Command(lambda s, _: s.scopes.merge("default", "guest"), _guest),
    "erase the scope": Command(lambda s, _: s.scopes.erase("default")),
    "merge a branch": Command(lambda s, _: git("merge", "-q", "spike") or s.facts(), _branch),
}


def _id(store, text):
    return next((fact.id for fact in store.facts(status="all") if fact.content == text), None)


@cache
def _start():
    def prepare(db):
        with FactStore(db) as store:
            talk(store, range(2))
            return store.extract(faithful()).run

    return Scene(prepare, blank())


@cache
def _scene(name, needs):
    call, start, prompts = CALLS[name], _start(), []

    def go_down(prompt, _):
        prompts.append(prompt)
        if any(call.words in each for each in prompts):
            raise ConnectionError

    def prepare(db):
        if needs:
            with FactStore(db) as store:
                needs(store)
        with FactStore(db, **call.settings or {}) as store:
            run = start.made
            if call.said:
                store.ingest([user(call.said, 10)], "new")
            if call.comes_later:
                run = store.extract(Meddled(go_down)).run
            old, items = _id(store, OLD), store.review.list()
            item = next((i for i in items if "9001" in i.content), items[0] if items else None)
            new, session = _id(store, NEW) or old, "new" if call.said else "s1"
            return Ids(old, new, _id(store, SAID[0]), item and item.id, start.made, run, session)

    return Scene(prepare, start)


def race(call, command):
    give, needs = COMMANDS[command]
    scene, words, settings = _scene(call, needs), CALLS[call].words, CALLS[call].settings or {}

    def play(when):
        """Return the memory in the end, and whether the command was refused."""
        results = []

        def interfere():
            with FactStore(scene.db, lock_timeout=1) as other:
                try:
                    give(other, scene.made)
                    results.append("done")
                except (BadInputError, NotFoundError):
                    results.append("refused")

        def meddle(prompt, _):
            if when == "right after" and results:
                raise ConnectionError
            if words in prompt and not results:
                results.append("called")
                if when == "during":
                    interfere()

        with FactStore(scene.enter(), **settings) as store:
            if when == "before":
                interfere()
            report = store.extract(Meddled(meddle))
            if when.endswith("after"):
                interfere()
            store.extract(faithful())
        assert results and results[-1] != "called", report
        return memory(scene.db, _standing) | {"the command": results[-1]}

    found, unlike = play("during"), []
    for when in ("before", "after", "right after"):
        if not (different := differences(found, play(when))):
            return Outcome(found["faults"], [], [])
        unlike += [f"If it comes {when}: {difference}" for difference in different]
    return Outcome(found["faults"], [], unlike)


def _standing(fact, _):
    """Which fact retired another, or whether any did, depends on what the model was shown."""
    return "retired" if fact.status in ("superseded", "archived") else fact.status
