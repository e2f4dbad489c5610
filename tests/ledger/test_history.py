"""A fact's history: why, as_of, and any mix of changes."""

from contextlib import suppress
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from factstore import FactStoreError
from helpers import (
    cli,
    contents,
    teach,
)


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


def test_unarchive_and_pin(store, days):
    fact = store.archive(store.facts()[0].id)
    assert store.unarchive(fact.id).status == "active"
    assert store.pin(fact.id).confidence == 1
    assert store.unpin(fact.id).confidence < 0.01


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
