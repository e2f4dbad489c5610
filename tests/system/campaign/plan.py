"""The list of trials. Each has a name, from which its seed is made, so that it can be run alone."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, product
from random import Random
from typing import NamedTuple

import clocks
import crowds
import interruptions
import models
import races
from checks import Outcome
from faults import Busy, DroppedConnection, FullDisk, Kill
from operations import ALL, WithAModel

FAULTS = {"kill": Kill, "full disk": FullDisk, "busy database": Busy, "dropped connection": DroppedConnection}
WITH_A_MODEL = [name for name, kind in ALL.items() if issubclass(kind, WithAModel)]

_TRIALS = 2000
_EACH = {
    "full disk": 30,
    "busy database": 12,
    "dropped connection": 18,
}  # for an operation. The rest are kills
_CALLS = 4  # that are spoilt in each way, for an operation
_NO_SUCH_RACE = "judging a proposal", "unpin"  # no judge is asked about a pinned fact
_NOT_TRIED = "dropped connection", "migration"  # the store that was kept of release 1 is a file


class Trial(NamedTuple):
    fault: str
    during: str
    detail: object
    run: Callable[[], Outcome]

    @property
    def name(self):
        return f"{self.fault}/{self.during}/{self.detail}"


def _spread(seed, name, times):
    """Yield a number, a share between 0 and 1, and a source of chance. The shares cover all of that range."""
    for n in range(times):
        chance = Random(f"{seed}/{name}/{n}")
        yield n, (n + chance.random()) / times, chance


def _interruptions(seed, fault, during, times):
    return [
        Trial(fault, during, n, partial(interruptions.trial, FAULTS[fault], ALL[during], share, chance))
        for n, share, chance in _spread(seed, f"{fault}/{during}", times)
    ]


def _bad_replies(seed, how, during, times):
    spoil = models.SPOILT[how]
    return [
        Trial("bad reply", during, f"{how} {n}", partial(models.spoilt_reply, ALL[during], spoil, share))
        for n, share, _ in _spread(seed, f"{how}/{during}", times)
    ]


def _bad_server(behave):
    return Trial("bad server", "extract", behave.__name__, partial(models.bad_server, behave))


def _race(call, command):
    return Trial("race", call, command, partial(races.race, call, command))


def _clock(step):
    return Trial("clock set back", "ten steps", step, partial(clocks.set_back, step))


def _crowds(at_once, forked):
    return [
        Trial("many processes", "first open", at_once, partial(crowds.at_once, at_once)),
        Trial("many processes", "a fork after open", forked, partial(crowds.forked, forked)),
    ]


def whole(seed):
    trials = [_race(*pair) for pair in product(races.CALLS, races.COMMANDS) if pair != _NO_SUCH_RACE]
    for during, how in product(WITH_A_MODEL, models.SPOILT):
        trials += _bad_replies(seed, how, during, _CALLS)
    trials += [*map(_bad_server, models.SERVERS), *map(_clock, range(1, len(clocks.STEPS))), *_crowds(16, 5)]
    others = []
    for (fault, times), during in product(_EACH.items(), ALL):
        if (fault, during) != _NOT_TRIED:
            others += _interruptions(seed, fault, during, times)
    left, kills = _TRIALS - len(trials) - len(others), []
    for n, during in enumerate(ALL):
        kills += _interruptions(seed, "kill", during, len(range(n, left, len(ALL))))
    return kills + others + trials


def short(seed):
    """Each kind of fault, each operation and each kind of call, once."""
    trials = []
    for fault, during in zip(cycle(["full disk", "busy database", "kill"]), ALL):
        trials += _interruptions(seed, fault, during, 1)
    trials += _interruptions(seed, "dropped connection", "merging scopes", 1)
    commands = [
        "forget",
        "merge the scope away",
        "review edit",
        "import",
        "move to a section",
        "undo the last",
    ]
    trials += [_race(*pair) for pair in zip(races.CALLS, commands, strict=True)]
    trials += _bad_replies(seed, "cut off", "extract", 1)
    return [*trials, _bad_server(models.lies), _clock(len(clocks.STEPS) - 1), _crowds(2, 2)[0]]
