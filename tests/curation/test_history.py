"""why, as_of, runs, undo and forget."""

import sqlite3
from contextlib import closing, suppress
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from factstore import FactStoreError
from helpers import (
    Model,
    action,
    assistant,
    claude,
    cli,
    contents,
    observe,
    shown_facts,
    store_bytes,
    tool_result,
    user,
    write_jsonl,
)


def teach(store, text, day=None, session=None, replaces=True):
    def reply(prompt):
        shown = [id for id in shown_facts(prompt).values() if replaces]
        return action("supersede", id=shown[0], content=text, quote=text) if shown else observe(text)

    store.ingest([user(text, day)], session=session or text, append=True)
    return store.extract(Model(reply)).run


@pytest.fixture
def days(store):
    return [
        teach(store, f"Deploys are on {name}", day)
        for day, name in enumerate(["Monday", "Tuesday", "Friday"], 1)
    ]


def test_why_as_of_and_a_run_as_a_diff(store, db, days):
    (fact,) = store.facts()
    shown = cli("why", fact.id, "--db", db).stdout
    for words in (
        'user: "Deploys are on Friday"',
        "2026-03-03",
        "python:ScriptedModel",
        days[2],
        "Deploys are on Monday",
    ):
        assert words in shown
    believed = [contents(store.facts(as_of=day)) for day in ("2026-02-28", "2026-03-02", "2026-03-02T09:00")]
    assert believed == [[], ["Deploys are on Tuesday"], ["Deploys are on Monday"]]
    changes = [(change.verb, change.content) for change in store.runs.show(days[1]).changes]
    assert changes == [("add", "Deploys are on Tuesday"), ("supersede", "Deploys are on Monday")]
    assert [line.split()[0] for line in cli("runs", "--db", db).stdout.splitlines()] == days[::-1]


@pytest.mark.parametrize(
    ("undone", "left"), [([2], "Tuesday"), ([1], "Friday"), ([1, 2], "Monday"), ([0], "Friday")]
)
def test_undo_even_after_later_runs(store, days, undone, left):
    for n in undone:
        store.undo(days[n])
    assert contents(store.facts()) == [f"Deploys are on {left}"]
    assert len(store.facts(status="all")) == 3 - len(undone)


def test_undo_says_what_it_could_not_revert(store):
    run = teach(store, "Deploys are on Monday")
    store.remember("Deploys are on Monday")
    assert "later evidence" in store.undo(run).kept[0]
    assert store.facts()[0].reinforcements == 1


def test_undone_windows_stay_done_unless_they_are_to_be_redone(store):
    run = teach(store, "Deploys are on Monday", session="s")
    store.undo(run)
    assert store.extract(Model()).model_calls == 0
    assert store.episodes()[0].author == "template"
    assert store.undo(session="s", redo=True).requeued == 1
    assert store.extract(Model(observe("Deploys are on Monday"))).added == 1


def test_unarchive_and_pin(store, days):
    fact = store.archive(store.facts()[0].id)
    assert store.unarchive(fact.id).status == "active"
    assert store.pin(fact.id).confidence == 1
    assert store.unpin(fact.id).confidence < 0.01


SECRET = "Staging is named zyxheron"


@pytest.fixture
def transcript(store, tmp_path):
    records = [
        claude(1, "user", f"Hello there. {SECRET}. Builds run nightly."),
        claude(2, "user", tool_result("a", f"notes.txt: {SECRET.upper()}")),
    ]
    store.ingest(write_jsonl(tmp_path / "s.jsonl", records))
    lines = [
        observe("The staging host is named zyxheron", SECRET),
        observe("Builds run nightly"),
        observe(f"{SECRET} 7", SECRET),
    ]
    store.extract(
        Model("\n".join(lines), episode={"title": "Named zyxheron", "narrative": "It is called zyxheron."})
    )
    return records


def test_forget_leaves_no_trace_and_is_not_relearned(store, db, tmp_path, transcript):
    secret, other = store.facts()
    store.connect(other.id, secret.id, "runs on", "zyxheron hosts them")
    assert b"zyxheron" in store_bytes(db)
    assert store.forget(secret.id).unfinished == []
    assert b"zyxheron" not in store_bytes(db).lower()
    store.ingest(write_jsonl(tmp_path / "moved.jsonl", [*transcript, claude(3, "user", "Go on")]))
    model = Model(observe(SECRET))
    store.extract(model)
    assert "zyxheron" not in repr(model.prompts + model.episode_prompts)
    assert store.facts(status="all") == [other]
    assert store.why(secret.id).events[-1].verb == "forget"
    assert store.why(other.id).events[0].evidence.quote == "Builds run nightly."


def test_forget_a_session(store, db, tmp_path, transcript):
    store.remember("Builds run nightly")
    assert len(store.forget(session="s1").facts) == 1
    assert store.ingest(write_jsonl(tmp_path / "moved.jsonl", transcript)).messages == 0
    assert [fact.reinforcements for fact in store.facts()] == [1]
    assert store.sessions() == []
    assert store.episodes() == []
    for words in (b"zyxheron", b"hello there", b"/code/shop"):
        assert words not in store_bytes(db).lower()


@pytest.mark.only_on("sqlite")
def test_forget_says_when_it_could_not_finish(store, db):
    fact, longer = store.remember(SECRET), store.remember(f"{SECRET} and is shared")
    with closing(sqlite3.connect(db)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM facts").fetchall()
        done = cli("forget", fact.id, "--db", db)
    assert done.exit_code == 3
    assert longer.id in done.stderr
    assert "reader" in done.stderr


def test_words_forgotten_while_a_model_reads_them_are_not_learned(store, db):
    fact = store.remember(SECRET)
    store.ingest([user(SECRET), assistant("Noted")], session="s")
    store.extract(Model(lambda _: store.forget(fact.id) and observe(SECRET), observe(SECRET)))
    assert store.facts() == []


def test_any_mix_of_changes_keeps_the_ledger_sound(store):
    scopes = count()
    texts = st.sampled_from([f"Deploys are on {day}" for day in ("Monday", "Tuesday", "Thursday", "Friday")])
    picks = st.integers(0, 50)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.store = store.scoped(str(next(scopes)))

        def state(self):
            return self.store.facts(status="all"), self.store.edges()

        def pick(self, n):
            facts = self.store.facts(status="all")
            return facts[n % len(facts)].id if facts else "none"

        @rule(
            what=st.integers(0, 5), text=texts, n=picks, m=picks, day=st.integers(1, 9), undone=st.booleans()
        )
        def change(self, what, text, n, m, day, undone):
            before = self.state()
            with suppress(FactStoreError):
                [
                    lambda: self.store.remember(text),
                    lambda: self.store.supersede(self.pick(n), text),
                    lambda: self.store.archive(self.pick(n)),
                    lambda: self.store.connect(self.pick(n), self.pick(m), "needs"),
                    lambda: teach(self.store, text, day, f"s{n % 3}"),
                    lambda: teach(self.store, text, day, f"s{n % 3}", replaces=False),
                ][what]()
                if undone and m % 2:
                    self.store.undo(self.store.runs.list()[0].id)
                    assert self.state() == before

        @rule(n=picks, forget=st.booleans())
        def take_back(self, n, forget):
            runs = self.store.runs.list()
            with suppress(FactStoreError):
                if forget and n % 3 == 0:
                    self.store.forget(self.pick(n))
                elif runs:
                    self.store.undo(runs[n % len(runs)].id)

        @invariant()
        def is_sound(self):
            for fact in self.store.facts(status="all"):
                why, seen, version = self.store.why(fact.id), set(), fact
                while version.superseded_by:
                    assert version.id not in seen
                    seen.add(version.id)
                    version = self.store.why(version.superseded_by).fact
                rivals = {v.id for v in why.versions if v.status == "active"} - {fact.id}
                assert fact.status != "active" or rivals <= set(fact.conflicts)
                stated = [event for event in why.events if event.verb == "state" and not event.undone_by]
                assert stated
                assert all(event.evidence for event in stated if event.author)

    run_state_machine_as_test(Machine, settings=settings(stateful_step_count=20))
    assert store.status(probe=False, verify=True).faults == []


def test_forget_reaches_errors_and_holds_when_the_message_grows(store, db):
    store.ingest([user("hi"), user(f"{SECRET}.")], session="s")
    store.extract(lambda _: "Noted, zyxheron it is.")
    store.extract(Model(observe(SECRET)))
    store.forget(store.facts()[0].id)
    store.ingest([user("hi"), user(f"{SECRET}. And more.")], session="s")
    assert b"zyxheron" not in store_bytes(db)
