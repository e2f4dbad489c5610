"""Undoing a run."""

import pytest

from helpers import (
    Model,
    contents,
    observe,
    teach,
)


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
