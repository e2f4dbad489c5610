"""The clock is set back by a year between any two steps, each of which is a process of its own."""

import os
import signal
from datetime import timedelta

import time_machine

import operations
from factstore import FactStore
from helpers import Model
from judging import differences, memory, new_store, started, unsound


def _id(store, word):
    return store.recall(word, status="all")[0].id


def _dies_holding_a_claim(store):
    store.extract(lambda _: os.kill(os.getpid(), signal.SIGKILL))


# Each step, and what must be so once it has returned.
STEPS = [
    (lambda s: s.remember("Deploys are on Monday"), lambda s: s.facts()),
    (
        lambda s: s.supersede(_id(s, "Monday"), "Deploys are on Friday"),
        lambda s: s.get(_id(s, "Friday")).status == "active",
    ),
    (lambda s: s.archive(_id(s, "Friday")), lambda s: not s.facts()),
    (lambda s: s.unarchive(_id(s, "Friday")), lambda s: s.facts()),
    (lambda s: s.pin(_id(s, "Friday")), lambda s: s.facts()[0].pinned),
    (lambda s: s.unpin(_id(s, "Friday")), lambda s: not s.facts()[0].pinned),
    (lambda s: s.remember("Deploys are on Monday"), lambda s: "Monday" in s.facts()[0].content),
    (operations.talk, lambda s: s.sessions()),
    (_dies_holding_a_claim, lambda s: not s.extracting),
    (lambda s: s.extract(Model(operations.reader)), lambda s: not s.status(probe=False).pending),
]


def _play(set_back_at):
    def perform(step, ahead):
        with time_machine.travel(timedelta(days=365 * ahead)), FactStore(db) as store:
            step(store)

    db, lost = new_store(), []
    for n, (step, holds) in enumerate(STEPS):
        started(perform, step, n < set_back_at).join()
        with FactStore(db, read_only=True) as store:
            lost += [] if holds(store) else [n]
    return db, lost


def trials():
    calm = memory(_play(0)[0])
    for at in range(1, len(STEPS)):
        db, lost = _play(at)
        yield (
            "the clock set back",
            {
                "struck": True,
                "unsound": unsound(db),
                "lost": lost,
                "unlike calm": differences(memory(db), calm),
            },
        )
