"""Commands that write while a model prunes or judges. The fault campaign tries every such pair."""

import pytest

from helpers import Model, action, contents, judge, observe, replacing, user

OLD, NEW = "The request timeout is 30 seconds.", "The request timeout is 60 seconds."
ENDINGS = [lambda store: store.scopes.erase("default"), lambda store: store.scopes.merge("default", "ann")]


def once_at(words, command, script):
    """A script that gives the command when it is first asked about these words."""
    left = [command]

    def reply(prompt):
        if words in prompt and left:
            left.pop()()
        return script(prompt)

    return reply


@pytest.mark.parametrize("end", ENDINGS)
def test_a_scope_that_ends_while_it_is_pruned_stays_empty_and_sound(store, end):
    store.remember(OLD)
    model = Model(once_at(OLD, lambda: end(store), lambda _: action("archive", id="F1")))
    assert "erased or merged" in store.prune(ceiling=0, model=model).errors[0]
    assert store.status(probe=False, verify=True).faults == []


@pytest.mark.parametrize("end", ENDINGS)
def test_a_scope_that_ends_while_its_facts_are_compared_stops_the_run(store, end):
    store.remember(OLD)
    store.ingest([user(NEW)], "s")
    opinion = once_at(f"New: {NEW}", lambda: end(store), judge("Yes"))
    assert "erased or merged" in store.extract(Model(observe(NEW), opinion=opinion)).errors[0]
    assert store.status(probe=False, verify=True).faults == []


def test_pruning_asks_again_if_its_pick_was_pinned_meanwhile(store):
    first, _ = (store.remember(text) for text in (OLD, "Invoices are never deleted"))
    model = Model(once_at(OLD, lambda: store.pin(first.id), lambda _: action("archive", id="F1")))
    assert store.prune(ceiling=1, model=model).errors == []
    assert contents(store.facts()) == [OLD]


def test_the_judge_releases_nothing_that_was_overtaken_while_it_answered(store):
    old = store.remember(OLD)
    store.ingest([user("Is the request timeout 60 seconds?")], "s")
    assert store.extract(Model(replacing(NEW)), judge="none").held == 1
    opinion = once_at(NEW, lambda: store.supersede(old.id, "Requests never time out."), judge("Yes"))
    store.extract(Model(opinion=opinion))
    assert contents(store.facts(status="all")) == [OLD, "Requests never time out."]
