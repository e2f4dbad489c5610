"""Facts that one sentence replaced are versions of that sentence, and not of each other."""

from itertools import permutations

import pytest

from helpers import contents, learn, observe, teach, user

TEN = [f"Service s{n} listens on port {8000 + n}." for n in range(10)]
CLOSED = "All services were shut down."


@pytest.fixture
def closed(store):
    return [store.supersede(fact.id, CLOSED) for fact in [store.remember(text) for text in TEN]][-1]


def assert_all_ten_hold(store):
    assert contents(store.facts()) == TEN
    assert store.review.list() == []
    assert store.status(probe=False, verify=True).faults == []


def test_all_are_remembered_again(store, closed):
    for text in TEN:
        store.remember(text)
    assert_all_ten_hold(store)


def test_all_come_back_after_the_sentence_was_itself_replaced(store, closed):
    store.supersede(closed.id, "All services were deleted.")
    for text in TEN:
        store.remember(text)
    assert_all_ten_hold(store)


def test_each_replaces_the_sentence(store, closed):
    for text in TEN:
        store.supersede(closed.id, text)
    assert_all_ten_hold(store)


def test_all_are_said_again(store, closed):
    learn(store, map(user, TEN), "\n".join(map(observe, TEN)))
    assert_all_ten_hold(store)


def test_the_sentence_said_again_replaces_all_again(store, closed):
    for text in [*TEN, CLOSED]:
        store.remember(text)
    assert contents(store.facts()) == [CLOSED]


def test_one_that_is_back_is_not_touched_by_changes_to_the_others(store, closed):
    first, second = store.facts(status="superseded")[:2]
    store.remember(first.content)
    store.supersede(second.id, "Service s1 is a cron job.")
    store.forget(second.id, versions=True)
    assert contents(store.facts()) == [TEN[0]]


def test_a_pin_on_one_does_not_hold_the_others_back(store, closed):
    store.pin(store.remember(TEN[0]).id)
    learn(store, map(user, TEN), "\n".join(map(observe, TEN)))
    assert_all_ten_hold(store)


def test_versions_end_alike_in_any_order(store):
    said = list(enumerate(["Monday", "Tuesday", "Friday", "Monday"], 1))
    for n, order in enumerate(permutations(said)):
        scope = store.scoped(str(n))
        for day, name in order:
            teach(scope, f"Deploys are on {name}", day, f"day {day}")
        assert contents(scope.facts()) == ["Deploys are on Monday"]
        scope.remember("Deploys are on Tuesday")
        assert contents(scope.facts()) == ["Deploys are on Tuesday"]
