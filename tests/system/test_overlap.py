"""Kills, interruptions and runs that overlap."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from factstore import FactStore
from factstore.jobs import claims
from helpers import (
    NOTHING,
    Model,
    action,
    contents,
    learn,
    note_services,
    python,
    services,
    user,
)

KILLED = """
import os, signal, sqlalchemy
from factstore import FactStore
from helpers import Model, note_services

def die_at_commit(prompt):
    if "port 8001" in prompt:
        sqlalchemy.event.listen(sqlalchemy.Engine, "commit", lambda _: os.kill(os.getpid(), signal.SIGKILL))
    return note_services(prompt)

FactStore(sys.argv[1]).extract(Model(die_at_commit))
"""

RACING = """
import time
from factstore import FactStore
from helpers import Model, note_services

store = FactStore(sys.argv[1])
model = Model(lambda prompt: time.sleep(0.05) or note_services(prompt))
print(flush=True), input()
print(store.extract(model, context_tokens=2500, judge="none").model_calls)
"""


def test_a_kill_between_the_reply_and_the_commit_loses_and_doubles_nothing(store, db):
    for n in range(2):
        store.ingest(services(1, start=n), session=f"s{n}")
    assert python(KILLED, db).wait() == -9
    assert len(store.facts()) == 1
    assert store.status().pending == 1
    model = Model(note_services)
    assert store.extract(model).pending == 0
    assert len(model.prompts) == 1
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1]


def test_two_extractions_at_once_pay_for_no_window_twice(store, db):
    def fill(store):
        for n in range(6):
            store.ingest(services(4, padding=50, start=4 * n), session=f"s{n}")

    fill(store)
    racers = [python(RACING, db, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(2)]
    assert [racer.stdout.readline() for racer in racers] == ["\n", "\n"]
    with ThreadPoolExecutor() as pool:
        calls = list(pool.map(lambda racer: int(racer.communicate("\n")[0]), racers))
    calm = store.scoped("calm")
    fill(calm)
    assert sum(calls) == calm.extract(Model(note_services), context_tokens=2500, judge="none").model_calls
    assert min(calls) > 0
    assert sorted(contents(store.facts())) == sorted(contents(calm.facts()))


def test_an_interrupted_run_gives_its_window_back(store):
    def interrupted(_):
        raise KeyboardInterrupt

    store.ingest(services(1), session="s")
    with suppress(KeyboardInterrupt):
        store.extract(interrupted)
    assert store.extract(Model(note_services)).added == 1


def test_a_run_whose_claim_expired_commits_nothing(store, monkeypatch):
    def slow(prompt):
        assert store.extract(Model()).pending == 0
        return note_services(prompt)

    monkeypatch.setattr(claims, "_GRACE", -10_000)
    store.ingest(services(1), session="s")
    report = store.extract(Model(slow))
    assert report.errors == []
    assert store.facts() == []
    assert "took over" in report.notes[0]


def test_others_write_while_the_model_runs_and_the_commit_sees_it(store, db):
    fact = store.remember("Deploys are on Monday")
    store.ingest([user("Deploys are on Thursday")], session="s")

    def overtaken(_):
        with FactStore(db) as other:
            other.supersede(fact.id, "Deploys are on Friday")
        return action("supersede", id=fact.id, content="Deploys are on Thursday")

    assert store.extract(Model(overtaken)).errors == []
    assert contents(store.facts()) == ["Deploys are on Friday"]
    assert len(store.facts(status="superseded")) == 2


# Operations


def test_nobody_waits_for_a_model(store, db):
    def waits_for_four_writers(_):
        code = (
            "from factstore import FactStore; FactStore(sys.argv[1], lock_timeout=20).remember(sys.argv[2])"
        )
        assert [writer.wait() for writer in [python(code, db, f"Fact {n}") for n in range(4)]] == [0] * 4
        return NOTHING

    assert learn(store, services(1), waits_for_four_writers).errors == []
    assert len(store.facts()) == 4
