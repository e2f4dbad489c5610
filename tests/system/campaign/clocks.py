"""The clock is set back by a year between any two steps, each of which is a process of its own."""

import os
import signal
from datetime import timedelta
from functools import cache

import time_machine

from cast import faithful, talk
from checks import Outcome, differences, memory
from factstore import FactStore
from scenes import blank, started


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
    (lambda s: talk(s, [0]), lambda s: s.sessions()),
    (_dies_holding_a_claim, lambda s: not s.extracting),
    (lambda s: s.extract(faithful()), lambda s: not s.status(probe=False).pending),
]


def _play(set_back_at):
    def perform(step, ahead):
        with time_machine.travel(timedelta(days=365 * ahead)), FactStore(db) as store:
            step(store)

    db, lost = blank().enter(), []
    for n, (step, holds) in enumerate(STEPS):
        if set_back_at or step is _dies_holding_a_claim:
            started(perform, step, n < set_back_at).join()
        else:  # a calm run needs no process for each step
            perform(step, ahead=False)
        with FactStore(db, read_only=True) as store:
            lost += [] if holds(store) else [f"step {n}"]
    return memory(db), lost


@cache
def _calm():
    return _play(0)[0]


def set_back(at):
    calm = _calm()
    found, lost = _play(at)
    return Outcome(found["faults"], lost, differences(found, calm))
