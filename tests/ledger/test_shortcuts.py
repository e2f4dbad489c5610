"""A write that does not read a fact's history leaves it as the whole history would."""

import random

import pytest


def faults(store):
    return store.status(probe=False, verify=True).faults


@pytest.mark.parametrize("seed", range(6))
def test_each_write_agrees_with_the_fold(store, seed):
    pick = random.Random(seed).choice
    versions = [store.remember("The build is number 0")]
    for n in range(1, 16):
        fact, text = pick([versions[-1]] * 8 + versions[:2]), f"The build is number {n}"
        details = pick([{}, {}, {"session": "s"}, {"metadata": {"ok": pick([1, True])}}])
        match pick(["supersede", "supersede", "remember", "remember", "mark"]):
            case "supersede":
                versions.append(store.supersede(fact.id, text, metadata=details.get("metadata")))
            case "remember":
                store.remember(fact.content, **details)
            case "mark":
                pick([store.pin, store.unpin, store.archive])(fact.id)
        assert faults(store) == []
